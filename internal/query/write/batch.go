package write

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
)

// Cassandra's default thresholds for a batch that spans partitions.
const (
	batchWarnSize          = 5 << 10
	batchFailSize          = 50 << 10
	unloggedWarnPartitions = 10
)

// batch is the plan of BEGIN BATCH. Its statements share one list of bound values.
type batch struct {
	prepared
	kind          backend.BatchKind
	using         using
	modifications []*modification
}

func prepareBatch(p prepared, scope *term.Scope, parsed *cql.Batch, from *origin) (_ backend.Statement, err error) {
	b := &batch{prepared: p, kind: backend.BatchKind(parsed.Kind)}
	var all composition
	for i, s := range parsed.Statements {
		m, err := prepareModification(p.env, scope, s)
		if err != nil {
			return nil, err
		}
		m.origin, m.position = from, i
		b.modifications = append(b.modifications, m)
		all.add(m)
	}
	if b.using, err = prepareUsing(scope, "[batch]", "[batch]", parsed.Using); err != nil {
		return nil, err
	}
	if err := all.check(b.kind, b.using); err != nil {
		return nil, err
	}
	for _, m := range b.modifications {
		if err := m.checkUsing(); err != nil {
			return nil, err
		}
	}
	if all.spansTables {
		all.table = nil
	}
	b.signature = scope.Signature(all.table)
	b.quick = !slices.ContainsFunc(b.modifications, func(m *modification) bool { return !m.namesOnePlace() })
	return b, nil
}

func (b *batch) Execute(req *backend.Request, res *backend.Result) (err error) {
	x := begin(b.env, b.indexes, req, res)
	defer x.end()
	if err := x.call.CheckValues(b.signature); err != nil {
		return err
	}
	x.isBatch, x.kind = true, b.kind
	if x.timestamp, err = b.using.bindTimestamp(x.call); err != nil {
		return err
	}
	x.steps = slices.Grow(x.steps, len(b.modifications))
	for _, m := range b.modifications {
		x.add(m, req.Values)
	}
	return x.run()
}

// Batch runs the statements of a BATCH message, which must have come from Prepare.
func Batch(env *plan.Env, indexes *index.Manager, kind backend.BatchKind, entries []backend.BatchEntry,
	req *backend.Request, res *backend.Result,
) error {
	x := begin(env, indexes, req, res)
	defer x.end()
	x.isBatch, x.kind, x.steps = true, kind, slices.Grow(x.steps, len(entries))
	var all composition
	for _, entry := range entries {
		if markers := len(entry.Statement.Signature().Variables); markers != len(entry.Values) {
			return cqlerr.Invalidf("There were %d markers(?) in CQL but %d bound variables", markers, len(entry.Values))
		}
		s, ok := entry.Statement.(*statement)
		if !ok {
			return cqlerr.Invalidf("Invalid statement in batch: only UPDATE, INSERT and DELETE statements are allowed.")
		}
		all.add(s.modification)
		x.add(s.modification, entry.Values)
	}
	if err := all.check(kind, using{}); err != nil {
		return err
	}
	return x.run()
}

// composition is what a batch is made of.
type composition struct {
	table       *schema.Table // of the last statement
	spansTables bool

	counters, nonCounters, conditions, timestamps bool
}

func (c *composition) add(m *modification) {
	t := m.table.Schema
	c.spansTables = c.spansTables || c.table != nil && c.table.StorageID != t.StorageID
	c.table = t
	c.counters = c.counters || t.IsCounter()
	c.nonCounters = c.nonCounters || !t.IsCounter()
	c.conditions = c.conditions || m.isConditional()
	c.timestamps = c.timestamps || m.using.timestamp != nil
}

func (c *composition) check(kind backend.BatchKind, u using) error {
	switch stamped := u.timestamp != nil; {
	case u.ttl != nil:
		return cqlerr.Invalidf("Global TTL on the BATCH statement is not supported.")
	case stamped && c.conditions:
		return cqlerr.Invalidf("Cannot provide custom timestamp for conditional BATCH")
	case stamped && kind == backend.CounterBatch:
		return cqlerr.Invalidf("Cannot provide custom timestamp for counter BATCH")
	case stamped && c.timestamps:
		return cqlerr.Invalidf("Timestamp must be set either on BATCH or individual statements")
	case stamped && c.counters:
		return cqlerr.Invalidf("Cannot provide custom timestamp for a BATCH containing counters")
	case kind == backend.CounterBatch && c.nonCounters:
		return cqlerr.Invalidf("Cannot include non-counter statement in a counter batch")
	case c.counters && c.nonCounters:
		return cqlerr.Invalidf("Counter and non-counter mutations cannot exist in the same batch")
	case kind == backend.LoggedBatch && c.counters:
		return cqlerr.Invalidf("Cannot include a counter statement in a logged batch")
	case c.conditions && c.spansTables:
		return cqlerr.Invalidf("Batch with conditions cannot span multiple tables")
	}
	return nil
}

// checkBatch gives Cassandra's warnings about a batch whose changes are settled. Any batch is one
// mutation here, so only --like-cassandra refuses a large one.
func (x *execution) checkBatch() error {
	if x.kind == backend.LoggedBatch {
		if plural, tables := x.tableNames(func(t *schema.Table) bool { return t.Options.GCGraceSeconds == 0 }); tables != "" {
			x.call.Warnf("Executing a LOGGED BATCH on table%s [%s], configured with a gc_grace_seconds of 0. The gc_grace_seconds "+
				"is used to TTL batchlog entries, so setting gc_grace_seconds too low on tables involved in an atomic batch might "+
				"cause batchlog entries to expire before being replayed.", plural, tables)
		}
	}
	partitions := x.countPartitions()
	large := partitions > 1 && x.size > batchWarnSize
	scattered := partitions > unloggedWarnPartitions && x.kind != backend.LoggedBatch
	if !large && !scattered {
		return nil
	}
	if large && x.size > batchFailSize && x.env.LikeCassandra != nil {
		return cqlerr.Invalidf("Batch too large")
	}
	plural, tables := x.tableNames(func(*schema.Table) bool { return true })
	if large {
		x.call.Warnf("Batch for [%s] is of size %d, exceeding specified threshold of %d by %d.",
			tables, x.size, batchWarnSize, x.size-batchWarnSize)
	}
	if scattered {
		x.call.Warnf("Unlogged batch covering %d partitions detected against table%s [%s]. You should use a logged batch for "+
			"atomicity, or asynchronous writes for performance.", partitions, plural, tables)
	}
	return nil
}

func (x *execution) countPartitions() int {
	n := min(len(x.changes), 1)
	for i := 1; i < len(x.changes); i++ {
		if !bytes.HasPrefix(x.changes[i].key, x.changes[i-1].key.Partition()) {
			n++
		}
	}
	return n
}

// tableNames lists the batch's tables that match, and gives the ending of the word "table" for them.
func (x *execution) tableNames(match func(*schema.Table) bool) (plural, list string) {
	var tables []*schema.Table
	var names []string
	for i := range x.steps {
		if t := x.steps[i].table.Schema; match(t) && !slices.Contains(tables, t) {
			tables, names = append(tables, t), append(names, t.String())
		}
	}
	if len(names) > 1 {
		plural = "s"
	}
	return plural, strings.Join(names, ", ")
}
