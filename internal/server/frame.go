package server

import (
	"cmp"
	"errors"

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
	refusal := c.check(h)
	if refusal == nil && h.Length > maxInlineBody {
		if refusal, err = c.admitLarge(h); err != nil {
			return err
		}
	}
	if refusal != nil {
		c.call(h).fail(refusal)
		err = c.in.Skip(h)
	} else {
		err = c.handleBody(h)
	}
	c.releaseReserved()
	return err
}

func (c *conn) handleBody(h wire.Header) error {
	body, err := c.in.Body(h)
	if err != nil {
		return err
	}
	x := c.call(h)
	var refusal error
	if c.framing.Compressed(h) {
		body, refusal = c.expand(x, body)
	}
	if refusal == nil {
		refusal = c.dispatch(x, body)
	}
	if refusal != nil {
		x.fail(refusal)
	}
	return nil
}

func (c *conn) releaseReserved() {
	c.server.requests.release(c.reserved)
	c.reserved = 0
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

func checkSize(bodySize int64) error {
	if size := bodySize + wire.HeaderSize; size > maxFrameSize {
		return cqlerr.Invalidf("Request is too big: length %d exceeds maximum allowed length %d.", size, maxFrameSize)
	}
	return nil
}

// admitLarge reserves memory for a large body as it arrives, so that a mere header claims none.
func (c *conn) admitLarge(h wire.Header) (refusal, err error) {
	refusal = checkSize(int64(h.Length))
	for size := maxInlineBody; size < int(h.Length) && refusal == nil; size *= 2 {
		if err := c.in.Await(size); err != nil {
			return nil, err
		}
		refusal = c.server.requests.raise(&c.reserved, int64(min(2*size, int(h.Length))))
	}
	return refusal, nil
}

func (c *conn) expand(x *call, body []byte) ([]byte, error) {
	size, err := c.framing.Compression.ExpandedSize(body)
	if err == nil {
		err = checkSize(size)
	}
	if err == nil && size > maxInlineBody {
		err = c.server.requests.raise(&c.reserved, size)
	}
	if err == nil {
		x.body, err = c.framing.Compression.Expand(x.body, body)
	}
	return x.body, err
}

// dispatch handles a message. An error is the answer to it.
func (c *conn) dispatch(x *call, body []byte) error {
	switch x.header.Opcode {
	case wire.OpExecute, wire.OpQuery, wire.OpPrepare, wire.OpBatch:
		if len(body) <= maxInlineBody && x.run(body, true) {
			return nil
		}
		return c.startTask(x, body)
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
