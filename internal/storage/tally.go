package storage

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
)

// tally reads as Cassandra does: it skips nothing, and counts the dead that it meets.
type tally struct {
	count, limit int
	span         row.Span
	reverse      bool
	// markers are the ends of deleted ranges that lie ahead in the current partition.
	markers []row.Key
}

// CountTombstones turns skipping off, and has the reader count tombstones by Cassandra's rules.
// Past the limit it fails with ErrTooManyTombstones. It is called before the first read.
func (r *Reader) CountTombstones(limit int) { r.tally = &tally{limit: limit} }

// Tombstones returns the count so far.
func (r *Reader) Tombstones() int {
	if r.tally == nil {
		return 0
	}
	return r.tally.count
}

func (t *tally) exceeded() bool { return t.count > t.limit }

func (t *tally) seek(r *Reader, span row.Span, reverse bool) {
	t.span, t.reverse, t.markers = span, reverse, nil
	// A walk meets a partition's deletions only if it starts before them.
	if partition := span.Partition(); partition != nil && r.hiders.exist && !span.Contains(partition.Deletions()) {
		var all row.Merger
		r.hiders.addDeletions(&all, partition.Deletions(), row.NoTimestamp)
		t.meetRanges(r, partition, all.Cells)
	}
}

func (t *tally) meetRanges(r *Reader, partition row.Key, cells []row.Cell) {
	reclaim := r.spec.reclaim(r.now)
	ranges := slices.DeleteFunc(slices.Clone(row.Column(cells, row.RangeColumn)), func(c row.Cell) bool { return reclaim.PastGrace(&c) })
	if t.markers = row.NewDeletions(ranges).AppendBounds(nil, partition, t.span); t.reverse {
		slices.Reverse(t.markers)
	}
}

// pass counts the markers that come before a key, or all that are left if it is nil.
func (t *tally) pass(key row.Key) {
	for len(t.markers) > 0 && (key == nil || (bytes.Compare(t.markers[0], key) <= 0) != t.reverse) {
		t.count, t.markers = t.count+1, t.markers[1:]
	}
}

func (t *tally) next(r *Reader) bool {
	reclaim := r.spec.reclaim(r.now)
	isCollection := func(id row.ColumnID) bool { return slices.Contains(r.spec.Collections, id) }
	for r.Err() == nil && r.merge.next() {
		key, cells := r.merge.key, row.DropColumns(r.merge.row.Cells, r.spec.Dropped)
		if t.pass(key); key.IsDeletions() {
			t.meetRanges(r, key.Partition(), cells)
			continue
		}
		cells = row.DeleteThrough(cells, r.hiders.covering(key, row.NoTimestamp))
		t.count += reclaim.CountTombstones(cells, isCollection)
		if r.arrive(key, row.KeepLive(cells, r.now)) {
			return true
		}
	}
	t.pass(nil)
	return false
}
