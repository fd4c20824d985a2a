package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/human"
	"github.com/ebbdb/ebb/internal/tools/lint"
)

type lintCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"CQL scripts, read in order as one schema; - is standard input. With none: what is piped in, or else the schema of a server."`

	Host        string      `placeholder:"HOST:PORT" help:"Lint the schema of this Ebb or Cassandra, and judge any files against it (default, with nothing else to read: 127.0.0.1:9042)."`
	Keyspace    client.Name `placeholder:"KS" help:"Take only this keyspace from the server."`
	For         lint.Server `enum:"cassandra,ebb," default:"" placeholder:"cassandra|ebb" help:"The server that the advice is for (default: the one at --host; for files alone, cassandra)."`
	RepairEvery span        `placeholder:"TIME" help:"How often a repair of Cassandra completes, such as 7d."`
	Ignore      []lint.Rule `placeholder:"RULE" help:"Rules not to report."`
	JSON        bool        `name:"json" help:"Print the result as JSON."`

	Estimate estimateFlags `embed:"" group:"Estimate of writes and disk"`
	Login    loginFlags    `embed:"" group:"Login"`
}

type estimateFlags struct {
	WriteRate dailyRate   `placeholder:"N/UNIT" help:"New rows a second, minute, hour or day, such as 800/s or 3M/d."`
	RowSize   byteSize    `placeholder:"SIZE" help:"Bytes in a row, such as 300 or 2kB."`
	Table     client.Name `placeholder:"KS.TABLE" help:"The table to estimate, if several have a TTL."`
	Visit     span        `placeholder:"TIME" help:"For a sliding TTL: how long a row is in use, such as 40m."`
	Requests  quantity    `placeholder:"N" help:"For a sliding TTL: the requests in that time."`
	LiveRows  quantity    `placeholder:"N" help:"Rows alive at the peak, such as 500k (default: the steady state)."`
}

// Validate is called by the parser.
func (c *lintCommand) Validate() error {
	for _, rule := range c.Ignore {
		if !slices.Contains(lint.Rules(), rule) {
			return fmt.Errorf("--ignore: there is no rule %q; the rules are %v", rule, lint.Rules())
		}
	}
	switch e := c.Estimate; {
	case c.Keyspace.Table != "":
		return errors.New("--keyspace takes a keyspace, not a table")
	case e != estimateFlags{} && (e.WriteRate == 0 || e.RowSize == 0):
		return errors.New("an estimate needs both --write-rate and --row-size")
	case e.Requests != 0 && e.Visit == 0:
		return errors.New("--requests needs --visit")
	}
	return nil
}

func (c *lintCommand) Run(con *console) error {
	files, live := c.Files, c.Host != "" || c.Keyspace != client.Name{} || c.Login != loginFlags{}
	if len(files) == 0 && !live {
		if info, err := con.stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice == 0 {
			files = []string{"-"}
		}
	}
	options := lint.Options{
		For: c.For, RepairEvery: time.Duration(c.RepairEvery) * time.Second, Now: time.Now(), Ignore: c.Ignore, Workload: c.Estimate.workload(),
	}
	var sources []lint.Source
	if live || len(files) == 0 {
		source, err := c.readServer(con, &options)
		if err != nil {
			return err
		}
		sources, options.For = append(sources, source), cmp.Or(c.For, source.From)
	}
	if options.For = cmp.Or(options.For, lint.Cassandra); options.For == lint.Ebb && c.RepairEvery != 0 {
		return errors.New("--repair-every is for Cassandra, as Ebb has no repair: give --for cassandra")
	}
	for _, path := range files {
		source, err := readScript(con, path)
		if err != nil {
			return err
		}
		sources = append(sources, source)
	}
	report, err := lint.Run(sources, options)
	if err != nil {
		return err
	}
	if report.Statements == 0 && slices.Equal(files, []string{"-"}) {
		return errors.New("standard input holds no statement: name a file, or give --host for a server's schema")
	}
	return con.printReport(report, c.JSON, len(report.Findings))
}

// readServer returns the live schema. It sets the time of the options to the server's.
func (c *lintCommand) readServer(con *console, options *lint.Options) (lint.Source, error) {
	server, err := c.Login.connect(con, cmp.Or(c.Host, "127.0.0.1:9042"), "")
	if err != nil {
		return lint.Source{}, err
	}
	defer server.Close()
	if options.Now, err = server.Now(con.ctx); err != nil {
		return lint.Source{}, err
	}
	return lint.ReadServer(con.ctx, server, c.Keyspace.Keyspace)
}

func readScript(con *console, path string) (lint.Source, error) {
	if path == "-" {
		return lint.Read("stdin", con.stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return lint.Source{}, err
	}
	defer file.Close()
	return lint.Read(path, file)
}

// workload returns nil if no estimate was asked for.
func (f estimateFlags) workload() *lint.Workload {
	if f.WriteRate == 0 {
		return nil
	}
	w := &lint.Workload{
		RowsPerDay: float64(f.WriteRate), RowSize: float64(f.RowSize),
		Visit: time.Duration(f.Visit) * time.Second, Requests: math.Ceil(float64(f.Requests)), LiveRows: float64(f.LiveRows),
	}
	if f.Table != (client.Name{}) {
		w.Table = f.Table.String()
	}
	return w
}

// quantity is a flag for a number above zero, such as 20, 500k or 3M.
type quantity float64

func (q *quantity) UnmarshalText(text []byte) error {
	const most = 1e15
	number := strings.NewReplacer("k", "e3", "K", "e3", "M", "e6").Replace(string(text))
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !(n > 0 && n <= most) {
		return fmt.Errorf("%q is not a number above 0 such as 20, 500k or 3M", text)
	}
	*q = quantity(n)
	return nil
}

// dailyRate is a flag such as 800/s or 3M/d, as a number a day.
type dailyRate float64

func (r *dailyRate) UnmarshalText(text []byte) error {
	number, unit, _ := strings.Cut(string(text), "/")
	seconds := map[string]float64{
		"s": 1, "second": 1, "m": human.Minute, "minute": human.Minute, "h": human.Hour, "hour": human.Hour, "d": human.Day, "day": human.Day,
	}[unit]
	var n quantity
	if n.UnmarshalText([]byte(number)) != nil || seconds == 0 {
		return fmt.Errorf("%q is not a rate such as 800/s, 50k/m, 2M/h or 3M/d", text)
	}
	*r = dailyRate(float64(n) * human.Day / seconds)
	return nil
}
