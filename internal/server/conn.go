package server

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/wire"
)

var (
	errIdle    = errors.New("connection is idle")
	errStalled = errors.New("client stopped in the middle of a frame")
)

// conn is one client's connection.
type conn struct {
	server *Server
	nc     net.Conn
	out    outbox
	parked parking

	// Set by STARTUP, before which there is no other goroutine.
	client  backend.Client
	framing wire.Framing

	keyspace     atomic.Pointer[string] // never nil
	schemaEvents atomic.Bool
	shown        shownColumns

	tasks   sync.WaitGroup
	slots   chan struct{} // one for each task
	running chan struct{} // one for each task that is executing

	// The rest belongs to the connection's own goroutine.
	in        *wire.Reader
	inline    *call // holds the replies since the last flush; nil if there are none
	reserved  int64 // of the server's budget, for the frame being read
	ticking   bool  // the read deadline is set
	heard     bool  // bytes have arrived in this tick
	inBody    bool
	bodyTicks time.Duration
}

func newConn(s *Server, nc net.Conn) *conn {
	c := &conn{
		server:  s,
		nc:      nc,
		client:  backend.Client{Remote: addrPort(nc.RemoteAddr()), Local: addrPort(nc.LocalAddr())},
		slots:   make(chan struct{}, maxTasks),
		running: make(chan struct{}, maxRunningPerConn),
	}
	c.in = wire.NewReader(c)
	c.out.init(nc, s)
	c.parked.init(s, &c.out)
	c.keyspace.Store(new(string))
	return c
}

func addrPort(addr net.Addr) netip.AddrPort {
	tcp, ok := addr.(*net.TCPAddr)
	if !ok {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}

// serve handles frames until the client leaves, breaks the protocol beyond repair, or the server stops.
func (c *conn) serve() {
	defer c.finish()
	defer func() {
		if cause := recover(); cause != nil {
			c.server.log.Error("panic on a connection", "client", c.client.Remote, "cause", cause, "stack", string(debug.Stack()))
			c.inline = nil
		}
	}()
	for {
		switch err := c.handleFrame(); {
		case err == nil:
			if c.inline != nil && c.inline.buffered() >= min(flushSize, c.server.allowance.bytes()) {
				c.flush()
			}
		case errors.Is(err, errIdle):
			c.in.Release()
		default:
			c.reportCorruption(err)
			return
		}
	}
}

// finish answers every request that was read, and closes.
func (c *conn) finish() {
	c.releaseReserved()
	c.flush()
	c.tasks.Wait()
	c.parked.wait()
	c.out.close()

	// Closing with input unread resets the connection, which can destroy the last replies.
	if half, ok := c.nc.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = c.nc.SetReadDeadline(time.Now().Add(lingerTimeout))
		_, _ = io.Copy(io.Discard, c.nc)
	}
	_ = c.nc.Close()
}

// interrupt wakes the connection's goroutine from a read, to see that the server is closing.
func (c *conn) interrupt() { _ = c.nc.SetReadDeadline(time.Unix(1, 0)) }

func (c *conn) abort() { c.out.fail() }

// call returns the scratch space for a request handled in line.
func (c *conn) call(h wire.Header) *call {
	if c.inline == nil {
		c.inline = c.server.newCall(c)
	}
	c.inline.begin(h, *c.keyspace.Load())
	return c.inline
}

// flush sends the replies made in line, or parks them.
func (c *conn) flush() {
	x := c.inline
	if x == nil {
		return
	}
	c.inline = nil
	c.parked.add(x.parked, x.position)
	c.out.send(x.ready)
	c.server.recycle(x)
}

// Read is the source of c.in, which calls it only when no whole frame is left: the time to flush.
//
// The read deadline is a clock that ticks once a second, rather than a timeout renewed for each
// read. It stops after a tick of silence, with errIdle.
func (c *conn) Read(p []byte) (int, error) {
	c.flush()
	c.in.LimitReadAhead(c.server.allowance.bytes())
	// The test must follow each change of the deadline, which may have undone an interrupt.
	for !c.server.isClosing() {
		n, err := c.nc.Read(p)
		if n > 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			if c.heard = true; !c.ticking {
				c.startTick()
			}
			return n, err
		}
		switch {
		case c.inBody:
			if c.bodyTicks++; c.bodyTicks*tick >= stallTimeout {
				return 0, errStalled
			}
		case !c.heard:
			c.ticking = false
			_ = c.nc.SetReadDeadline(time.Time{})
			return 0, errIdle
		}
		c.heard = false
		c.startTick()
	}
	return 0, ErrClosed
}

func (c *conn) startTick() {
	c.ticking = true
	_ = c.nc.SetReadDeadline(time.Now().Add(tick))
}
