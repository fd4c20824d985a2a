// Package rewrite changes the expiry of the data that a table already holds.
//
// Each cell is written again at its own timestamp + 1: that beats the cell, and loses to whatever an
// application has written since. What is already right is skipped, so any part can be done twice.
package rewrite

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/mutate"
	"github.com/ebbdb/ebb/internal/tools/resume"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

// Options say what the data's expiry should be.
type Options struct {
	// TTL is how many seconds after its write a cell expires. It may be 0 with NoExpiry, and where the
	// table's 'column' rule says when rows end.
	TTL int64
	// NoExpiry makes everything permanent.
	NoExpiry bool
	// Permanent includes what has no expiry, and Extend what would expire sooner.
	Permanent, Extend bool
	// Lists says that nobody writes to the table's lists, so that they can be rewritten.
	Lists bool
}

// Job is a rewrite that suits its table.
type Job struct {
	table   *scan.Table
	options Options
	rules   policy.Rules
}

// New refuses a rewrite that makes no sense, or that the table's rules forbid.
func New(table *scan.Table, o Options) (*Job, error) {
	j := &Job{table: table, options: o, rules: policy.For(table.Schema)}
	retention := table.Schema.Options.Retention
	switch byColumn := j.rules.Column() != nil; {
	case table.Schema.IsCounter():
		return nil, fmt.Errorf("%s holds counters, which cannot expire", table.Schema)
	case o.NoExpiry && (o.TTL != 0 || o.Permanent || o.Extend):
		return nil, errors.New("--no-expiry cannot be used with --ttl, --permanent or --extend")
	case byColumn && (o.NoExpiry || o.TTL != 0 && o.TTL != int64(retention.After)):
		return nil, fmt.Errorf("by retention rule 'column', rows of %s expire %d seconds after their %s. Change the rule with ALTER TABLE; "+
			"then run this without --ttl to bring the rows in line", table.Schema, retention.After, retention.Column)
	case byColumn:
		return j, nil
	case o.TTL == 0 && !o.NoExpiry:
		return nil, errors.New("give --ttl, such as --ttl 7d, or --no-expiry")
	}
	if _, err := j.rules.Enforce(j.rules.Classify(int32(min(o.TTL, options.MaxTTL)))); err != nil {
		return nil, fmt.Errorf("the table's rules forbid this rewrite; change them first with ALTER TABLE. %w", err)
	}
	return j, nil
}

// String identifies the job among those that may be resumed.
func (j *Job) String() string {
	return fmt.Sprintf("rewrite %s (%s) on %s %+v %s", j.table.Schema, j.table.Schema.ID, j.table.Client.Host, j.options,
		options.FormatMap(j.table.Schema.Options.Retention.Map()))
}

// Count reports what Run would do, and writes nothing.
func (j *Job) Count(ctx context.Context, o scan.Options) (*Report, error) {
	scanner := j.table.Scanner(o)
	report, handle := j.handler(scanner, true)
	return report, scanner.All(ctx, handle)
}

// Run rewrites what state does not show as done. The report covers this run, even if it fails.
func (j *Job) Run(ctx context.Context, o scan.Options, state *resume.State) (*Report, error) {
	scanner := j.table.Scanner(o)
	report, handle := j.handler(scanner, false)
	report.Resumed = state.Resumes()
	if err := state.Scan(ctx, j.table.Schema.String(), scanner, handle); err != nil {
		return report, err
	}
	return report, state.Finish()
}

func (j *Job) handler(scanner *scan.Scanner, dryRun bool) (*Report, scan.Handler) {
	report := j.newReport(dryRun)
	planners := make([]planner, scanner.Workers())
	for i := range planners {
		planners[i] = planner{Job: j, writer: mutate.NewWriter(j.table)}
	}
	var mu sync.Mutex
	return report, func(ctx context.Context, worker int, page *scan.Page) error {
		p := &planners[worker]
		if err := p.plan(ctx, page); err != nil {
			return err
		}
		if !dryRun {
			if err := p.apply(ctx); err != nil {
				return err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		report.add(&p.counts)
		return nil
	}
}
