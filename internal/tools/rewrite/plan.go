package rewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/internal/tools/mutate"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

// verdict is what becomes of a cell or a marker.
type verdict uint8

const (
	right verdict = iota
	permanent
	sooner
	noWriteTime
	inList
	uneven
	// The verdicts from here on change it.
	shorten
	lengthen
	remove
)

func (v verdict) changes() bool { return v >= shorten }

// fate is a verdict, and the expiry that follows from it.
type fate struct {
	verdict verdict
	expiry  int64
}

// listMargin is how many seconds every element of a list must have left. One that expired during the
// rewrite would move the others to new places.
const listMargin = 60

// planner turns a page into writes and counts.
type planner struct {
	*Job
	writer *mutate.Writer

	now    int64
	counts Counts
	checks []check
	fates  []fate
	cells  []scan.Cell
}

// check finds out whether a marker that was written at a guessed timestamp took effect.
type check struct {
	scan.Question
	row  *scan.Row
	want bool
}

func (p *planner) plan(ctx context.Context, page *scan.Page) error {
	p.now, p.counts, p.checks = page.Now, Counts{}, p.checks[:0]
	if err := p.writer.Begin(ctx, page.Now); err != nil {
		return err
	}
	for i := range page.Rows {
		row, before := &page.Rows[i], p.counts.changes()
		switch {
		case row.Static && p.options.TTL == 0 && !p.options.NoExpiry: // the 'column' rule says nothing of it
		case row.Static || !p.rules.WholeRow():
			p.planCells(row)
		default:
			if err := p.planWholeRow(row); err != nil {
				return fmt.Errorf("the row with %s: %w", row.Where(p.table.Schema), err)
			}
		}
		if p.counts.Rows++; p.counts.changes() > before {
			p.counts.RowsChanged++
		}
	}
	return nil
}

func (p *planner) apply(ctx context.Context) error {
	if err := p.writer.Flush(ctx); err != nil {
		return err
	}
	questions := make([]*scan.Question, len(p.checks))
	for i := range p.checks {
		questions[i] = &p.checks[i].Question
	}
	if err := p.table.Ask(ctx, questions); err != nil {
		return err
	}
	for _, c := range p.checks {
		if c.Live != c.want {
			p.counts.Markers.Changed--
			p.unchanged(c.row)
		}
	}
	return nil
}

// judge decides on something by the time of its write.
func (p *planner) judge(timestamp, expiry int64) fate {
	written, ok := scan.WriteTime(timestamp, p.now)
	switch {
	case p.options.NoExpiry && expiry == scan.Never:
		return fate{right, expiry}
	case !ok:
		return fate{noWriteTime, expiry}
	case p.options.NoExpiry:
		return fate{lengthen, scan.Never}
	}
	return p.move(expiry, min(written, p.now)+p.options.TTL)
}

// move decides whether an expiry becomes the wanted one. A second's difference is no reason: a client's
// timestamp and the server's clock, or a timestamp and the next, can fall on two sides of a tick.
func (p *planner) move(expiry, wanted int64) fate {
	slack := int64(1)
	if !p.table.Client.Server.TakesNow() { // then reads and writes each count from a second of their own
		slack = 3
	}
	switch {
	case expiry == scan.Never && !p.options.Permanent:
		return fate{permanent, expiry}
	case wanted-slack <= expiry && expiry <= wanted+slack:
		return fate{right, expiry}
	case wanted <= p.now:
		return fate{remove, p.now}
	case wanted < expiry:
		return fate{shorten, wanted}
	case p.options.Extend:
		return fate{lengthen, wanted}
	}
	return fate{sooner, expiry}
}

// planCells rewrites a row whose cells each have an expiry of their own.
func (p *planner) planCells(row *scan.Row) {
	p.judgeCells(row)
	cellsEnd, changed := p.now, false
	for _, f := range p.fates {
		cellsEnd, changed = max(cellsEnd, f.expiry), changed || f.verdict.changes()
	}
	marker := p.judgeMarker(row, cellsEnd)
	end := max(cellsEnd, marker.expiry)
	if changed = changed || marker.verdict.changes(); changed {
		p.writer.Row(row, end)
		p.checkMarker(row, marker, end)
	}
	if changed && end == p.now && !row.Static && len(p.table.Unreadable) == 0 {
		p.writer.DeleteRow(row.Newest() + 1)
		p.counts.RowsDeleted++
	} else if changed {
		p.writeCells(row, marker)
	}
	for _, f := range p.fates {
		p.counts.Cells.count(f.verdict)
	}
}

// judgeCells fills p.fates, one for each cell.
func (p *planner) judgeCells(row *scan.Row) {
	p.fates = p.fates[:0]
	for cells := range row.Columns() {
		start := len(p.fates)
		for i := range cells {
			p.fates = append(p.fates, p.judge(cells[i].Timestamp, cells[i].Expiry))
		}
		if fates := p.fates[start:]; cells[0].InList() && !p.canRewriteList(cells, fates) {
			for i := range fates {
				if fates[i].verdict.changes() {
					fates[i] = fate{inList, cells[i].Expiry}
				}
			}
		}
	}
}

// canRewriteList reports whether the list's elements will keep their places. They might not for a write
// that is dated back to satisfy min_ttl, to which expired ones would show.
func (p *planner) canRewriteList(cells []scan.Cell, fates []fate) bool {
	least := p.now + int64(p.table.Schema.Options.Retention.MinTTL)
	return p.options.Lists &&
		!slices.ContainsFunc(cells, func(c scan.Cell) bool { return c.Expiry < p.now+listMargin }) &&
		!slices.ContainsFunc(fates, func(f fate) bool { return f.verdict.changes() && f.verdict != remove && f.expiry < least })
}

// judgeMarker decides on a row's marker and counts it, given when the row's last cell will now expire.
func (p *planner) judgeMarker(row *scan.Row, cellsEnd int64) fate {
	m := row.Marker
	f := p.judge(m.Timestamp, m.Expiry)
	switch {
	case m.Evidence == scan.Absent:
		return fate{}
	case m.Evidence == scan.Inferred:
		p.counts.Markers.Inferred++
	case m.Expiry == scan.Never && !p.options.Permanent && !p.options.NoExpiry:
		f.verdict = permanent
	}
	if seen := m.Evidence == scan.Read || m.Evidence == scan.Outlives; !seen && len(row.Cells) > 0 {
		f = p.follow(m, cellsEnd)
	}
	switch {
	case f.verdict.changes():
		p.counts.Markers.Changed++
	case f.verdict == permanent:
		p.counts.Markers.Permanent++
	case f.verdict == noWriteTime:
		p.unchanged(row)
	}
	return f
}

// follow keeps a marker that is known only by its row's cells with the last of them.
func (p *planner) follow(m scan.Marker, cellsEnd int64) fate {
	switch _, ok := scan.WriteTime(m.Timestamp, p.now); {
	case cellsEnd == m.Expiry:
		return fate{right, m.Expiry}
	case !ok:
		return fate{noWriteTime, m.Expiry}
	case cellsEnd < m.Expiry:
		return fate{shorten, cellsEnd}
	}
	return fate{lengthen, cellsEnd}
}

func (p *planner) unchanged(row *scan.Row) {
	m := &p.counts.Markers
	if m.Unchanged++; len(m.Examples) < maxExamples {
		m.Examples = append(m.Examples, row.Where(p.table.Schema))
	}
}

// checkMarker asks, where that is safe and every marker is probed for, that the row be seen to end at end.
// A marker that is newer than all the row's cells wins against the rewrite.
func (p *planner) checkMarker(row *scan.Row, marker fate, end int64) {
	switch {
	case !p.table.CanProbe() || row.Marker.Evidence == scan.Inferred || !marker.verdict.changes():
	case marker.verdict != lengthen:
		p.checks = append(p.checks, check{scan.Question{Key: row.Key, At: end}, row, false})
	case row.Marker.Evidence == scan.Outlives:
		p.checks = append(p.checks, check{scan.Question{Key: row.Key, At: min(end-1, scan.Horizon)}, row, true})
	}
}

func (p *planner) writeCells(row *scan.Row, marker fate) {
	p.cells = p.cells[:0]
	for i, c := range slices.Backward(row.Cells) { // as the places in a list require
		f := p.fates[i]
		switch c.Timestamp, c.Expiry = c.Timestamp+1, f.expiry; {
		case !f.verdict.changes():
		case f.verdict == remove:
			p.writer.Delete(&c)
		case c.InList():
			p.writer.SetElement(&c)
		default:
			p.cells = append(p.cells, c)
		}
	}
	// No DELETE takes a marker and spares older cells, so one that must go is written as just expired.
	var next scan.Marker
	if marker.verdict.changes() {
		next = scan.Marker{Evidence: scan.Read, Timestamp: row.Marker.Timestamp + 1, Expiry: marker.expiry}
	}
	p.writer.Put(next, p.cells)
}
