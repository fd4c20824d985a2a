package memtable

import (
	"bytes"
	"slices"
	"sort"
	"unsafe"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
)

// rows are those of a wide partition, in order. No stretch is empty.
type rows struct {
	stretches []stretch
}

type stretch struct {
	entries   []entry
	liveUntil row.Time
	written   commitlog.Position
}

const (
	stretchSize = 256

	// The memory of an entry, allowing for room to grow, and of a partition that becomes wide.
	entrySize = int64(unsafe.Sizeof(entry{})) * 3 / 2
	rowsSize  = int64(unsafe.Sizeof(rows{})+unsafe.Sizeof(stretch{})) + entrySize
)

func newRows(first entry, written commitlog.Position) *rows {
	return &rows{stretches: []stretch{{entries: []entry{first}, liveUntil: first.liveUntil, written: written}}}
}

// search returns the place of the first row at or after key. Past the last row, that is the end
// of the last stretch.
func (r *rows) search(a arena, key row.Key) (s, i int) {
	reaches := func(e *entry) bool { return bytes.Compare(a.key(e.key), key) >= 0 }
	s = len(r.stretches) - 1
	if entries := r.stretches[s].entries; !reaches(&entries[len(entries)-1]) {
		return s, len(entries) // as a time series is written
	}
	s = sort.Search(s, func(s int) bool {
		entries := r.stretches[s].entries
		return reaches(&entries[len(entries)-1])
	})
	entries := r.stretches[s].entries
	return s, sort.Search(len(entries), func(i int) bool { return reaches(&entries[i]) })
}

func (r *rows) holds(a arena, s, i int, key row.Key) bool {
	entries := r.stretches[s].entries
	return i < len(entries) && bytes.Equal(a.key(entries[i].key), key)
}

func (r *rows) find(a arena, key row.Key) ref {
	if s, i := r.search(a, key); r.holds(a, s, i, key) {
		return r.stretches[s].entries[i].head
	}
	return 0
}

// place returns the entry for key. A new one has no key yet.
func (r *rows) place(a arena, key row.Key) (*entry, *stretch) {
	s, i := r.search(a, key)
	if !r.holds(a, s, i, key) {
		if len(r.stretches[s].entries) == stretchSize {
			s, i = r.split(s, i)
		}
		r.stretches[s].entries = slices.Insert(r.stretches[s].entries, i, entry{liveUntil: row.Always})
	}
	return &r.stretches[s].entries[i], &r.stretches[s]
}

// split makes room in a full stretch, and returns where its place i has gone. Rows that come in
// order leave full stretches behind them.
func (r *rows) split(s, i int) (int, int) {
	at := stretchSize / 2
	if i == stretchSize {
		at = i
	}
	left := &r.stretches[s]
	right := stretch{entries: append(make([]entry, 0, stretchSize), left.entries[at:]...), written: left.written}
	left.entries = left.entries[:at]
	left.measure()
	right.measure()
	r.stretches = slices.Insert(r.stretches, s+1, right)
	if i >= at {
		return s + 1, i - at
	}
	return s, i
}

// update notes a write that changed how long one of the stretch's rows lives.
func (s *stretch) update(p commitlog.Position, was, is row.Time) {
	s.written = p
	if is >= s.liveUntil {
		s.liveUntil = is
	} else if was == s.liveUntil {
		s.measure()
	}
}

func (s *stretch) measure() {
	s.liveUntil = row.Always
	for i := range s.entries {
		s.liveUntil = max(s.liveUntil, s.entries[i].liveUntil)
	}
}
