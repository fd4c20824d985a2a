package rewrite

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/internal/tools/scan"
)

// planWholeRow moves the deadline of a row by writing its marker, on which the server restamps each cell
// under the row's lock. A row that must go gets a deadline that is past, since a DELETE that raced with an
// UPDATE would leave half of it.
func (p *planner) planWholeRow(row *scan.Row) error {
	timestamp := row.Marker.Timestamp
	if row.Marker.Evidence == scan.Absent || row.Marker.Expiry < row.Expiry() { // the row is older than the rule
		timestamp = row.Newest()
	}
	f, err := p.judgeWholeRow(row, timestamp)
	if err != nil {
		return err
	}
	// Only a row from before the rule can have a cell that ends before it does.
	endsBefore := func(expiry int64) bool {
		return slices.ContainsFunc(row.Cells, func(c scan.Cell) bool { return c.Expiry < expiry })
	}
	switch {
	case f.verdict == right && p.options.Extend && endsBefore(f.expiry):
		f.verdict = lengthen
	case f.verdict == shorten && !p.options.Extend && endsBefore(f.expiry-1):
		f.verdict = uneven
	}
	write := f.verdict.changes()
	for i := range row.Cells {
		switch expiry := row.Cells[i].Expiry; {
		case !write || f.verdict == remove:
			p.counts.Cells.count(f.verdict)
		case expiry == f.expiry:
			p.counts.Cells.count(right)
		case expiry < f.expiry:
			p.counts.Cells.count(lengthen)
		default:
			p.counts.Cells.count(shorten)
		}
	}
	switch f.verdict {
	case permanent:
		p.counts.Markers.Permanent++
	case noWriteTime:
		p.unchanged(row)
	case remove:
		p.counts.RowsDeleted++
	}
	if !write {
		return nil
	}
	if p.rules.Column() != nil && f.verdict == remove {
		if deadline, ok, _ := p.writer.RuleDeadline(row); ok {
			f.expiry = deadline
		}
	}
	p.counts.Markers.Changed++
	p.writer.Row(row, f.expiry)
	p.writer.Put(scan.Marker{Evidence: scan.Read, Timestamp: timestamp + 1, Expiry: f.expiry}, nil)
	return nil
}

// judgeWholeRow decides on a row by the last of it to expire.
func (p *planner) judgeWholeRow(row *scan.Row, timestamp int64) (fate, error) {
	end := row.Expiry()
	if p.rules.Column() == nil {
		return p.judge(timestamp, end), nil
	}
	deadline, ok, err := p.writer.RuleDeadline(row)
	written, timed := scan.WriteTime(timestamp, p.now)
	switch fallback := int64(p.table.Schema.Options.DefaultTimeToLive); {
	case err != nil:
		return fate{}, err
	case ok && timestamp < math.MaxInt64:
		return p.move(end, deadline), nil
	case !ok && timed && fallback > 0:
		return p.move(end, min(written, p.now)+fallback), nil
	}
	return fate{noWriteTime, end}, nil
}
