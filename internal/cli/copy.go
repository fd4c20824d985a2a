package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/copier"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

type copyCommand struct {
	Name client.Name `arg:"" name:"ks[.table]" help:"The keyspace, or one of its tables."`

	From        string      `required:"" placeholder:"HOST:PORT" help:"The source, which is only read."`
	To          string      `required:"" placeholder:"HOST:PORT" help:"The target."`
	Replication replication `placeholder:"N|MAP" help:"Replicas in each datacenter, or a CQL map, if the keyspace has to be created. Cassandra needs it."`
	DropRules   bool        `help:"Copy the data even if the target will not have the source's retention rules."`
	Verify      bool        `help:"Compare both sides after the copy, and exit with 1 if they differ."`
	VerifyOnly  bool        `help:"Compare both sides, and copy nothing."`
	JSON        bool        `name:"json" help:"Print the result as JSON."`

	FromLogin loginFlags  `embed:"" prefix:"from-" group:"Login at the source"`
	ToLogin   loginFlags  `embed:"" prefix:"to-" group:"Login at the target"`
	Scan      scanFlags   `embed:"" group:"Scanning"`
	Resume    resumeFlags `embed:"" group:"Resuming"`
}

// replication is a flag for a keyspace's replication map.
type replication string

func (r *replication) UnmarshalText(text []byte) error {
	if n, err := strconv.Atoi(string(text)); err == nil && n > 0 {
		text = fmt.Appendf(nil, "{'class': 'NetworkTopologyStrategy', 'replication_factor': %d}", n)
	}
	if *r = replication(strings.TrimSpace(string(text))); !strings.HasPrefix(string(*r), "{") {
		return errors.New(`give a number of replicas, or a map such as "{'class': 'NetworkTopologyStrategy', 'dc1': 3}"`)
	}
	return nil
}

func (c *copyCommand) Run(con *console) error {
	from, err := c.FromLogin.connect(con, c.From, "from-")
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := c.ToLogin.connect(con, c.To, "to-")
	if err != nil {
		return err
	}
	defer to.Close()

	job := &copier.Job{
		From: from, To: to, Name: c.Name, Replication: string(c.Replication), DropRules: c.DropRules, Probe: c.Scan.Probe,
		Begin: func(title string) (scan.Options, func()) { return c.Scan.options(con, title) },
	}
	report := &copier.Report{}
	if !c.VerifyOnly {
		state, err := c.Resume.open(con, job.String())
		if err != nil {
			return err
		}
		if report, err = job.Copy(con.ctx, state); err != nil {
			return resumable(con, state, err)
		}
	}
	if c.Verify || c.VerifyOnly {
		if err := job.Verify(con.ctx, report); err != nil {
			return err
		}
	}
	return con.printReport(report, c.JSON, report.Differences())
}
