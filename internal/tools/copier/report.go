package copier

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/human"
)

const maxExamples = 10

// Report says what a copy did, and what comparing the two sides found. The static columns of a
// partition count as a row.
type Report struct {
	Resumed bool     `json:"resumed"`
	Created []string `json:"created,omitempty"`
	// NotCopied names the materialized views of the tables.
	NotCopied []string       `json:"not_copied,omitempty"`
	Tables    []*TableReport `json:"copied,omitempty"`
	Compared  []*Comparison  `json:"compared,omitempty"`
}

// TableReport counts the rows that this run copied of a table.
type TableReport struct {
	Table       string `json:"table"`
	Rows        int64  `json:"rows"`
	Inferred    int64  `json:"markers_inferred"`
	WhyInferred string `json:"why_inferred,omitempty"`
}

// Comparison counts the rows of a table in which the two sides differ.
type Comparison struct {
	Table string `json:"table"`
	// Rows is of the source.
	Rows         int64 `json:"rows"`
	OnlyInSource int64 `json:"only_in_source"`
	OnlyInTarget int64 `json:"only_in_target"`
	Different    int64 `json:"different"`
	// Inferred counts the rows whose markers could not be compared.
	Inferred int64    `json:"markers_not_compared"`
	Examples []string `json:"examples,omitempty"`
}

func (c *Comparison) differs() bool { return c.OnlyInSource+c.OnlyInTarget+c.Different > 0 }

func (c *Comparison) add(other *Comparison) {
	c.Rows += other.Rows
	c.OnlyInSource += other.OnlyInSource
	c.OnlyInTarget += other.OnlyInTarget
	c.Different += other.Different
	c.Inferred += other.Inferred
	c.Examples = append(c.Examples, other.Examples...)
	c.Examples = c.Examples[:min(len(c.Examples), maxExamples)]
}

// Differences returns in how many tables the two sides were found to differ.
func (r *Report) Differences() (tables int) {
	for _, c := range r.Compared {
		if c.differs() {
			tables++
		}
	}
	return tables
}

// Text returns the report for a terminal.
func (r *Report) Text() string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(human.Safe(fmt.Sprintf(format, args...)) + "\n") }
	for _, what := range r.Created {
		line("created %s", what)
	}
	for _, what := range r.NotCopied {
		line("did not copy %s", what)
	}
	since := ""
	if r.Resumed {
		since = " since resuming"
	}
	for _, t := range r.Tables {
		line("%s: copied %s%s", t.Table, human.Plural(t.Rows, "row"), since)
		if t.Inferred > 0 {
			line("  %s inferred from cells and the table's default: %s", human.Plural(t.Inferred, "row marker"), t.WhyInferred)
		}
	}
	for _, c := range r.Compared {
		if c.differs() {
			line("%s: compared %s: %s only in the source, %s only in the target, %s different", c.Table, human.Plural(c.Rows, "row"),
				human.Count(c.OnlyInSource), human.Count(c.OnlyInTarget), human.Count(c.Different))
		} else {
			line("%s: compared %s, and both sides agree", c.Table, human.Plural(c.Rows, "row"))
		}
		for _, example := range c.Examples {
			line("  %s", example)
		}
		if c.Inferred > 0 {
			line("  %s could not be seen on both sides, and so not compared", human.Plural(c.Inferred, "row marker"))
		}
	}
	return b.String()
}
