package index

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// A write that hides more entries than its mutation can remove leaves a note in each index, and
// deletes the note after the last tombstone. Entries that outlive their cells cannot change an
// answer, but they would never be erased. So a note that a crash left has its index swept.

// notes returns the prefix of the keys of notes. No term has this partition, and all follow it.
func notes() row.Key { return row.AppendPartition(nil, math.MinInt64, nil).Row(nil) }

// newNote returns the key and the cell of the note for a change.
func newNote(s stamps) (row.Key, row.Cell) {
	return binary.BigEndian.AppendUint64(notes(), uint64(s.add)), row.NewValue(row.MarkerColumn, nil, []byte{}, s.remove, 0, 0)
}

// leaveNotes durably puts a note in each index of a table, ahead of a truncation that will remove it.
func (m *Manager) leaveNotes(t *table) error {
	out := newStreamingWriter(m.engine)
	note, cell := newNote(m.nextStamps())
	for _, x := range t.indexes {
		out.put(x.store, note, cell)
	}
	position, err := out.finish()
	if err != nil {
		return err
	}
	return m.engine.WaitDurable(position)
}

// applyInSteps applies a mutation that lacks some tombstones, then all of them. It works those out
// again from the readers, which still see the tables as they were.
func (u *update) applyInSteps(mutation *storage.Mutation) (storage.Position, error) {
	note, cell := newNote(u.stamps)
	u.putInEachIndex(note, cell)
	if _, err := u.manager.engine.Apply(mutation); err != nil {
		return 0, err
	}
	u.out, u.removing = newStreamingWriter(u.manager.engine), true
	if err := u.diff(); err != nil {
		return 0, err
	}
	u.putInEachIndex(note, row.NewTombstone(row.MarkerColumn, nil, u.stamps.add, u.now))
	return u.out.finish()
}

func (u *update) putInEachIndex(key row.Key, cell row.Cell) {
	for t := range u.readers {
		for _, x := range t.indexes {
			u.out.put(x.store, key, cell)
		}
	}
}

// finishRemovals sweeps each index that has a note. The caller holds all locks.
func (m *Manager) finishRemovals(tables tableMap) error {
	for _, t := range tables {
		for _, x := range t.indexes {
			if err := m.finishRemoval(t.store, x); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Manager) finishRemoval(base *storage.Table, x *index) error {
	entries := x.store.NewReader(beforeAnyExpiry)
	defer entries.Close()
	allNotes := row.Span{Start: notes(), End: notes().PrefixEnd()}
	if entries.Seek(allNotes, false); !entries.Next() {
		return entries.Err()
	}
	rows := base.NewReader(beforeAnyExpiry)
	defer rows.Close()
	s := sweep{index: x, rows: rows, out: newStreamingWriter(m.engine), stamp: m.nextStamps().remove, now: m.engine.Clock().Now().Seconds()}
	if err := s.run(entries, row.Span{Start: allNotes.End}, s.isCurrent); err != nil {
		return err
	}
	return s.run(entries, allNotes, func(row.Key, *row.Cell) bool { return false })
}

// sweep removes from an index what its base table does not account for.
type sweep struct {
	encoder
	index *index
	rows  *storage.Reader
	out   writer
	stamp row.Timestamp
	now   row.Time

	rowKey row.Key // of the last row looked up
	cells  []row.Cell
}

func (s *sweep) run(entries *storage.Reader, span row.Span, keep func(row.Key, *row.Cell) bool) error {
	for entries.Seek(span, false); entries.Next(); {
		key, cells := entries.Key(), entries.Cells()
		for i := range cells {
			if keep(key, &cells[i]) {
				continue
			}
			if err := s.rows.Err(); err != nil {
				return err
			}
			s.out.remove(s.index.store, key, row.NewTombstone(cells[i].Column, cells[i].Path, s.stamp, s.now))
		}
	}
	if err := entries.Err(); err != nil {
		return err
	}
	_, err := s.out.finish()
	return err
}

// isCurrent reports whether the base row has the cell that an entry stands for.
func (s *sweep) isCurrent(key row.Key, entry *row.Cell) bool {
	if base := baseKey(key); !bytes.Equal(base, s.rowKey) {
		s.rowKey, s.cells = append(s.rowKey[:0], base...), nil
		if s.rows.Get(base) {
			s.cells = s.rows.Cells()
		}
	}
	cell := find(s.cells, entry)
	return cell != nil && bytes.Equal(s.entry(s.index, s.rowKey, cell), key)
}
