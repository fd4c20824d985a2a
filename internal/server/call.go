package server

import (
	"cmp"
	"errors"
	"runtime/debug"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
)

// call is the pooled scratch space of a request, and the replies made with it. A task uses one
// for its request; a connection's goroutine uses one for all that it handles between two flushes.
type call struct {
	conn *conn

	// The current request.
	header    wire.Header
	keyspace  string // the connection's, when the request arrived
	body      []byte // if it had to be copied or decompressed
	reserved  int64  // of the server's budget, by a task
	req       wire.Request
	statement backend.Statement // what QUERY or EXECUTE runs, or PREPARE has planned
	prepared  *prepared
	skip      bool                 // rows with prepared's columns need not describe them
	entries   []backend.BatchEntry // BATCH
	res       backend.Result

	// The replies.
	ready    []byte
	parked   []byte
	position backend.Position // what parked waits for
}

func (s *Server) newCall(c *conn) *call {
	x, ok := s.calls.Get().(*call)
	if !ok {
		x = new(call)
		x.res.Memory.Quota = s.results
	}
	x.conn, x.req.Client = c, &c.client
	return x
}

func (s *Server) recycle(x *call) {
	x.res.Memory.Set(0)
	if max(cap(x.body), cap(x.res.Rows), cap(x.ready), cap(x.parked)) > maxPooled {
		return
	}
	x.conn, x.statement, x.prepared = nil, nil, nil
	x.ready, x.parked, x.position = x.ready[:0], x.parked[:0], 0
	s.calls.Put(x)
}

func (x *call) begin(h wire.Header, keyspace string) {
	x.header, x.keyspace = h, keyspace
	x.statement, x.prepared, x.skip = nil, nil, false
	x.res.Reset()
}

func (x *call) buffered() int { return len(x.ready) + len(x.parked) }

// run answers a QUERY, PREPARE, EXECUTE or BATCH. In line, it declines one that could hold up the
// connection: it reports false, having done nothing but perhaps plan x.statement.
func (x *call) run(body []byte, inline bool) (answered bool) {
	defer func() {
		if cause := recover(); cause != nil {
			x.res.Reset()
			x.fail(x.conn.server.panicError(cause))
			answered = true
		}
	}()
	err := x.req.Decode(x.header, body)
	if err == nil {
		if inline && x.costlyToPlan() {
			return false
		}
		err = x.plan()
	}
	if err == nil {
		if inline && !x.quick() {
			return false
		}
		err = x.execute()
	}
	if err != nil {
		x.fail(err)
	} else {
		x.succeed()
	}
	return true
}

func (x *call) reply() wire.Reply {
	if x.header.Flags&wire.FlagTracing != 0 {
		x.res.Warnings = append(x.res.Warnings, "Tracing is not supported: no trace was recorded")
	}
	return wire.Reply{
		Version:  cmp.Or(x.conn.framing.Version, x.header.Version),
		Stream:   x.header.Stream,
		Warnings: x.res.Warnings,
	}
}

// destination returns the buffer that the reply goes to.
func (x *call) destination() *[]byte {
	if p := x.res.Position; !x.conn.server.IsDurable(p) {
		x.position = max(x.position, p)
		return &x.parked
	}
	return &x.ready
}

func (x *call) succeed() {
	dst := x.destination()
	if x.header.Opcode == wire.OpPrepare {
		*dst = x.reply().AppendPrepared(*dst, x.prepared.id, x.prepared.signature, x.prepared.metadata)
	} else {
		*dst = x.reply().AppendResult(*dst, &x.res, x.describe())
	}
}

// describe decides what the reply says of its columns.
func (x *call) describe() wire.Describe {
	p := x.prepared
	switch {
	case x.header.Opcode == wire.OpQuery:
		return wire.Describe{Skip: x.req.SkipMetadata}
	case p == nil || x.res.Columns == nil || x.res.Columns != p.signature.Result:
		return wire.Describe{}
	case x.header.Version >= wire.V5 && string(x.req.ResultMetadataID) != string(p.metadata.ID[:]):
		return wire.Describe{Metadata: p.metadata, Changed: true}
	}
	return wire.Describe{Metadata: p.metadata, Skip: x.skip}
}

func (x *call) fail(err error) {
	e := x.conn.server.clientError(err)
	if e.Code == cqlerr.Unprepared && e.StatementID == nil {
		e = unprepared(x.req.ID)
	}
	dst := x.destination()
	*dst = x.reply().AppendError(*dst, e, wire.Replica{Consistency: x.req.Consistency, Address: x.conn.client.Local.Addr()})
}

// clientError gives err a code. One that has none is a fault of ours or of the disk, and is logged.
func (s *Server) clientError(err error) *cqlerr.Error {
	if e, ok := errors.AsType[*cqlerr.Error](err); ok {
		return e
	}
	s.log.Error("request failed", "error", err)
	return &cqlerr.Error{Code: cqlerr.Server, Message: err.Error()}
}

// panicError logs a recovered panic, and returns what the client is told.
func (s *Server) panicError(cause any) error {
	s.log.Error("panic in a request", "cause", cause, "stack", string(debug.Stack()))
	return cqlerr.New(cqlerr.Server, "Internal error: %v", cause)
}
