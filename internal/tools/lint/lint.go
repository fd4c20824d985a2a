// Package lint finds, in the text of a schema and of the statements that use it, what keeps data
// from expiring or from leaving the disk. It runs the schema statements with the server's own code,
// and then judges each table, and each read and write, against the schema that results.
package lint

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Server is the kind of server that advice is for.
type Server string

// The servers.
const (
	Cassandra Server = "cassandra"
	Ebb       Server = "ebb"
)

// Rule names a kind of finding. docs/tools.md describes each.
type Rule string

// The rules.
const (
	Syntax        Rule = "syntax"
	Invalid       Rule = "invalid"
	Unsupported   Rule = "unsupported"
	EbbOnly       Rule = "ebb-only"
	Compaction    Rule = "compaction"
	Windows       Rule = "windows"
	Grace         Rule = "grace"
	ReadRepair    Rule = "read-repair"
	Expiry2038    Rule = "expiry-2038"
	NoTTL         Rule = "no-ttl"
	ZeroTTL       Rule = "ttl-zero"
	BoundTTL      Rule = "bound-ttl"
	MixedTTL      Rule = "mixed-ttl"
	PartialUpdate Rule = "partial-update"
	Retention     Rule = "retention"
	TombstoneScan Rule = "tombstone-scan"
)

// Rules lists the rules.
func Rules() []Rule {
	return []Rule{
		Syntax, Invalid, Unsupported, EbbOnly, Compaction, Windows, Grace, ReadRepair, Expiry2038,
		NoTTL, ZeroTTL, BoundTTL, MixedTTL, PartialUpdate, Retention, TombstoneScan,
	}
}

// Options say what the advice assumes.
type Options struct {
	For Server
	// RepairEvery is the time from one completed repair of Cassandra to the next, or zero if unknown.
	RepairEvery time.Duration
	Now         time.Time
	Ignore      []Rule
	// Workload, unless nil, asks for an Estimate.
	Workload *Workload
}

// Source is a CQL script.
type Source struct {
	Name, Text string
	// From is empty for a file. Otherwise the script describes a schema that this server has taken.
	From Server
}

// MaxSourceSize is the size of the largest script, in bytes.
const MaxSourceSize = 16 << 20

// Read reads a script in UTF-8, or in UTF-16 with a byte order mark, with any line endings.
func Read(name string, r io.Reader) (Source, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(decoded, MaxSourceSize+1))
	switch {
	case err != nil:
		return Source{}, err
	case len(data) > MaxSourceSize:
		return Source{}, fmt.Errorf("%s is over %d MiB: lint the schema and one of each kind of statement, without the data", name, MaxSourceSize>>20)
	case slices.Contains(data, 0):
		return Source{}, fmt.Errorf("%s is not text: save it as UTF-8", name)
	}
	return Source{Name: name, Text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))}, nil
}

// Finding is one thing to put right.
type Finding struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitzero"` // zero in a live schema
	Rule   Rule   `json:"rule"`
	Table  string `json:"table,omitzero"`
	Reason string `json:"reason"`
	// Fix is zero only where no CQL can be known to help, as for most errors of syntax.
	Fix Fix `json:"fix,omitzero"`

	source int // its place among the sources
}

// Fix is a statement to run, an edit of the script, or both in that order.
type Fix struct {
	Run string `json:"run,omitzero"`
	// Replace is the statement as written, and With what should stand there, which may be nothing.
	Replace string `json:"replace,omitzero"`
	With    string `json:"with,omitzero"`
}

// Report is the outcome of a run.
type Report struct {
	For        Server    `json:"for"`
	Statements int       `json:"statements"`
	Tables     int       `json:"tables"`
	Findings   []Finding `json:"findings"`
	// Notes say what was not checked, and what no schema can put right.
	Notes    []string  `json:"notes"`
	Estimate *Estimate `json:"estimate,omitzero"`
}

// Run lints the sources as one schema. Each begins with no current keyspace. What is wrong in them
// is a finding, and the only error is a workload that names no table to estimate.
func Run(sources []Source, opts Options) (*Report, error) {
	l := newLinter(opts)
	for i, source := range sources {
		l.load(i, source)
	}
	tables := l.resolve()
	for _, t := range tables {
		l.checkTable(t)
	}
	for _, kept := range l.writes {
		w := *kept
		w.statement = w.with(w.text)
		l.checkWrite(&w)
	}
	for _, s := range l.reads {
		l.checkRead(s)
	}
	slices.SortStableFunc(l.findings, func(a, b Finding) int { return cmp.Or(a.source-b.source, a.Line-b.Line) })

	report := &Report{For: opts.For, Statements: l.statements, Tables: len(tables), Findings: l.findings, Notes: l.notes()}
	var err error
	if opts.Workload != nil {
		report.Estimate, err = estimate(tables, *opts.Workload, opts.For)
	}
	return report, err
}
