package policy

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// Deadline returns when a row expires, given its value of Rules.Column. A null or empty value
// falls back on the table's default TTL. The deadline may be past.
func (r *Rules) Deadline(value []byte, now row.Time) (row.Time, error) {
	if len(value) == 0 {
		if ttl := r.table.Options.DefaultTimeToLive; ttl > 0 {
			return now + row.Time(ttl), nil
		}
		return 0, cqlerr.Invalidf("Write to %s violates retention rule 'column': %s would be null, so the row would never expire. "+
			"Set %[2]s, or give the table a default_time_to_live to fall back on", r.table, r.column)
	}
	deadline := r.after(value)
	if deadline-now > options.MaxTTL {
		return 0, cqlerr.Invalidf("Write to %s violates retention rule 'column': by %s the row would outlive the longest TTL, %d seconds. "+
			"Give %[2]s an earlier time", r.table, r.column, options.MaxTTL)
	}
	return deadline, nil
}

// after adds the rule's seconds to a date, or to a timestamp rounded down to its second.
func (r *Rules) after(value []byte) row.Time {
	const epochDay, day = 1 << 31, 24 * 60 * 60
	after := row.Time(r.table.Options.Retention.After)
	if r.column.Type.Kind == types.KindDate {
		return (row.Time(binary.BigEndian.Uint32(value))-epochDay)*day + after
	}
	millis := types.Int64(value)
	if millis%1000 < 0 {
		after--
	}
	return row.Time(millis/1000) + after
}

// fate is what a write does to its row's deadline.
type fate uint8

const (
	keeps   fate = iota // its values take the row's deadline
	sets                // the whole row takes the write's
	expired             // it belongs to a row that is gone
)

// decide settles the deadline.
func (s *Stamper) decide() (fate, row.Time, error) {
	switch marker := first(s.Stored, row.MarkerColumn); {
	case !s.exists && marker != nil && marker.Timestamp > s.newest:
		return s.keep()
	case s.rules.column == nil && s.wins(row.MarkerColumn):
		return sets, first(s.Cells, row.MarkerColumn).Expiry, nil
	case s.rules.column == nil:
		return s.keep()
	case s.rules.column.Kind == schema.Clustering:
		return s.setBy(s.Clustering)
	}
	return s.decideByCell(s.rules.column.ID)
}

// decideByCell follows the version of a regular column that the row will show.
func (s *Stamper) decideByCell(column row.ColumnID) (fate, row.Time, error) {
	shown, written := first(s.merged, column), s.wins(column)
	if !written && s.exists { // given the row's expiry, it might yet win a tie
		s.Cells = row.DropColumns(s.Cells, []row.ColumnID{column})
	}
	switch {
	case shown != nil && len(shown.Value) > 0 && (written || shown.Live(s.Now)):
		return s.setBy(shown.Value)
	case s.wins(row.MarkerColumn), written && (s.exists || hasValue(s.Cells)):
		return s.setBy(nil)
	case s.exists && s.deadline == row.Never: // a row from before the rule
		return s.setBy(nil)
	}
	return s.keep()
}

func (s *Stamper) setBy(value []byte) (fate, row.Time, error) {
	deadline, err := s.rules.Deadline(value, s.Now)
	return sets, deadline, err
}

func (s *Stamper) keep() (fate, row.Time, error) {
	const absent = "Cannot UPDATE a row of %s that is absent or has expired: by retention rule %s that would leave a partial row. " +
		"INSERT the row, or add %s"
	switch c := s.rules.column; {
	case s.exists:
		return keeps, s.deadline, nil
	case s.Partial && c == nil:
		return 0, 0, cqlerr.Invalidf(absent, s.rules.table, "'unit'", "USING TTL or IF EXISTS")
	case s.Partial && c.Kind == schema.Regular && !hasValue(row.Column(s.Cells, c.ID)):
		return 0, 0, cqlerr.Invalidf(absent, s.rules.table, "'column'", "a value for "+c.Name+" or IF EXISTS")
	}
	return expired, s.Now, nil
}

// wins reports whether the write has the version of a single-cell column that the row will hold.
func (s *Stamper) wins(column row.ColumnID) bool {
	written, winner := first(s.Cells, column), first(s.merged, column)
	return written != nil && winner != nil && !winner.Beats(written)
}

// storedDeadline returns the expiry of a row's marker. A row may lack a live one, if it is older
// than the rule or a late delete took part of it. Its deadline is then when its last value goes.
func storedDeadline(cells []row.Cell, now row.Time) (deadline row.Time, exists bool) {
	if marker := first(cells, row.MarkerColumn); marker != nil && marker.Live(now) {
		return marker.Expiry, true
	}
	deadline = now
	for i := range cells {
		if c := &cells[i]; c.Column >= row.FirstColumn && c.Live(now) {
			deadline = max(deadline, c.Expiry)
		}
	}
	return deadline, deadline > now
}
