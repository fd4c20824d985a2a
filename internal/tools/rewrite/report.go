package rewrite

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/human"
)

const maxExamples = 5

// Report says what a rewrite did, or would do.
type Report struct {
	Table   string `json:"table"`
	DryRun  bool   `json:"dry_run"`
	Resumed bool   `json:"resumed"`
	Counts
	WhyInferred string `json:"why_inferred,omitempty"`
	// Unreadable names the columns that were left alone because the server cannot report their TTLs.
	Unreadable []string `json:"unreadable_columns,omitempty"`
	// Alter would make the table's default agree. It is empty if that does already.
	Alter string `json:"alter,omitempty"`
}

// Counts take the static columns of a partition as a row.
type Counts struct {
	Rows int64 `json:"rows"`
	// RowsChanged includes RowsDeleted.
	RowsChanged int64        `json:"rows_changed"`
	RowsDeleted int64        `json:"rows_deleted"`
	Cells       CellCounts   `json:"cells"`
	Markers     MarkerCounts `json:"markers"`
}

// CellCounts put each cell, element and entry under one heading.
type CellCounts struct {
	Shortened   int64 `json:"shortened"`
	Lengthened  int64 `json:"lengthened"`
	Deleted     int64 `json:"deleted"`
	Right       int64 `json:"already_right"`
	Permanent   int64 `json:"left_permanent"`
	Sooner      int64 `json:"left_expiring_sooner"`
	NoWriteTime int64 `json:"left_without_write_time"`
	InList      int64 `json:"left_in_lists"`
	// Uneven cells are in rows of a whole-row table that could not be made whole without lengthening a part.
	Uneven int64 `json:"left_in_uneven_rows"`
}

// MarkerCounts are of row markers.
type MarkerCounts struct {
	Changed   int64 `json:"changed"`
	Permanent int64 `json:"left_permanent"`
	Inferred  int64 `json:"inferred"`
	// Unchanged counts those that could not be changed, and Examples holds some of their keys.
	Unchanged int64    `json:"could_not_change"`
	Examples  []string `json:"examples,omitempty"`
}

func (c *CellCounts) byVerdict() [remove + 1]*int64 {
	return [...]*int64{
		right: &c.Right, permanent: &c.Permanent, sooner: &c.Sooner, noWriteTime: &c.NoWriteTime, inList: &c.InList,
		uneven: &c.Uneven, shorten: &c.Shortened, lengthen: &c.Lengthened, remove: &c.Deleted,
	}
}

func (c *CellCounts) count(v verdict) { *c.byVerdict()[v]++ }

func (c *Counts) changes() int64 {
	return c.Cells.Shortened + c.Cells.Lengthened + c.Cells.Deleted + c.Markers.Changed
}

func (c *Counts) add(other *Counts) {
	c.Rows += other.Rows
	c.RowsChanged += other.RowsChanged
	c.RowsDeleted += other.RowsDeleted
	for v, n := range other.Cells.byVerdict() {
		*c.Cells.byVerdict()[v] += *n
	}
	m := &c.Markers
	m.Changed += other.Markers.Changed
	m.Permanent += other.Markers.Permanent
	m.Inferred += other.Markers.Inferred
	m.Unchanged += other.Markers.Unchanged
	m.Examples = append(m.Examples, other.Markers.Examples...)
	m.Examples = m.Examples[:min(len(m.Examples), maxExamples)]
}

func (j *Job) newReport(dryRun bool) *Report {
	t := j.table.Schema
	r := &Report{Table: t.String(), DryRun: dryRun, WhyInferred: j.table.WhyInferred, Unreadable: client.Names(j.table.Unreadable)}
	if j.rules.Column() == nil && int64(t.Options.DefaultTimeToLive) != j.options.TTL {
		r.Alter = fmt.Sprintf("ALTER TABLE %s WITH default_time_to_live = %d;", t, j.options.TTL)
	}
	return r
}

// Text returns the report for a terminal.
func (r *Report) Text() string {
	var b strings.Builder
	verb, since := "changed", ""
	if r.DryRun {
		verb = "would change"
	}
	if r.Resumed {
		since = " since resuming"
	}
	fmt.Fprintf(&b, "%s: read %s%s, %s %s\n", human.Safe(r.Table), human.Plural(r.Rows, "row"), since, verb, human.Count(r.RowsChanged))
	for _, line := range []struct {
		n    int64
		text string
	}{
		{r.Cells.Shortened, "cells shortened"},
		{r.Cells.Lengthened, "cells lengthened"},
		{r.Cells.Deleted, "cells deleted, as their time is up"},
		{r.RowsDeleted, "rows deleted whole"},
		{r.Markers.Changed, "row markers changed"},
		{r.Cells.Right, "cells already right"},
		{r.Cells.Permanent, "permanent cells left alone (--permanent includes them)"},
		{r.Markers.Permanent, "permanent row markers left alone (--permanent includes them)"},
		{r.Cells.Sooner, "cells that expire sooner left alone (--extend lengthens them)"},
		{r.Cells.NoWriteTime, "cells left alone, as their timestamps are before 2008 or in the future"},
		{r.Cells.InList, "list elements left alone (--lists says that nobody writes to them)"},
		{r.Cells.Uneven, "cells left alone, as making their rows whole would lengthen some (--extend includes them)"},
		{r.Markers.Inferred, "row markers inferred from their rows' cells: " + r.WhyInferred},
		{r.Markers.Unchanged, "row markers could not be changed, as the time of their write is not known, such as:"},
	} {
		if line.n > 0 {
			fmt.Fprintf(&b, "%13s  %s\n", human.Count(line.n), line.text)
		}
	}
	for _, key := range r.Markers.Examples {
		fmt.Fprintf(&b, "%17s%s\n", "", human.Safe(key))
	}
	if len(r.Unreadable) > 0 {
		fmt.Fprintf(&b, "Left alone, as only Cassandra 5.0 can report their TTLs: %s\n", human.Safe(strings.Join(r.Unreadable, ", ")))
	}
	if r.Alter != "" {
		fmt.Fprintf(&b, "The table's default disagrees. For later writes, run:\n  %s\n", human.Safe(r.Alter))
	}
	return b.String()
}
