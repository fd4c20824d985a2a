package write

import (
	"math"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/row"
)

// step is a modification with its values, and the places that they name.
type step struct {
	*modification
	// bound is from the request. Keys and operations use values, which differ only for INSERT JSON.
	bound, values []backend.Value

	partitions []row.Key
	// A statement that addresses rows has either rows or slices of each partition.
	rows   []restrict.Clustering
	slices []restrict.Slice

	ttlSource  ttlSource
	violations policy.Kinds

	scratch restrict.Scratch
}

func (s *step) reset() {
	s.modification, s.bound, s.values, s.partitions, s.rows, s.slices = nil, nil, nil, nil, nil, nil
	s.violations = 0
}

func (s *step) bind(c *plan.Call) (err error) {
	c.Values, s.values = s.bound, s.bound
	if s.json != nil {
		if s.values, err = s.json.bind(c); err != nil {
			return err
		}
		c.Values = s.values
	}
	if s.partitions, err = s.where.Partitions(c, &s.scratch); err != nil || !s.addressesRows() {
		return err
	}
	return s.bindRows(c)
}

func (s *step) bindRows(c *plan.Call) (err error) {
	if s.where.IsClusteringRange() {
		s.slices, err = s.where.Slices(c, &s.scratch)
		return err
	}
	if s.rows, err = s.where.Clusterings(c, &s.scratch); err != nil {
		return err
	}
	for i := range s.rows {
		size := 0
		for _, value := range s.rows[i].Values {
			size += len(value)
		}
		if size > math.MaxUint16 {
			return cqlerr.Invalidf("Key length of %d is longer than maximum of %d", size, math.MaxUint16)
		}
	}
	return nil
}

// write turns a statement into changes. As in Cassandra, USING is not looked at until now, so a
// failed condition or an empty set of rows hides a bad TTL.
func (x *execution) write(s *step) (err error) {
	if s.addressesRows() && len(s.rows)+len(s.slices) == 0 {
		if !x.isBatch && !x.conditional { // but not a bad timestamp of a plain statement
			x.call.Values = s.bound
			_, err = s.using.bindTimestamp(x.call)
		}
		return err
	}
	x.call.Values = s.bound
	if x.stamp, s.ttlSource, err = s.using.bind(x.call, s.table.Schema, x.env.LikeCassandra); err != nil {
		return err
	}
	if s.ttlSource == nullTTL {
		if warning := s.rules.NullTTLWarning(); warning != "" {
			x.call.Warnf("%s", warning)
		}
	}
	x.call.Values = s.values
	if x.stamp.Timestamp == row.NoTimestamp || x.conditional {
		x.stamp.Timestamp = x.timestamp
	}
	x.leftUnset = false
	before := len(x.changes)
	for _, partition := range s.partitions {
		if err := x.writePartition(s, partition); err != nil {
			return err
		}
	}
	if s.verb == deletes {
		return nil
	}
	return x.checkTTL(s, x.changes[before:])
}

func (x *execution) writePartition(s *step, partition row.Key) error {
	switch {
	case s.deletesRows() && x.deletesPartition(s):
		x.openRow(s, x.deletionsKey(partition))
		x.set(row.DeletionColumn, nil, nil)
		return x.closeRow()
	case len(s.regular) > 0 && (len(s.slices) > 0 || !s.addressesRows()), len(s.static) > 0 && len(s.slices) > 0:
		return cqlerr.Invalidf("Range deletions are not supported for specific columns")
	case len(s.slices) > 0:
		return x.deleteSlices(s, partition)
	case !s.addressesRows():
		return x.writeStatic(s, partition)
	}
	for i := range s.rows {
		if err := x.writeRow(s, partition, &s.rows[i]); err != nil {
			return err
		}
		if err := x.writeStatic(s, partition); err != nil { // once for each row, as in Cassandra
			return err
		}
	}
	return nil
}

// deletesPartition chooses the tombstone for a DELETE of rows. Where a partition has only one row,
// Cassandra deletes the partition, but the row's own tombstone is cheaper to read past. The two
// differ only in how they are counted, and in what they spare of a conditional batch.
func (x *execution) deletesPartition(s *step) bool {
	if len(s.table.Schema.Clustering) > 0 {
		return !s.addressesRows()
	}
	return x.env.LikeCassandra != nil || x.conditional && x.isBatch
}

func (x *execution) deleteSlices(s *step, partition row.Key) error {
	for _, slice := range s.slices {
		span := row.Span{Start: x.rowKey(partition, slice.Start), End: x.rowKey(partition, slice.End)}
		x.openRow(s, x.deletionsKey(partition))
		x.cells = append(x.cells, row.NewRangeDeletion(span, x.stamp.Timestamp, x.call.Now))
		if err := x.closeRow(); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) writeRow(s *step, partition row.Key, clustering *restrict.Clustering) error {
	x.openRow(s, x.rowKey(partition, clustering.Key))
	if s.verb == inserts || s.statesDeadline() && s.writesRows() {
		x.set(row.MarkerColumn, nil, []byte{})
	} else if s.deletesRows() {
		x.set(row.DeletionColumn, nil, nil)
	}
	if err := x.runOperations(s.regular); err != nil {
		return err
	}
	if s.spells {
		x.spell(clustering.Values)
	}
	return x.closeRow()
}

func (x *execution) writeStatic(s *step, partition row.Key) error {
	if len(s.static) == 0 {
		return nil
	}
	x.openRow(s, x.staticKey(partition))
	if err := x.runOperations(s.static); err != nil {
		return err
	}
	return x.closeRow()
}

func (w *rowWriter) runOperations(operations []operation) error {
	for i := range operations {
		if err := operations[i].run(w); err != nil {
			return err
		}
	}
	return nil
}
