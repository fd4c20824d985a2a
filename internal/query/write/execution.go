package write

import (
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// execution is one run of a statement or a batch. It is pooled with its buffers.
type execution struct {
	env     *plan.Env
	indexes *index.Manager
	traits
	steps []step

	rowWriter
	tests     []rowTest
	stamper   policy.Stamper
	deletions []partitionDeletions // of the partition being settled
	locks     storage.LockSet
	mutation  storage.Mutation
}

// traits is what holds for an execution as a whole.
type traits struct {
	isBatch bool
	kind    backend.BatchKind
	// These hold if they do for any statement.
	conditional, counter, reads bool
	// judged is a table where the write turns on whether a row has expired, as a condition or a
	// whole row's deadline does. The write then takes its time under the locks.
	judged *storage.Table
	// timestamp is for the statements without one of their own. It is row.NoTimestamp until chosen.
	timestamp row.Timestamp
}

var executions = sync.Pool{New: func() any { return new(execution) }}

// Past these an execution's buffers are not worth keeping.
const (
	maxPooledCells = 4096
	maxPooledBytes = 256 << 10
)

func begin(env *plan.Env, indexes *index.Manager, req *backend.Request, res *backend.Result) *execution {
	x := executions.Get().(*execution)
	x.env, x.indexes, x.call = env, indexes, env.Begin(req, res)
	x.traits = traits{timestamp: row.NoTimestamp}
	return x
}

func (x *execution) end() {
	x.call.End()
	if max(cap(x.cells), cap(x.merged), cap(x.steps), x.stamper.Reset()) > maxPooledCells || max(x.size, cap(x.bytes)) > maxPooledBytes {
		return
	}
	for i := range x.steps {
		x.steps[i].reset()
	}
	clear(x.tests)
	x.env, x.indexes, x.steps, x.tests, x.locks = nil, nil, x.steps[:0], x.tests[:0], storage.LockSet{}
	x.deletions, x.judged = nil, nil
	x.reset()
	x.mutation.Reset()
	executions.Put(x)
}

// add appends a statement and its bound values.
func (x *execution) add(m *modification, values []backend.Value) {
	x.steps = slices.Grow(x.steps, 1)[:len(x.steps)+1] // an earlier run may have left buffers there
	s := &x.steps[len(x.steps)-1]
	s.modification, s.bound = m, values
	x.conditional = x.conditional || m.isConditional()
	x.counter = x.counter || m.table.Schema.IsCounter()
	x.reads = x.reads || m.reads
	if m.isConditional() || m.rules.WholeRow() && (m.verb != deletes || m.rules.Column() != nil) {
		x.judged = m.table.Store
	}
}

func (x *execution) run() error {
	checks := [...]func(*execution) error{(*execution).checkConsistency, (*execution).bind}
	if x.conditional { // Cassandra's order of refusals
		slices.Reverse(checks[:])
	}
	for _, check := range checks {
		if err := check(x); err != nil {
			return err
		}
	}
	x.env.Engine.Lock(&x.locks)
	defer x.unlock()
	if x.judged != nil {
		x.stored = snapshot{x.judged, x.call.SerialReader(x.judged)}
	}
	if x.conditional {
		if hold, err := x.checkGuards(); err != nil || !hold {
			return err
		}
	}
	if err := x.chooseTimestamp(); err != nil {
		return err
	}
	for i := range x.steps {
		if err := x.write(&x.steps[i]); err != nil {
			return err
		}
	}
	return x.commit()
}

// bind finds the rows of every statement, and the locks that they need.
func (x *execution) bind() error {
	places := 0
	for i := range x.steps {
		s := &x.steps[i]
		if err := s.bind(x.call); err != nil {
			return err
		}
		if places += len(s.partitions) + len(s.rows) + len(s.slices); places > storage.MaxMutationSize/rowOverhead {
			return storage.ErrTooLarge
		}
		for _, partition := range s.partitions {
			x.locks.Add(partition.Token())
		}
	}
	if x.conditional {
		return x.planTests()
	}
	return nil
}

func (x *execution) unlock() {
	x.stored.close(x.call)
	x.env.Engine.Unlock(&x.locks)
}

// chooseTimestamp runs under the locks. A conditional write ignores the client's clock, so that
// those of a partition have rising timestamps in the order in which they apply.
func (x *execution) chooseTimestamp() error {
	switch {
	case x.conditional:
		x.timestamp = x.call.Clock.Timestamp(x.call.Instant)
		return x.outrankAbandoned()
	case x.timestamp == row.NoTimestamp:
		x.timestamp = x.call.Timestamp()
	}
	return nil
}

func (x *execution) commit() error {
	if err := x.settle(); err != nil {
		return err
	}
	if x.isBatch && !x.conditional {
		if err := x.checkBatch(); err != nil {
			return err
		}
	}
	if !x.mutation.Empty() {
		position, err := x.indexes.Apply(x.call, &x.mutation)
		if err != nil {
			return err
		}
		x.call.Result.Observe(backend.Position(position))
	}
	x.countApplied()
	if x.conditional {
		x.answerWithoutRows(true)
	}
	return nil
}
