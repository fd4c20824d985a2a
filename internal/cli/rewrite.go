package cli

import (
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/human"
	"github.com/ebbdb/ebb/internal/tools/resume"
	"github.com/ebbdb/ebb/internal/tools/rewrite"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

type rewriteCommand struct {
	Table client.Name `arg:"" name:"ks.table" help:"The table."`

	TTL       span `name:"ttl" placeholder:"TIME" help:"Make data expire this long after its write, such as 7d. Leave it out to apply the table's 'column' rule."`
	NoExpiry  bool `help:"Make all data permanent."`
	Permanent bool `help:"Include data that has no expiry."`
	Extend    bool `help:"Also lengthen the life of data that would expire sooner."`
	Lists     bool `help:"Include lists that are not frozen. Safe only if nobody writes to them meanwhile."`
	DryRun    bool `help:"Show the counts, and change nothing."`

	Consent yesFlag     `embed:""`
	Client  clientFlags `embed:""`
	Scan    scanFlags   `embed:"" group:"Scanning"`
	Resume  resumeFlags `embed:"" group:"Resuming"`
}

func (c *rewriteCommand) Run(con *console) error {
	server, err := c.Client.connect(con)
	if err != nil {
		return err
	}
	defer server.Close()
	table, err := scan.Open(con.ctx, server, c.Table, c.Scan.Probe)
	if err != nil {
		return err
	}
	job, err := rewrite.New(table, rewrite.Options{TTL: int64(c.TTL), NoExpiry: c.NoExpiry, Permanent: c.Permanent, Extend: c.Extend, Lists: c.Lists})
	if err != nil {
		return err
	}
	if c.DryRun {
		report, err := c.count(con, job)
		if err != nil {
			return err
		}
		return con.printReport(report, c.Client.JSON, 0)
	}
	state, err := c.Resume.open(con, job.String())
	if err != nil {
		return err
	}
	if !c.Consent.Yes {
		if agreed, err := c.countAndAsk(con, job, state); !agreed {
			return err
		}
	}
	options, finish := c.Scan.options(con, "rewrite")
	report, err := job.Run(con.ctx, options, state)
	finish()
	if err != nil {
		return resumable(con, state, err)
	}
	return con.printReport(report, c.Client.JSON, 0)
}

func (c *rewriteCommand) count(con *console, job *rewrite.Job) (*rewrite.Report, error) {
	options, finish := c.Scan.options(con, "count")
	defer finish()
	return job.Count(con.ctx, options)
}

// countAndAsk shows what the job would do, and reports whether to do it.
func (c *rewriteCommand) countAndAsk(con *console, job *rewrite.Job, state *resume.State) (agreed bool, err error) {
	report, err := c.count(con, job)
	if err != nil {
		return false, err
	}
	if report.RowsChanged == 0 { // so an interrupted run is done, and no later one must skip its ranges
		return false, errors.Join(state.Finish(), con.printReport(report, c.Client.JSON, 0))
	}
	fmt.Fprint(con.stderr, report.Text())
	err = c.Consent.confirm(con, fmt.Sprintf("Change %s? This cannot be undone.", human.Plural(report.RowsChanged, "row")))
	return err == nil, err
}
