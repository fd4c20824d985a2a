package load

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// silenceTimeout is how long a server may leave every request unanswered.
const silenceTimeout = time.Minute

// The errors that only a cluster gives, when it is too slow.
const (
	writeTimeout    cqlerr.Code = 0x1100
	casWriteUnknown cqlerr.Code = 0x1700
)

type conn struct {
	run       *run
	nc        net.Conn
	generator Generator
	req       wire.Request
	reply     wire.Response

	out      []byte          // requests not yet written
	now      time.Duration   // when the last read returned, since the start of the run
	sentAt   []time.Duration // by stream
	inFlight int
	result   Result
}

// dial connects and prepares. The connection lasts as long as ctx.
func (r *run) dial(ctx context.Context, address string) (*conn, error) {
	nc, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = nc.Close() })
	setup, err := client.New(nc, client.Options{Version: wire.V4})
	if err != nil {
		return nil, err
	}
	prepared, err := setup.Prepare(r.load.Statement)
	if err != nil {
		return nil, err
	}
	return &conn{
		run:       r,
		nc:        nc,
		generator: r.load.NewGenerator(),
		sentAt:    make([]time.Duration, r.load.Depth),
		req: wire.Request{
			ID:           prepared.ID,
			SkipMetadata: true,
			Request:      backend.Request{Consistency: backend.One, Values: make([]backend.Value, len(prepared.Variables))},
		},
	}, nil
}

func (c *conn) drive() error {
	c.now = time.Since(c.run.start)
	for stream := range c.sentAt {
		c.send(int16(stream))
	}
	for in := wire.NewReader(c); c.inFlight > 0; {
		h, err := in.Header()
		if err != nil {
			return err
		}
		if h.Stream < 0 || int(h.Stream) >= len(c.sentAt) || h.Length > wire.MaxBodySize {
			return fmt.Errorf("unexpected frame %+v", h)
		}
		body, err := in.Body(h)
		if err != nil {
			return err
		}
		if err := c.receive(h, body); err != nil {
			return err
		}
		c.send(h.Stream)
	}
	return nil
}

func (c *conn) send(stream int16) {
	if n, ok := c.run.claim(c.now); ok {
		c.generator.Next(n, &c.req)
		c.out = c.req.Append(c.out, wire.Header{Version: wire.V4, Stream: stream, Opcode: wire.OpExecute})
		c.sentAt[stream] = c.now
		c.inFlight++
	}
}

func (c *conn) receive(h wire.Header, body []byte) error {
	c.inFlight--
	c.result.Latency.Add(c.now - c.sentAt[h.Stream])
	if err := c.reply.Decode(h, body); err != nil {
		return err
	}
	if e := c.reply.Err; e != nil {
		switch e.Code {
		case cqlerr.Overloaded, wire.ReadTimeout, writeTimeout, casWriteUnknown:
			c.result.Failed++
			return nil
		}
		return e
	}
	c.result.Requests++
	c.result.Rows += int64(c.reply.RowCount)
	return c.generator.Check(&c.reply)
}

// Read is called when the replies at hand are used up, which is the time to send.
func (c *conn) Read(p []byte) (int, error) {
	if err := c.nc.SetDeadline(c.run.start.Add(c.now + silenceTimeout)); err != nil {
		return 0, err
	}
	if len(c.out) > 0 {
		if _, err := c.nc.Write(c.out); err != nil {
			return 0, err
		}
		c.out = c.out[:0]
	}
	n, err := c.nc.Read(p)
	c.now = time.Since(c.run.start)
	return n, err
}
