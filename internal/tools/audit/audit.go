// Package audit reads a table, or a sample of it, and reports the rows that will not expire as its
// schema suggests. It writes nothing.
package audit

import (
	"context"

	"github.com/ebbdb/ebb/internal/tools/scan"
)

// Kind names a kind of finding. A row may be of several.
type Kind string

// The kinds of finding.
const (
	NeverExpires   Kind = "never-expires"
	ExpiresApart   Kind = "expires-apart"
	KeyOnly        Kind = "key-only"
	BeyondDefault  Kind = "ttl-beyond-default"
	WrongTimestamp Kind = "wrong-timestamp"
)

// Options say how much to read, and how fast.
type Options struct {
	// Sample is the least number of rows to read, or zero for all of them.
	Sample int64
	Scan   scan.Options
}

// Report is the outcome of an audit. Its counts are of the rows read, in which the static columns of
// a partition are one row.
type Report struct {
	Table             string `json:"table"`
	Server            string `json:"server"`
	DefaultTTLSeconds int64  `json:"default_ttl_seconds"`

	Rows       int64 `json:"rows"`
	StaticRows int64 `json:"static_rows"`
	Partitions int64 `json:"partitions"`
	// InferredMarkers counts the rows whose marker could not be seen.
	InferredMarkers int64 `json:"inferred_markers"`
	// Sample is nil if every row was read.
	Sample *Sample `json:"sample"`

	Findings []Finding `json:"findings"`
	// RemainingLife has the buckets that hold a row, in order.
	RemainingLife []Bucket `json:"remaining_life"`
	// Notes say what the audit could not see.
	Notes []string `json:"notes"`
}

// Sample says what a part of the table shows of the whole.
type Sample struct {
	// RingShare is the chance that each partition had of being read.
	RingShare        float64  `json:"ring_share"`
	TableRows        Estimate `json:"table_rows"`
	LargestPartition int64    `json:"largest_partition_rows"`
	// Unseen is the largest share of rows that a fault could have, and yet be missed one time in 20.
	Unseen float64 `json:"unseen_share"`
}

// Estimate is a figure for the whole table, with its 95% confidence interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Finding is the rows of one kind.
type Finding struct {
	Kind Kind  `json:"kind"`
	Rows int64 `json:"rows"`
	// Share is of the table's rows, from 0 to 1. Its interval is a point if every row was read.
	Share    Estimate  `json:"share"`
	Causes   []Cause   `json:"causes"`
	Examples []Example `json:"examples"`
	Advice   string    `json:"advice"`
	// Command, if there is one, puts the rows right.
	Command string `json:"command,omitzero"`
}

// Cause is a column, or a unit of time, and the rows in which it is at fault.
type Cause struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// Example is one row of a finding.
type Example struct {
	// Key is the conditions of a WHERE clause.
	Key    string `json:"key"`
	Detail string `json:"detail,omitzero"`

	token int64
}

// Bucket counts the rows whose last cell or marker has about the same time left.
type Bucket struct {
	Label string `json:"label"`
	// MaxSeconds is the most time left, and zero for rows that never expire or whose end is unknown.
	MaxSeconds int64 `json:"max_seconds,omitzero"`
	Rows       int64 `json:"rows"`
}

// Run audits a table. Its memory does not grow with the table or with a partition.
func Run(ctx context.Context, table *scan.Table, opts Options) (*Report, error) {
	scanner, judge := table.Scanner(opts.Scan), newJudge(table)
	tallies := make([]*tally, scanner.Workers())
	for i := range tallies {
		tallies[i] = newTally(judge)
	}
	count := func(_ context.Context, worker int, page *scan.Page) error {
		for i := range page.Rows {
			tallies[worker].add(&page.Rows[i], page.Now)
		}
		return nil
	}

	share, err := 1.0, error(nil)
	if opts.Sample == 0 {
		err = scanner.All(ctx, count)
	} else {
		share, err = scanner.Sample(ctx, opts.Sample, count)
	}
	if err != nil {
		return nil, err
	}
	total := newTally(judge)
	for _, t := range tallies {
		total.merge(t)
	}
	return total.report(share), nil
}
