package memtable

import (
	"bytes"
	"slices"
	"sort"
	"unsafe"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
)

// stretch is neighbouring rows of a wide partition: a node of a B-tree, never empty. It knows how
// long they live, so a read passes any number of dead ones in a few steps.
type stretch struct {
	entries []entry   // of a leaf
	parts   []stretch // of any other node

	last      ref // its greatest key
	liveUntil row.Time
	written   commitlog.Position
}

const (
	maxEntries = 128
	maxParts   = 32

	// The memory of an entry, allowing for room to grow, and of a partition that becomes wide.
	entrySize = int64(unsafe.Sizeof(entry{})) * 3 / 2
	wideSize  = int64(unsafe.Sizeof(stretch{})) + entrySize
)

func (s *stretch) length() int { return len(s.entries) + len(s.parts) }

// search returns the first entry or part that ends at or after key, or the length if none does.
func (s *stretch) search(a arena, key row.Key) int {
	if bytes.Compare(a.key(s.last), key) < 0 {
		return s.length() // as a time series is written
	}
	return sort.Search(s.length()-1, func(i int) bool {
		if s.parts != nil {
			return bytes.Compare(a.key(s.parts[i].last), key) >= 0
		}
		return bytes.Compare(a.key(s.entries[i].key), key) >= 0
	})
}

// find returns the newest version of a row, if there is one.
func (s *stretch) find(a arena, key row.Key) ref {
	switch i := s.search(a, key); {
	case i == s.length():
	case s.parts != nil:
		return s.parts[i].find(a, key)
	case bytes.Equal(a.key(s.entries[i].key), key):
		return s.entries[i].head
	}
	return 0
}

// put has write change the entry of a row in a tree. A new entry has no key, and write gives it one.
func (s *stretch) put(a arena, key row.Key, p commitlog.Position, write func(*entry)) {
	if right, split := s.putBelow(a, key, p, write); split {
		*s = stretch{parts: []stretch{*s, right}, written: p}
		s.measure()
	}
}

// putBelow returns the right half of s if that has had to split.
func (s *stretch) putBelow(a arena, key row.Key, p commitlog.Position, write func(*entry)) (right stretch, split bool) {
	var was, is row.Time
	i := s.search(a, key)
	appending := i == s.length()
	if s.parts == nil {
		if appending || !bytes.Equal(a.key(s.entries[i].key), key) {
			s.entries = slices.Insert(s.entries, i, entry{liveUntil: row.Always})
		}
		was = s.entries[i].liveUntil
		write(&s.entries[i])
		is, s.last = s.entries[i].liveUntil, s.entries[len(s.entries)-1].key
	} else {
		i = min(i, len(s.parts)-1)
		was = s.parts[i].liveUntil
		right, split := s.parts[i].putBelow(a, key, p, write)
		if is = s.parts[i].liveUntil; split {
			s.parts, is = slices.Insert(s.parts, i+1, right), max(is, right.liveUntil)
		}
		s.last = s.parts[len(s.parts)-1].last
	}
	if s.written = p; is >= s.liveUntil {
		s.liveUntil = is
	} else if was == s.liveUntil {
		s.measure()
	}
	if len(s.entries) < maxEntries && len(s.parts) < maxParts {
		return stretch{}, false
	}
	return s.split(appending), true
}

// split moves the second half to a new stretch. Rows that come in order leave full ones behind.
func (s *stretch) split(appending bool) stretch {
	at, right := s.length()/2, stretch{written: s.written}
	if appending {
		at = s.length() - 1
	}
	if s.parts == nil {
		s.entries, right.entries = s.entries[:at], append(make([]entry, 0, maxEntries), s.entries[at:]...)
	} else {
		s.parts, right.parts = s.parts[:at], slices.Clone(s.parts[at:])
	}
	s.measure()
	right.measure()
	return right
}

// measure works out the last key and the latest expiry anew.
func (s *stretch) measure() {
	s.liveUntil = row.Always
	for i := range s.entries {
		s.last, s.liveUntil = s.entries[i].key, max(s.liveUntil, s.entries[i].liveUntil)
	}
	for i := range s.parts {
		s.last, s.liveUntil = s.parts[i].last, max(s.liveUntil, s.parts[i].liveUntil)
	}
}
