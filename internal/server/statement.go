package server

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
)

// This file takes QUERY, PREPARE, EXECUTE and BATCH through their two steps: plan and execute.

func (x *call) costlyToPlan() bool {
	size := len(x.req.Text)
	for _, e := range x.req.Batch {
		if !e.Prepared {
			size += len(e.Statement)
		}
	}
	return size > maxInlineText || len(x.req.Batch) > maxInlineBatch
}

func (x *call) quick() bool {
	switch x.header.Opcode {
	case wire.OpPrepare:
		return true
	case wire.OpBatch:
		return !slices.ContainsFunc(x.entries, func(e backend.BatchEntry) bool { return !e.Statement.Quick() })
	}
	return x.statement.Quick()
}

func (x *call) plan() (err error) {
	switch x.header.Opcode {
	case wire.OpExecute:
		return x.planExecute()
	case wire.OpBatch:
		return x.planBatch()
	}
	// A task may have been handed a plan, and then have waited long for its turn.
	if x.statement == nil || x.statement.Stale() {
		x.statement, err = x.planText(x.req.Text)
	}
	if err == nil {
		x.res.Warnings = append(x.res.Warnings, x.statement.Signature().Warnings...)
	}
	return err
}

func (x *call) requestKeyspace() string { return cmp.Or(x.req.Keyspace, x.keyspace) }

func (x *call) planText(text []byte) (backend.Statement, error) {
	return x.conn.server.backend.Prepare(x.requestKeyspace(), string(text))
}

func (x *call) planExecute() error {
	p := x.conn.server.prepared.get(x.req.ID)
	usable := p != nil && !p.statement.Stale()
	x.skip = x.req.SkipMetadata
	if x.skip && x.header.Version < wire.V5 {
		if !usable {
			x.conn.shown.distrust(x.req.ID)
		} else if p.signature.Result != nil {
			x.skip, usable = x.conn.shown.check(p)
		}
	}
	if !usable {
		return unprepared(x.req.ID)
	}
	x.prepared, x.statement = p, p.statement
	return nil
}

func (x *call) planBatch() error {
	x.entries = x.entries[:0]
	for _, e := range x.req.Batch {
		statement, err := x.planEntry(e)
		if err != nil {
			return err
		}
		if markers := len(statement.Signature().Variables); markers != len(e.Values) {
			return cqlerr.Invalidf("There were %d markers(?) in CQL but %d bound variables", markers, len(e.Values))
		}
		x.entries = append(x.entries, backend.BatchEntry{Statement: statement, Values: e.Values})
	}
	return nil
}

func (x *call) planEntry(e wire.BatchEntry) (backend.Statement, error) {
	if !e.Prepared {
		return x.planText(e.Statement)
	}
	if p := x.conn.server.prepared.get(e.Statement); p != nil && !p.statement.Stale() {
		return p.statement, nil
	}
	return nil, unprepared(e.Statement)
}

func (x *call) execute() error {
	var err error
	switch x.header.Opcode {
	case wire.OpPrepare:
		return x.prepare()
	case wire.OpBatch:
		err = x.conn.server.backend.Batch(x.req.BatchKind, x.entries, &x.req.Request, &x.res)
	default:
		if len(x.req.Names) > 0 {
			x.orderNamedValues()
		}
		err = x.conn.server.Execute(x.statement, &x.req.Request, &x.res)
	}
	if err != nil {
		return err
	}
	return x.applyResult()
}

// orderNamedValues gives each variable the first value with its name. As in Cassandra, one with no
// value is left out, which the back end refuses by the count, and a value with no variable is ignored.
func (x *call) orderNamedValues() {
	byName := make(map[string]backend.Value, len(x.req.Names))
	for i, name := range slices.Backward(x.req.Names) {
		byName[string(name)] = x.req.Values[i]
	}
	x.req.Values = x.req.Values[:0]
	for _, variable := range x.statement.Signature().Variables {
		if value, ok := byName[variable.Name]; ok {
			x.req.Values = append(x.req.Values, value)
		}
	}
}

// applyResult does what a result asks of the connection.
func (x *call) applyResult() error {
	switch x.res.Kind {
	case backend.Rows:
		// The margin is for the metadata and warnings.
		if len(x.res.Rows) > wire.MaxBodySize-maxFrameSize {
			return cqlerr.Invalidf("The result has %d bytes, too many for one message: ask for smaller pages", len(x.res.Rows))
		}
	case backend.SetKeyspace:
		keyspace := x.res.Keyspace
		x.conn.keyspace.Store(&keyspace)
	}
	return nil
}

func (x *call) prepare() error {
	s := x.conn.server
	markers := len(x.statement.Signature().Variables)
	if markers > math.MaxUint16 {
		return cqlerr.Invalidf("Too many markers(?). %d markers exceed the allowed maximum of %d", markers, math.MaxUint16)
	}
	// A driver fails a request if preparing it again gives another id, as it would after a USE.
	// So the keyspace is no part of the id of a statement that names its own. Markers or known
	// columns rule out those, such as DESCRIBE TABLES, that are valid with no keyspace but mean something else.
	keyspace, text := x.requestKeyspace(), string(x.req.Text)
	if keyspace != "" && (markers > 0 || x.statement.Signature().Result != nil) {
		if qualified, err := s.backend.Prepare("", text); err == nil {
			keyspace, x.statement = "", qualified
		}
	}
	x.prepared = newPrepared(keyspace, text, x.statement)
	if err := s.prepared.put(x.prepared, text); err != nil {
		return err
	}
	if x.header.Version < wire.V5 && x.prepared.signature.Result != nil {
		x.conn.shown.record(x.prepared)
	}
	return nil
}
