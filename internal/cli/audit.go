package cli

import (
	"cmp"
	"errors"

	"github.com/ebbdb/ebb/internal/tools/audit"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

const defaultSample = 20_000

type auditCommand struct {
	Table  client.Name `arg:"" name:"ks.table" help:"The table to audit."`
	Full   bool        `help:"Read every row, not a sample."`
	Sample *int64      `placeholder:"ROWS" help:"Least rows in the sample, which is of whole partitions (default: 20000)."`

	Client clientFlags `embed:""`
	Scan   scanFlags   `embed:"" group:"Scanning"`
}

// Validate is called by the parser.
func (c *auditCommand) Validate() error {
	switch {
	case c.Sample == nil:
	case c.Full:
		return errors.New("--full and --sample cannot be used together")
	case *c.Sample < 1:
		return errors.New("--sample must be at least 1")
	}
	return c.Scan.Validate()
}

func (c *auditCommand) Run(con *console) error {
	server, err := c.Client.connect(con)
	if err != nil {
		return err
	}
	defer server.Close()
	table, err := scan.Open(con.ctx, server, c.Table, c.Scan.Probe)
	if err != nil {
		return err
	}
	scanOptions, finish := c.Scan.options(con, "Reading")
	options := audit.Options{Scan: scanOptions}
	if !c.Full {
		options.Sample = *cmp.Or(c.Sample, new(int64(defaultSample)))
	}
	report, err := audit.Run(con.ctx, table, options)
	finish()
	if err != nil {
		return err
	}
	return con.printReport(report, c.Client.JSON, len(report.Findings))
}
