package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/human"
)

// report returns the totals, which come from a share of the ring.
func (t *tally) report(share float64) *Report {
	table := t.judge.table
	r := &Report{
		Table: table.Schema.String(), Server: table.Client.Server.String(), DefaultTTLSeconds: int64(table.Schema.Options.DefaultTimeToLive),
		Rows: t.size.rows, StaticRows: t.static, Partitions: t.partitions, InferredMarkers: t.inferred,
		Findings: []Finding{}, RemainingLife: t.histogram(), Notes: t.notes(share),
	}
	if share < 1 {
		r.Sample = &Sample{
			RingShare: share, TableRows: t.size.total(share), LargestPartition: t.largest, Unseen: clusters{}.shareOf(t.size, share).High,
		}
	}
	for _, f := range t.faults {
		if f.rows == 0 {
			continue
		}
		causes := []Cause{}
		for name, rows := range f.causes {
			causes = append(causes, Cause{name, rows})
		}
		slices.SortFunc(causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), strings.Compare(a.Name, b.Name)) })
		r.Findings = append(r.Findings, Finding{
			Kind: f.kind, Rows: f.rows, Share: f.shareOf(t.size, share), Causes: causes, Examples: f.examples,
			Advice: t.judge.advice(f.kind), Command: t.judge.command(f.kind),
		})
	}
	return r
}

func (t *tally) histogram() []Bucket {
	buckets := []Bucket{}
	for i, rows := range t.life {
		label := "up to " + human.Span(t.bounds[i])
		if i > 0 {
			label = human.Span(t.bounds[i-1]) + " to " + human.Span(t.bounds[i])
		}
		buckets = append(buckets, Bucket{label, t.bounds[i], rows})
	}
	buckets = append(buckets, Bucket{Label: "for ever", Rows: t.never}, Bucket{Label: "unknown", Rows: t.unknown})
	return slices.DeleteFunc(buckets, func(b Bucket) bool { return b.Rows == 0 })
}

func (t *tally) notes(share float64) []string {
	// Intervals assume many partitions, none of which weighs much.
	const fewPartitions, dominant = 30, 0.1
	notes, table := []string{}, t.judge.table
	if share < 1 && (t.partitions < fewPartitions || float64(t.largest) > dominant*float64(t.size.rows)) {
		notes = append(notes, fmt.Sprintf("The estimates are rough: the sample has %s, and the largest holds %s of its rows. "+
			"Give a larger --sample, or --full.", human.Plural(t.partitions, "partition"), percent(float64(t.largest)/float64(t.size.rows))))
	}
	if t.inferred > 0 {
		notes = append(notes, fmt.Sprintf("The row markers of %s were not seen (%s). Each is taken to expire with its row's last value, "+
			"so a row that will linger as a key alone is found only once it has.", human.Plural(t.inferred, "row"), table.WhyInferred))
	}
	if len(table.Unreadable) > 0 {
		notes = append(notes, fmt.Sprintf("%s cannot show the TTLs in %s, which were left out.",
			table.Client.Server, strings.Join(client.Names(table.Unreadable), ", ")))
	}
	return notes
}

// advice says how rows come to have a fault, and what to do about it.
func (j *judge) advice(kind Kind) string {
	table, onEbb := j.table.Schema, j.table.Client.Server.Ebb
	switch kind {
	case NeverExpires:
		if table.IsCounter() {
			return "Counters cannot have a TTL. Count in a table for each period, and drop the old ones."
		}
		cause := "The table has no default TTL, and a writer gave none."
		if table.Options.DefaultTimeToLive > 0 {
			cause = "A writer sent a TTL of 0 or null, or wrote before the table had its default."
		}
		if onEbb {
			cause += " system_ebb.violations shows who does, and retention = {'require_ttl': true} stops them."
		}
		return cause + " To have these rows expire:"
	case ExpiresApart:
		advice := "An UPDATE renews only what it sets, so readers will see rows with nulls. Write whole rows, with INSERT"
		if onEbb {
			advice += ", or have the table do it: retention = {'unit': 'row'}"
		}
		return advice + ". ebb lint finds the statements."
	case KeyOnly:
		return "The marker that INSERT wrote has outlived the values, or there were none. Such a row still shows in reads, " +
			"and makes IF NOT EXISTS fail. Delete the row instead of its columns, and shorten a TTL with INSERT, not UPDATE."
	case BeyondDefault:
		return fmt.Sprintf("They outlive their timestamps by more than %s: a writer chose a longer TTL, the table's was lowered "+
			"later, or a backfill gave old data a whole new TTL. To shorten them:", human.Span(j.limit))
	}
	return "The highest timestamp wins. One that is too small loses to every ordinary write, and one that is too large cannot be " +
		"overwritten or deleted by any. Correct the writer's USING TIMESTAMP; ebb rewrite leaves these cells alone."
}

// command returns the command line that puts rows with a fault right, or "".
func (j *judge) command(kind Kind) string {
	table := j.table.Schema
	ttl := "TIME"
	if j.limit > 0 {
		ttl = human.Exact(j.limit)
	}
	name := table.String()
	if strings.Contains(name, `"`) {
		name = "'" + name + "'"
	}
	rewrite := fmt.Sprintf("ebb rewrite %s --ttl %s", name, ttl)
	if table.Options.Retention.Column != "" { // the table's own rule gives the deadline
		rewrite = "ebb rewrite " + name
	}
	switch {
	case kind == NeverExpires && !table.IsCounter():
		return rewrite + " --permanent"
	case kind == BeyondDefault:
		return rewrite
	}
	return ""
}
