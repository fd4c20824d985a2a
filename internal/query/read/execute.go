package read

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/row"
)

var scans = sync.Pool{New: func() any { return new(scan) }}

func (s *statement) Execute(req *backend.Request, res *backend.Result) error {
	c := s.env.Begin(req, res)
	sc := scans.Get().(*scan)
	err := sc.execute(s, c)
	sc.reset()
	scans.Put(sc)
	c.End()
	return err
}

func (s *scan) execute(stmt *statement, c *plan.Call) error {
	if err := c.CheckValues(stmt.signature); err != nil {
		return err
	}
	if c.Request.Consistency == backend.Any {
		return cqlerr.Invalidf("ANY ConsistencyLevel is only supported for writes")
	}
	if err := s.begin(stmt, c); err != nil {
		return err
	}
	if err := s.bindWhere(); err != nil {
		return err
	}
	if s.warning != "" {
		c.Warnf("%s", s.warning)
	}
	if err := s.checkRequest(); err != nil {
		return err
	}
	if !s.selectsNothing() {
		if err := s.run(); err != nil {
			return err
		}
	}
	c.Result.Kind, c.Result.Columns = backend.Rows, stmt.signature.Result
	return s.finish()
}

// bindWhere finds the partitions, the rows in each, and the filter.
func (s *scan) bindWhere() (err error) {
	where, c := s.where, s.call
	if s.filter, err = where.Filter(c, &s.scratch); err != nil {
		return err
	}
	if where.IsKeyRange() {
		if s.slices, err = where.Slices(c, &s.scratch); err != nil {
			return err
		}
		s.span, s.hasSpan, err = where.TokenSpan(c)
		return err
	}
	// Cassandra minds an empty key only once it knows that there are rows to look for.
	s.partitions, err = where.Partitions(c, &s.scratch)
	emptyKey := errors.Is(err, restrict.ErrEmptyKey)
	if !emptyKey && (err != nil || len(s.partitions) == 0) {
		return err
	}
	if where.IsClusteringRange() {
		s.slices, err = where.Slices(c, &s.scratch)
	} else {
		s.clusterings, err = where.Clusterings(c, &s.scratch)
	}
	if emptyKey && err == nil && s.wantsRows() {
		return restrict.ErrEmptyKey
	}
	return err
}

// selectsNothing reports that the bound values name no partition, or no row of any.
func (s *scan) selectsNothing() bool {
	return !s.hasSpan && len(s.partitions) == 0 || len(s.slices) == 0 && len(s.clusterings) == 0
}

// wantsRows reports whether Cassandra would look into a partition. It does for the static row even
// if a list of rows is empty, though nothing comes of that.
func (s *scan) wantsRows() bool {
	return len(s.slices)+len(s.clusterings) > 0 || !s.where.IsClusteringRange() && (s.selectsStatic || s.filter.NeedsStatic())
}

func (s *scan) checkRequest() error {
	if (len(s.partitions) == 0 || !s.wantsRows()) && s.grouping == nil {
		return nil
	}
	if s.sorts() && s.size < math.MaxInt32 {
		return cqlerr.Invalidf("Cannot page queries with both ORDER BY and a IN restriction on the partition key; " +
			"you must either remove the ORDER BY or the IN and sort client side, or disable paging for this query")
	}
	if s.call.Request.Consistency.IsSerial() && len(s.partitions) > 1 && !s.isPaged() {
		return cqlerr.Invalidf("SERIAL/LOCAL_SERIAL consistency may only be requested for one partition at a time")
	}
	return nil
}

// isPaged reports whether Cassandra would read through a pager, which takes one partition at a time.
func (s *scan) isPaged() bool { return s.grouping != nil || s.maxRows > s.size }

func (s *scan) run() error {
	after, err := s.resume()
	if err != nil {
		return err
	}
	if err := s.open(); err != nil {
		return err
	}
	if s.hasSpan {
		err = s.runRange(after)
	} else {
		err = s.runPartitions(after)
	}
	s.close()
	return err
}

func (s *scan) runRange(after row.Key) error {
	if after != nil {
		if !s.span.Contains(after) {
			return invalidPagingState()
		}
		if err := s.readPartition(after.Partition(), after); err != nil || s.done {
			return err
		}
		s.span.Start = row.AllRows(after).End
	}
	return s.readRange()
}

func (s *scan) runPartitions(after row.Key) error {
	partitions := s.partitions
	if after != nil {
		i := slices.IndexFunc(partitions, func(p row.Key) bool { return bytes.HasPrefix(after, p) })
		if i < 0 {
			return invalidPagingState()
		}
		partitions = partitions[i:]
	}
	for i, partition := range partitions {
		// Cassandra reads each partition by a command of its own, with its own count of tombstones.
		if i > 0 && (s.countsTombstones() || s.readerIsOld()) {
			s.renewReader()
		}
		if err := s.readPartition(partition, after); err != nil || s.done {
			return err
		}
		after = nil
	}
	return nil
}
