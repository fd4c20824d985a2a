package storage

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
)

// model is a table that keeps every write for ever and answers by brute force. It shares no rule
// with package row.
type model struct {
	writes []modelWrite
}

type modelWrite struct {
	position Position
	key      row.Key
	cell     row.Cell
	covers   row.Span // for a partition or range deletion
}

// rank orders the versions of a cell by Cassandra's tie-breaks.
func rank(a, b row.Cell) int {
	flag := func(set bool) int {
		if set {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(a.Timestamp, b.Timestamp),
		flag(a.Expiry != row.Never)-flag(b.Expiry != row.Never),
		flag(a.Kind == row.Tombstone)-flag(b.Kind == row.Tombstone),
		cmp.Compare(a.Expiry, b.Expiry),
		cmp.Compare(b.TTL, a.TTL),
		bytes.Compare(a.Value, b.Value),
	)
}

func (w *modelWrite) hides(other *modelWrite) bool {
	c, o := w.cell, other.cell
	switch {
	case w.covers.Start != nil:
		return o.Timestamp <= c.Timestamp && w.covers.Contains(other.key)
	case !bytes.Equal(w.key, other.key):
		return false
	case c.Column == row.DeletionColumn, c.Column == o.Column && c.Kind == row.Tombstone && c.Path == nil:
		return o.Timestamp <= c.Timestamp
	}
	return c.Column == o.Column && bytes.Equal(c.Path, o.Path) && rank(c, o) > 0
}

// rows returns the live cells of each row that exists at now, by key.
func (m *model) rows(now row.Time) map[string][]row.Cell {
	rows := map[string][]row.Cell{}
	for i := range m.writes {
		w := &m.writes[i]
		if w.cell.Kind == row.Value && now < w.cell.Expiry && !slices.ContainsFunc(m.writes, func(h modelWrite) bool { return h.hides(w) }) {
			rows[string(w.key)] = append(rows[string(w.key)], w.cell)
		}
	}
	for key, cells := range rows {
		slices.SortFunc(cells, func(a, b row.Cell) int { return cmp.Or(cmp.Compare(a.Column, b.Column), bytes.Compare(a.Path, b.Path)) })
		rows[key] = slices.CompactFunc(cells, func(a, b row.Cell) bool { return a.Column == b.Column && bytes.Equal(a.Path, b.Path) })
	}
	return rows
}

func describeRow(key row.Key, cells []row.Cell) string {
	text := fmt.Sprintf("%s/%x:", key.PartitionKey(), key[len(key.Partition()):])
	for _, c := range cells {
		text += fmt.Sprintf(" %d[%s]=%.8s@%d~%d/%d", c.Column, c.Path, c.Value, c.Timestamp, c.Expiry, c.TTL)
	}
	return text
}

func describeSpan(rows map[string][]row.Cell, span row.Span, reverse bool) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		if span.Contains(row.Key(key)) {
			lines = append(lines, describeRow(row.Key(key), rows[key]))
		}
	}
	if reverse {
		slices.Reverse(lines)
	}
	return lines
}

// purgeable returns the newest timestamp in a partition that may have been purged by now, apart
// from those of counters' tombstones, and whether any of those may. Only a write that is no newer
// could tell that it has been.
func (m *model) purgeable(partition row.Key, now, grace row.Time) (newest row.Timestamp, counter bool) {
	for _, w := range m.writes {
		c := w.cell
		dead := c.Kind == row.Tombstone || c.Expiry <= now
		switch {
		case !dead || c.Expiry-row.Time(c.TTL)+grace > now || !bytes.HasPrefix(w.key, partition):
		case c.Timestamp == row.CounterDeleted:
			counter = true
		default:
			newest = max(newest, c.Timestamp)
		}
	}
	return newest, counter
}

// keep forgets the writes outside a range of positions.
func (m *model) keep(after, through Position) {
	m.writes = slices.DeleteFunc(m.writes, func(w modelWrite) bool { return w.position <= after || w.position > through })
}
