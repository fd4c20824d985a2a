package read

import (
	"bytes"
	"sort"

	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/row"
)

// stepsBeforeSeek is how many unwanted rows of a partition a range scan steps over before it seeks,
// which costs about as much as that many steps.
const stepsBeforeSeek = 16

// scan is one execution of a SELECT. It is pooled for the sake of its buffers.
type scan struct {
	page
	snapshot

	scratch restrict.Scratch
	// The partitions to read are either those in span or those listed.
	span       row.Span
	hasSpan    bool
	partitions []row.Key
	// The rows to read of each are either those in slices or those named by clusterings.
	slices      []restrict.Slice
	clusterings []restrict.Clustering
	filter      *restrict.Filter

	// partition is the prefix of the current partition. The flags say what has been found in it.
	partition          row.Key
	hasRows, hasStatic bool
	// row is what the page is offered. Its static cells are a copy, backed by staticBytes.
	row         layout.Row
	staticBytes []byte
	// start and end are room for keys.
	start, end row.Key
}

// maxIdleStatic bounds the copy of a static row that an idle scan holds on to, in bytes and in cells.
const maxIdleStatic = 4 << 10

func (s *scan) reset() {
	s.page.reset()
	s.span, s.hasSpan, s.partitions, s.slices, s.clusterings, s.filter = row.Span{}, false, nil, nil, nil, nil
	s.store, s.row = nil, layout.Row{Static: s.row.Static[:0]}
	if max(cap(s.staticBytes), cap(s.row.Static)) > maxIdleStatic {
		s.staticBytes, s.row.Static = nil, nil
	}
}

// readPartition reads one partition, or what follows the key in it if that is not nil.
func (s *scan) readPartition(partition, after row.Key) (err error) {
	// A static row that matters only in the absence of other rows is looked for only then, unless
	// its tombstones are to be counted.
	staticFirst := s.selectsStatic || s.filter.NeedsStatic() || s.showsStatic && s.countsTombstones()
	var static []row.Cell
	if staticFirst && !s.partitionDone {
		if static, err = s.readStatic(partition); err != nil {
			return err
		}
	}
	s.enterPartition(partition, static)
	s.hasRows = after != nil
	if err := s.readRows(after); err != nil {
		return err
	}
	if !staticFirst && s.showsStatic && !s.hasRows {
		if static, err = s.readStatic(partition); err != nil {
			return err
		}
		s.hasStatic = len(static) > 0
	}
	return s.leavePartition()
}

func (s *scan) readStatic(partition row.Key) ([]row.Cell, error) {
	s.start = append(s.start[:0], partition...).Static()
	if !s.reader.Get(s.start) {
		return nil, s.failure(s.reader.Err())
	}
	return s.reader.Cells(), nil
}

func (s *scan) enterPartition(partition row.Key, static []row.Cell) {
	s.partition, s.hasRows, s.hasStatic = append(s.partition[:0], partition...), false, len(static) > 0
	s.row.Table, s.row.Static, s.staticBytes = s.table.Schema, s.row.Static[:0], s.staticBytes[:0]
	if !s.filter.MatchPartition(partition, static) {
		s.partitionDone = true
		return
	}
	if s.selectsStatic {
		for _, cell := range static {
			cell.Path, cell.Value = s.keepStatic(cell.Path), s.keepStatic(cell.Value)
			s.row.Static = append(s.row.Static, cell)
		}
	}
}

func (s *scan) keepStatic(b []byte) []byte {
	if len(b) == 0 {
		return b
	}
	s.staticBytes = append(s.staticBytes, b...)
	return s.staticBytes[len(s.staticBytes)-len(b):]
}

// leavePartition offers the static row of a partition that has no other.
func (s *scan) leavePartition() error {
	if !s.hasRows && !s.partitionDone && s.hasStatic && s.showsStatic {
		s.start = append(s.start[:0], s.partition...).Static()
		s.row.Key, s.row.Cells = s.start, nil
		if err := s.add(&s.row); err != nil {
			return err
		}
	}
	return s.endPartition()
}

// readRows reads the rows of the current partition that follow the key, which may be nil.
func (s *scan) readRows(after row.Key) (err error) {
	count := max(len(s.slices), len(s.clusterings))
	for n := 0; n < count && !s.partitionDone && err == nil; n++ {
		i := n
		if s.ordering.reverse {
			i = count - 1 - n
		}
		if len(s.slices) > 0 {
			err = s.readSlice(s.slices[i], after)
		} else {
			err = s.readNamedRow(s.clusterings[i].Key, after)
		}
	}
	return err
}

func (s *scan) readNamedRow(clustering []byte, after row.Key) error {
	s.start = append(s.start[:0], s.partition...).Row(clustering)
	if after != nil {
		if order := bytes.Compare(s.start, after); order == 0 || order > 0 == s.ordering.reverse {
			return nil
		}
	}
	if !s.reader.Get(s.start) {
		return s.failure(s.reader.Err())
	}
	return s.offer(s.start, s.reader.Cells())
}

func (s *scan) readSlice(slice restrict.Slice, after row.Key) error {
	s.start = append(s.start[:0], s.partition...).Row(slice.Start)
	s.end = append(s.end[:0], s.partition...).Row(slice.End)
	if after != nil && !s.narrow(after) {
		return nil
	}
	s.source.Seek(row.Span{Start: s.start, End: s.end}, s.ordering.reverse)
	for s.source.Next() {
		key := s.source.Key()
		if err := s.offer(key, s.source.Cells()); err != nil || s.partitionDone {
			return err
		}
		// Only an aggregate may see a partition at more than one moment, as it does in Cassandra.
		if s.grouping != nil && s.readerIsOld() {
			if !s.narrow(key) {
				return nil
			}
			s.renewReader()
			s.source.Seek(row.Span{Start: s.start, End: s.end}, s.ordering.reverse)
		}
	}
	return s.failure(s.source.Err())
}

// narrow cuts the keys from start to end down to those that are read after the given one, and
// reports whether any are left.
func (s *scan) narrow(after row.Key) bool {
	if !s.ordering.reverse && bytes.Compare(after, s.start) >= 0 {
		s.start = append(append(s.start[:0], after...), 0)
	}
	if s.ordering.reverse && bytes.Compare(after, s.end) < 0 {
		s.end = append(s.end[:0], after...)
	}
	return bytes.Compare(s.start, s.end) < 0
}

// offer passes a row that lies in a slice to the page, if the filter lets it.
func (s *scan) offer(key row.Key, cells []row.Cell) error {
	s.hasRows = true
	s.rowsRead++
	if s.filter != nil && !s.filter.MatchRow(key, cells) {
		return nil
	}
	s.row.Key, s.row.Cells = key, cells
	return s.add(&s.row)
}

// readRange reads the partitions of the span, in one pass where they are small.
func (s *scan) readRange() error {
	for more := s.seekRange(s.span.Start); more; {
		key := s.source.Key()
		if s.readerIsOld() && (s.grouping != nil || !s.countsTombstones()) {
			s.start = append(s.start[:0], key.Partition()...).Static()
			s.renewReader()
			more = s.seekRange(s.start)
			continue
		}
		var err error
		if more, err = s.stepThroughPartition(key); err != nil || s.done {
			return err
		}
	}
	return s.failure(s.source.Err())
}

// seekRange moves to the first row of the span from the key on, and reports whether there is one.
func (s *scan) seekRange(from row.Key) bool {
	if !s.span.EndsAfter(from) {
		return false
	}
	s.source.Seek(row.Span{Start: from, End: s.span.End}, false)
	return s.source.Next()
}

// stepThroughPartition reads the partition whose first row, with the given key, the source is on.
// Unless the page is done, it reports whether the source is now on the first row of another.
func (s *scan) stepThroughPartition(key row.Key) (more bool, err error) {
	if key.IsStatic() {
		s.enterPartition(key.Partition(), s.source.Cells())
		s.rowsRead++
		more = s.source.Next()
	} else {
		s.enterPartition(key.Partition(), nil)
		more = true
	}
	for unwanted := 0; more; more = s.source.Next() {
		if key = s.source.Key(); !bytes.HasPrefix(key, s.partition) {
			return true, s.leavePartition()
		}
		if s.partitionDone || !s.inSlice(key[len(s.partition)+1:]) {
			unwanted++
			s.rowsRead++
		} else if err := s.offer(key, s.source.Cells()); err != nil || s.done {
			return false, err
		}
		// Steps over rows that are not wanted must not add to the count of tombstones.
		if unwanted > stepsBeforeSeek || s.countsTombstones() && (s.partitionDone || unwanted > 0) ||
			s.grouping != nil && s.readerIsOld() {
			return s.seekThroughPartition(bytes.Clone(key))
		}
	}
	if err := s.source.Err(); err != nil {
		return false, s.failure(err)
	}
	return false, s.leavePartition()
}

// seekThroughPartition finishes the work of stepThroughPartition, from the row after the key.
func (s *scan) seekThroughPartition(after row.Key) (more bool, err error) {
	if err := s.readRows(after); err != nil {
		return false, err
	}
	if err := s.leavePartition(); err != nil || s.done {
		return false, err
	}
	return s.seekRange(row.AllRows(after).End), nil
}

func (s *scan) inSlice(clustering []byte) bool {
	if !s.where.HasClustering() {
		return true
	}
	i := sort.Search(len(s.slices), func(i int) bool { return bytes.Compare(clustering, s.slices[i].End) < 0 })
	return i < len(s.slices) && bytes.Compare(clustering, s.slices[i].Start) >= 0
}
