package storage

import (
	"slices"

	"github.com/ebbdb/ebb/internal/row"
)

// tally reads as Cassandra does: it skips nothing, and counts the dead that it meets.
type tally struct {
	count, limit int
	span         row.Span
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

func (t *tally) seek(r *Reader, span row.Span) {
	t.span = span
	// A walk meets a partition's deletions only if it starts before them.
	if partition := span.Partition(); partition != nil && r.hiders.exist && !span.Contains(partition.Deletions()) {
		var all row.Merger
		r.hiders.addDeletions(&all, partition.Deletions(), row.NoTimestamp)
		t.countRanges(r, partition, all.Cells)
	}
}

// countRanges counts both ends of each deleted range in the span.
func (t *tally) countRanges(r *Reader, partition row.Key, cells []row.Cell) {
	reclaim := r.spec.reclaim(r.now)
	ranges := slices.DeleteFunc(slices.Clone(row.Column(cells, row.RangeColumn)), func(c row.Cell) bool { return reclaim.PastGrace(&c) })
	t.count += 2 * row.NewDeletions(ranges).RangesIn(partition, t.span)
}

func (t *tally) next(r *Reader) bool {
	reclaim := r.spec.reclaim(r.now)
	isCollection := func(id row.ColumnID) bool { return slices.Contains(r.spec.Collections, id) }
	for r.Err() == nil && r.merge.next() {
		key, cells := r.merge.key, row.DropColumns(r.merge.row.Cells, r.spec.Dropped)
		if key.IsDeletions() {
			t.countRanges(r, key.Partition(), cells)
			continue
		}
		cells = row.DeleteThrough(cells, r.hiders.covering(key, row.NoTimestamp))
		t.count += reclaim.CountTombstones(cells, isCollection)
		if r.arrive(key, row.KeepLive(cells, r.now)) {
			return true
		}
	}
	return false
}
