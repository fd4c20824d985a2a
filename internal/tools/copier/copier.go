// Package copier copies tables from one server to another with every timestamp and expiry, and compares
// the two sides. It never writes to the source.
package copier

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/resume"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

// Job is the copy of a keyspace, or of one of its tables.
type Job struct {
	From, To *client.Client
	Name     client.Name
	// Replication is a CQL map, for a keyspace that has to be created.
	Replication string
	// DropRules allows a target without the retention rules of the source.
	DropRules bool
	Probe     scan.Probe
	// Begin is called before each scan. It returns the scan's settings, and what to call after it.
	Begin func(title string) (options scan.Options, finish func())
}

// String identifies the job among those that may be resumed.
func (j *Job) String() string {
	return fmt.Sprintf("copy %s from %s to %s", j.Name, j.From.Host, j.To.Host)
}

// Copy creates what the target lacks, and copies what state does not show as done.
func (j *Job) Copy(ctx context.Context, state *resume.State) (*Report, error) {
	ks, sources, err := j.sources(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Resumed: state.Resumes()}
	creator := creator{Job: j, state: state, report: report}
	if err := creator.create(ctx, ks); err != nil {
		return nil, err
	}
	for _, source := range sources {
		table := &TableReport{Table: source.Schema.String(), WhyInferred: source.WhyInferred}
		report.Tables = append(report.Tables, table)
		if err := j.copyTable(ctx, source, slices.Contains(creator.empty, source.Schema.Name), state, table); err != nil {
			return nil, err
		}
		if err := creator.restoreRules(ctx, source.Schema); err != nil {
			return nil, err
		}
	}
	return report, state.Finish()
}

// sources opens every table before anything is written, so that one that cannot be copied stops all.
func (j *Job) sources(ctx context.Context) (*schema.Keyspace, []*scan.Table, error) {
	ks, err := j.From.Keyspace(ctx, j.Name)
	if err != nil {
		return nil, nil, err
	}
	sources := make([]*scan.Table, len(ks.Tables))
	for i, t := range ks.Tables {
		if sources[i], err = open(ctx, j.From, t, j.Probe); err != nil {
			return nil, nil, err
		}
	}
	return ks, sources, nil
}

// open opens the namesake of t on a server, all of whose cells must be readable.
func open(ctx context.Context, c *client.Client, t *schema.Table, probe scan.Probe) (*scan.Table, error) {
	table, err := scan.Open(ctx, c, client.Name{Keyspace: t.Keyspace, Table: t.Name}, probe)
	if err == nil && len(table.Unreadable) > 0 {
		err = fmt.Errorf("%s on %s cannot report the timestamps and TTLs in %s of %s: that needs Cassandra 5.0",
			c.Server, c.Host, strings.Join(client.Names(table.Unreadable), ", "), t)
	}
	return table, err
}
