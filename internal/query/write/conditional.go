package write

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
)

// rowTest is what one statement's IF clause asks of one row.
type rowTest struct {
	key        row.Key
	step       *step
	conditions []condition // empty for IF EXISTS and IF NOT EXISTS
}

// planTests checks that a conditional write keeps to one partition, and lists its tests in the
// order of their rows.
func (x *execution) planTests() error {
	for i := range x.steps {
		s := &x.steps[i]
		if err := x.checkOnePartition(s); err != nil {
			return err
		}
		partition := s.partitions[0]
		if len(s.guard.static) > 0 || s.isConditional() && s.onlyStatic() && !s.addressesRows() {
			x.tests = append(x.tests, rowTest{x.staticKey(partition), s, s.guard.static})
		}
		if len(s.guard.regular) > 0 || s.isConditional() && s.guard.kind != ifColumns && s.addressesRows() {
			x.tests = append(x.tests, rowTest{x.rowKey(partition, s.rows[0].Key), s, s.guard.regular})
		}
	}
	slices.SortStableFunc(x.tests, func(a, b rowTest) int { return bytes.Compare(a.key, b.key) })
	for i := 1; i < len(x.tests); i++ {
		if a, b := x.tests[i-1], x.tests[i]; bytes.Equal(a.key, b.key) && a.step.guard.kind != b.step.guard.kind {
			return mixedGuards(a.step.guard.kind, b.step.guard.kind)
		}
	}
	return nil
}

func (x *execution) checkOnePartition(s *step) error {
	noun := "deletions"
	if s.verb == updates {
		noun = "updates"
	}
	switch {
	case s.where.KeyHasIn() && x.isBatch:
		return cqlerr.Invalidf("Batch with conditions cannot span multiple partitions (you cannot use IN on the partition key)")
	case s.where.KeyHasIn():
		return cqlerr.Invalidf("IN on the partition key is not supported with conditional %s", noun)
	case len(s.partitions) == 0:
		return cqlerr.Invalidf("The token function cannot be used in WHERE clauses for conditional %s", noun)
	case !bytes.Equal(s.partitions[0], x.steps[0].partitions[0]):
		return cqlerr.Invalidf("Batch with conditions cannot span multiple partitions")
	case s.where.ClusteringHasIn():
		return cqlerr.Invalidf("IN on the clustering key columns is not supported with conditional %s", noun)
	}
	return nil
}

func mixedGuards(first, second guardKind) error {
	switch {
	case first != ifColumns && second != ifColumns:
		return cqlerr.Invalidf("Cannot mix IF EXISTS and IF NOT EXISTS conditions for the same row")
	case second == ifExists:
		return cqlerr.Invalidf("Cannot mix IF conditions and IF EXISTS for the same row")
	}
	return cqlerr.Invalidf("Cannot mix IF conditions and IF NOT EXISTS for the same row")
}

// checkGuards reports whether all tests pass, and if they do not, answers the request. It runs them
// all, so that a bad operand is refused whatever is stored.
func (x *execution) checkGuards() (bool, error) {
	all := true
	for i := range x.tests {
		passes, err := x.passes(&x.tests[i])
		if err != nil {
			return false, err
		}
		all = all && passes
	}
	if !all {
		return false, x.answerNotApplied()
	}
	return true, nil
}

// outrankAbandoned raises the timestamp above what was written to the tested rows while the clock
// was wrongly ahead. Otherwise the write would be applied and yet have no effect, and everyone
// who asked for such a lease would be told that they had it.
func (x *execution) outrankAbandoned() error {
	abandoned := x.call.Clock.Abandoned()
	for i := 0; i < len(x.tests) && abandoned != row.NoTimestamp; i++ {
		r := x.stored.open(x.call, x.tests[i].step.table.Store)
		for _, c := range r.Versions(x.tests[i].key) {
			if c.Timestamp <= abandoned {
				x.timestamp = max(x.timestamp, c.Timestamp+2) // its tombstones get one less
			}
		}
		if err := r.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) passes(test *rowTest) (bool, error) {
	s := test.step
	cells, err := x.stored.get(x.call, s.table.Store, test.key)
	if err != nil || s.guard.kind != ifColumns {
		return (len(cells) > 0) == (s.guard.kind == ifExists), err
	}
	x.call.Values = s.values
	all := true
	for i := range test.conditions {
		holds, err := test.conditions[i].holds(x.call, cells)
		if err != nil {
			return false, err
		}
		all = all && holds
	}
	return all, nil
}
