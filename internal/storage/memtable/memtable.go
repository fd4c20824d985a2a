// Package memtable holds a table's latest writes in memory.
//
// A write finds its partition by hash, and partitions are put in order only when somebody scans
// them: a skip list would spend most of a write's time on an order that only a flush needs.
// A wide partition keeps its rows in a tree of stretches. Each stretch, and each shard of partitions,
// knows its latest expiry, so a read passes over the dead without looking at them.
package memtable

import (
	"bytes"
	"sync"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
)

// Memtable is safe for concurrent use. A reader names a snapshot, and sees the writes up to it.
type Memtable struct {
	mu sync.RWMutex

	arena arena
	free  []byte // the unused end of the last chunk
	size  int64

	partitions partitions
	summary    bucket.Summary
	first      commitlog.Position
	last       commitlog.Position

	// Scratch space of Put.
	cells   []row.Cell
	buckets []bucket.Bucket
	merger  row.Merger
	encoded []byte
}

// entry is a row.
type entry struct {
	key, head ref
	liveUntil row.Time // of the newest version
}

// New returns an empty memtable.
func New() *Memtable {
	return &Memtable{summary: bucket.NewSummary()}
}

// State is a memtable at one moment.
type State struct {
	bucket.Reach
	FirstExpiry row.Time
	// First and Last are the positions of the writes that it holds, or zero if there are none.
	First, Last commitlog.Position
	Size        int64
}

// State returns what the memtable now holds.
func (t *Memtable) State() State {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return State{t.summary.Reach, t.summary.FirstExpiry, t.first, t.last, t.size}
}

// Summary describes a memtable that takes no more writes. It counts overwritten cells too.
func (t *Memtable) Summary() *bucket.Summary { return &t.summary }

// Put merges in an encoded row, written at p. It returns the memory that this took, and the
// earliest expiry in the memtable.
func (t *Memtable) Put(p commitlog.Position, key row.Key, encoded []byte, scheme *bucket.Scheme) (grown int64, firstExpiry row.Time, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cells, err = row.Decode(t.cells[:0], encoded); err != nil {
		return 0, 0, err
	}
	before := t.size
	t.buckets = scheme.Assign(t.buckets[:0], t.cells)
	liveUntil, _ := t.summary.Add(key, t.cells, t.buckets)
	if t.last = p; t.first == 0 {
		t.first = p
	}

	part := t.partitionFor(key)
	t.putRow(part, key, p, func(e *entry) {
		err = t.write(e, p, encoded, liveUntil)
		if !key.IsDeletions() { // writes that each have a live value may have none once merged
			t.summary.AllLiveUntil = min(t.summary.AllLiveUntil, e.liveUntil)
		}
	})
	part.written = p
	t.partitions.shardOf(key.Token()).raise(liveUntil)
	t.trimScratch()
	return t.size - before, t.summary.FirstExpiry, err
}

// trimScratch gives up the space that a large row needed, which the memtable's size does not count.
func (t *Memtable) trimScratch() {
	const maxCells, maxBytes = 4096, 256 << 10
	t.merger.Release()
	if cap(t.cells) > maxCells || cap(t.encoded) > maxBytes {
		t.cells, t.buckets, t.encoded = nil, nil, nil
	}
}

// mergeSlack lets any write merge with a small row.
const mergeSlack = 512

// write gives a row a new version. That takes in the versions under it for as long as they are
// not much larger than itself. So a hot row stays in one piece, while each of n appends to a large
// collection copies O(log n) elements and not all of them.
func (t *Memtable) write(e *entry, p commitlog.Position, encoded []byte, liveUntil row.Time) error {
	under, size := e.head, len(encoded)
	deletesRow := len(t.cells) > 0 && t.cells[0].Column == row.DeletionColumn
	t.merger.Reset()
	for under != 0 {
		v := t.arena.version(under)
		if len(v.row()) > 2*size+mergeSlack && !deletesRow {
			break
		}
		if err := t.merger.Add(v.row()); err != nil {
			return err
		}
		under, size = v.under(), size+len(v.row())
	}
	if under != e.head && !row.Replaces(t.cells, t.merger.Cells) {
		t.merger.AddCells(t.cells)
		cells := t.merger.Cells
		if cells[len(cells)-1].Column == row.RangeColumn {
			cells = row.DropSuperseded(cells)
		}
		t.encoded = row.Encode(t.encoded[:0], cells)
		encoded, liveUntil = t.encoded, row.LiveUntil(cells)
	}
	if under != 0 {
		liveUntil = max(liveUntil, e.liveUntil)
	}
	e.head, e.liveUntil = t.storeVersion(p, e.head, under, encoded), liveUntil
	return nil
}

// Get merges into m what the memtable holds of a row, and reports whether there was any.
func (t *Memtable) Get(key row.Key, snapshot commitlog.Position, m row.Sink) (bool, error) {
	var head ref
	t.mu.RLock()
	if part := t.findPartition(key.Partition()); part != nil {
		head = t.headOf(part, key)
	}
	a := t.arena
	t.mu.RUnlock()
	head = a.visible(head, snapshot)
	return head != 0, a.addTo(m, head)
}

func (t *Memtable) headOf(part *partition, key row.Key) ref {
	if part.wide != 0 {
		return t.partitions.wide[part.wide-1].find(t.arena, key)
	}
	if bytes.Equal(t.arena.key(part.only.key), key) {
		return part.only.head
	}
	return 0
}

// Written returns the position of the last write to a partition, or zero.
func (t *Memtable) Written(partition row.Key) commitlog.Position {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if part := t.findPartition(partition); part != nil {
		return part.written
	}
	return 0
}
