package server

import (
	"cmp"
	"errors"
	"runtime"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
)

// errHangUp ends a connection that has been told why.
var errHangUp = errors.New("client broke the protocol")

// handleFrame reads one frame and answers it, or starts a task that will. Any error but errIdle
// ends the connection.
func (c *conn) handleFrame() error {
	c.inBody = false
	h, err := c.in.Header()
	if err != nil {
		return err
	}
	c.inBody, c.bodyTicks = true, 0
	if c.refuseFatally(h) {
		return errHangUp
	}
	var reserved int64
	if err = c.check(h); err == nil {
		err = c.reserveLarge(int64(h.Length), &reserved)
	}
	if err != nil {
		c.call(h).fail(err)
		return c.in.Skip(h)
	}
	defer func() {
		if reserved > 0 {
			c.server.requests.release(reserved)
		}
	}()

	body, err := c.in.Body(h)
	if err != nil {
		return err
	}
	x := c.call(h)
	if c.framing.Compressed(h) {
		body, err = c.expand(x, body, &reserved)
	}
	if err == nil {
		err = c.dispatch(x, body, &reserved)
	}
	if err != nil {
		c.call(h).fail(err)
	}
	return nil
}

func (c *conn) started() bool { return c.framing.Version != 0 }

// refuseFatally answers a header after which there is no telling where the next frame starts, or
// no reason to read it, and reports whether h was one.
func (c *conn) refuseFatally(h wire.Header) bool {
	if err := h.Version.Check(); err != nil {
		x := c.call(h)
		if c.started() {
			x.fail(err)
		} else {
			x.ready = wire.AppendVersionError(x.ready, h, wire.V5, c.server.clientError(err))
		}
		return true
	}
	switch {
	case h.Length > wire.MaxBodySize:
		c.call(h).fail(cqlerr.Protocolf("Invalid value for envelope header body length field: %d", int32(h.Length)))
	case !c.started() && h.Opcode != wire.OpStartup && h.Opcode != wire.OpOptions:
		c.call(h).fail(cmp.Or(h.CheckRequest(), cqlerr.Protocolf("Unexpected message %v, expecting STARTUP or OPTIONS", h.Opcode)))
	default:
		return false
	}
	return true
}

// check refuses a frame that can be skipped.
func (c *conn) check(h wire.Header) error {
	if c.started() && h.Version != c.framing.Version {
		return cqlerr.Protocolf("Invalid message version. Got %v but previous messages on this connection had version %v",
			h.Version, c.framing.Version)
	}
	return h.CheckRequest()
}

// reportCorruption tells the client of a bad segment. There is no stream to blame.
func (c *conn) reportCorruption(err error) {
	if corrupt, ok := errors.AsType[*cqlerr.Error](err); ok {
		c.call(wire.Header{Stream: wire.EventStream}).fail(corrupt)
	}
}

// reserveLarge admits a body of the given size. If it is large, reserved rises to cover it.
func (c *conn) reserveLarge(size int64, reserved *int64) error {
	switch {
	case size <= maxInlineBody:
		return nil
	case size+wire.HeaderSize > maxFrameSize:
		return cqlerr.Invalidf("Request is too big: length %d exceeds maximum allowed length %d.", size+wire.HeaderSize, maxFrameSize)
	}
	return c.reserve(size, reserved)
}

// reserve raises what a request holds of the server's budget to at least size.
func (c *conn) reserve(size int64, reserved *int64) error {
	if size <= *reserved {
		return nil
	}
	err := c.server.requests.reserve(size - *reserved)
	if err == nil {
		*reserved = size
	}
	return err
}

func (c *conn) expand(x *call, body []byte, reserved *int64) ([]byte, error) {
	size, err := c.framing.Compression.ExpandedSize(body)
	if err == nil {
		err = c.reserveLarge(size, reserved)
	}
	if err == nil {
		x.body, err = c.framing.Compression.Expand(x.body, body)
	}
	return x.body, err
}

// dispatch handles a message. An error is the answer to it.
func (c *conn) dispatch(x *call, body []byte, reserved *int64) error {
	switch x.header.Opcode {
	case wire.OpExecute, wire.OpQuery, wire.OpPrepare, wire.OpBatch:
		if len(body) <= maxInlineBody && x.run(body, true) {
			return nil
		}
		return c.startTask(x, body, reserved)
	case wire.OpOptions:
		x.ready = x.reply().AppendSupported(x.ready)
		return nil
	case wire.OpStartup:
		return c.startup(x, body)
	case wire.OpRegister:
		return c.register(x, body)
	default:
		return cqlerr.Protocolf("Unexpected message %v, this server does not ask for authentication", x.header.Opcode)
	}
}

func (c *conn) startup(x *call, body []byte) error {
	if c.started() {
		return cqlerr.Protocolf("Unexpected message STARTUP, the connection is already initialized")
	}
	framing, err := wire.DecodeStartup(x.header, body)
	if err != nil {
		return err
	}
	x.ready = x.reply().AppendReady(x.ready)
	c.flush() // READY is the last frame sent plain.
	c.framing, c.out.framing = framing, framing
	c.client.ProtocolVersion = int(framing.Version)
	if framing.Version >= wire.V5 {
		c.in.UseSegments(framing.Compression)
	}
	return nil
}

func (c *conn) register(x *call, body []byte) error {
	schemaChanges, err := wire.DecodeRegister(x.header, body)
	if err != nil {
		return err
	}
	if schemaChanges {
		c.schemaEvents.Store(true)
	}
	x.ready = x.reply().AppendReady(x.ready)
	return nil
}

// announce tells the registered connections of a schema change. It waits for none of them.
func (s *Server) announce(change backend.SchemaChange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		if c.schemaEvents.Load() {
			c.out.post(wire.AppendSchemaEvent(nil, c.framing.Version, change))
		}
	}
}

// startTask moves the request that x declined to a goroutine, which takes over its reservation.
func (c *conn) startTask(x *call, body []byte, reserved *int64) error {
	if err := c.reserve(int64(len(body))+taskOverhead, reserved); err != nil {
		return err
	}
	task := c.server.newCall(c)
	task.begin(x.header, x.keyspace)
	task.body = append(task.body[:0], body...)
	task.statement = x.statement
	task.reserved, *reserved = *reserved, 0
	select {
	case c.slots <- struct{}{}:
	default:
		c.flush()
		c.slots <- struct{}{}
	}
	c.tasks.Add(1)
	go c.runTask(task)
	return nil
}

func (c *conn) runTask(x *call) {
	defer c.tasks.Done()
	s := c.server

	// No reply is built while the client is behind with reading, or has gone.
	c.running <- struct{}{}
	if c.out.awaitRoom() {
		s.running <- struct{}{}
		x.run(x.body, false)
		<-s.running
	}
	s.requests.release(x.reserved)
	c.parked.add(x.parked, x.position)
	mustWrite := c.out.enqueue(x.ready)
	s.recycle(x)
	<-c.running
	<-c.slots

	if mustWrite {
		if len(c.slots) > 0 {
			runtime.Gosched() // Let the tasks that can run add their replies to this write.
		}
		c.out.write()
	}
}
