package storage

import (
	"bytes"

	"github.com/ebbdb/ebb/internal/row"
)

// hiders takes from rows the cells that some sources hide. It looks only for the rows that it is
// given, and only where timestamps allow, so the amount of dead data does not count.
type hiders struct {
	lookup

	// The deletions of one partition, from the sources that have a timestamp of at least since.
	partition row.Key
	since     row.Timestamp
	deletions partitionDeletions
	exist     bool // some source has deletions
}

func (h *hiders) open(t *Table, sources []source, v view) {
	h.lookup.open(sources, v)
	h.partition, h.exist = h.partition[:0], false
	for i := range sources {
		if sources[i].HasDeletions {
			h.exist, h.deletions.cache = true, t.engine.deletions
		}
	}
}

// covering returns the timestamp of the newest partition or range deletion over a row, or
// row.NoTimestamp. It may overlook those older than oldest.
func (h *hiders) covering(key row.Key, oldest row.Timestamp) row.Timestamp {
	if !h.exist {
		return row.NoTimestamp
	}
	if partition := key.Partition(); !bytes.Equal(partition, h.partition) {
		h.load(partition, oldest)
	} else if oldest < h.since {
		h.load(partition, row.NoTimestamp)
	}
	ts, _ := h.deletions.covering(key)
	return ts
}

func (h *hiders) load(partition row.Key, since row.Timestamp) {
	key := append(h.partition[:0], partition...).Deletions()
	h.partition, h.since = key[:len(partition)], since
	h.deletions.reset()
	h.addDeletions(&h.deletions, key, since)
	h.deletions.finish()
}

func (h *hiders) addDeletions(to row.Sink, key row.Key, since row.Timestamp) {
	for i := range h.sources {
		if s := &h.sources[i]; s.HasDeletions && s.Newest >= since {
			h.add(to, i, key)
		}
	}
}

// hide removes from cells, in place, what the deletions of any source cover, and what the rows
// of the chosen sources hide.
func (h *hiders) hide(key row.Key, cells []row.Cell, chosen func(*source) bool) []row.Cell {
	if len(cells) == 0 {
		return cells
	}
	oldest := row.Oldest(cells)
	cells = row.DeleteThrough(cells, h.covering(key, oldest))
	for i := 0; i < len(h.sources) && len(cells) > 0; i++ {
		if s := &h.sources[i]; s.Newest >= oldest && chosen(s) {
			if other := h.get(i, key); len(other) > 0 {
				cells = row.Hide(cells, other)
			}
		}
	}
	return cells
}

func everySource(*source) bool { return true }
