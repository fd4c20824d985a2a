// Package client is a small client of the native protocol, for tests and tools that must see
// exactly what a server says: raw values, types, warnings, and the codes and texts of errors.
// It has one connection and one request in flight, and it never retries or prepares unasked.
package client

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/wire"
)

// Options configures a connection. The zero value is v5 without compression.
type Options struct {
	Version     wire.Version
	Compression wire.Compression
	// Timeout bounds each request. Zero means a minute.
	Timeout time.Duration
}

// Conn is a connection. It is not safe for concurrent use.
type Conn struct {
	nc      net.Conn
	in      *wire.Reader
	framing wire.Framing
	version wire.Version
	timeout time.Duration
	events  []backend.SchemaChange
}

// Dial connects to a TCP address and sends STARTUP.
func Dial(address string, opts Options) (*Conn, error) {
	nc, err := net.DialTimeout("tcp", address, 10*time.Second)
	if err != nil {
		return nil, err
	}
	return New(nc, opts)
}

// New sends STARTUP on nc, which it closes if that fails.
func New(nc net.Conn, opts Options) (*Conn, error) {
	c := &Conn{
		nc:      nc,
		in:      wire.NewReader(nc),
		version: cmp.Or(opts.Version, wire.V5),
		timeout: cmp.Or(opts.Timeout, time.Minute),
	}
	framing := wire.Framing{Version: c.version, Compression: opts.Compression}
	err := c.Send(wire.AppendStartup(nil, 0, framing))
	if err == nil {
		c.framing = framing // Before v5, READY itself may be compressed.
		err = c.expectReady()
	}
	if err != nil {
		_ = nc.Close()
		return nil, fmt.Errorf("start a connection to %v: %w", nc.RemoteAddr(), err)
	}
	if c.version >= wire.V5 {
		c.in.UseSegments(opts.Compression)
	}
	return c, nil
}

// Close closes the connection.
func (c *Conn) Close() error { return c.nc.Close() }

// Version returns the version of the protocol in use.
func (c *Conn) Version() wire.Version { return c.version }

// Register asks for schema changes, which NextEvent returns.
func (c *Conn) Register() error {
	if err := c.Send(wire.AppendRegister(nil, c.version, 0)); err != nil {
		return err
	}
	return c.expectReady()
}

// NextEvent waits for a schema change. No request may be in flight.
func (c *Conn) NextEvent() (backend.SchemaChange, error) {
	if len(c.events) == 0 {
		r, err := c.readFrame()
		if err != nil {
			return backend.SchemaChange{}, err
		}
		if r.Header.Opcode != wire.OpEvent {
			return backend.SchemaChange{}, fmt.Errorf("got %v, want EVENT", r.Header.Opcode)
		}
		return r.Change, nil
	}
	event := c.events[0]
	c.events = c.events[1:]
	return event, nil
}

// Send writes whole frames, compressed and in segments as agreed. With Receive it lets a caller
// pipeline requests, or send what the other methods would not.
func (c *Conn) Send(frames []byte) error {
	if err := c.nc.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return err
	}
	_, err := c.nc.Write(c.framing.Append(nil, frames))
	return err
}

// Receive returns the next reply on any stream. An ERROR is in its Err, and is no error here.
func (c *Conn) Receive() (*wire.Response, error) {
	for {
		r, err := c.readFrame()
		if err != nil || r.Header.Opcode != wire.OpEvent {
			return r, err
		}
		c.events = append(c.events, r.Change)
	}
}

func (c *Conn) expectReady() error {
	r, err := c.Receive()
	switch {
	case err != nil:
		return err
	case r.Err != nil:
		return r.Err
	case r.Header.Opcode != wire.OpReady:
		return fmt.Errorf("got %v, want READY", r.Header.Opcode)
	}
	return nil
}

func (c *Conn) readFrame() (*wire.Response, error) {
	if err := c.nc.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return nil, err
	}
	h, err := c.in.Header()
	if err != nil {
		return nil, err
	}
	if !h.Response || h.Length > wire.MaxBodySize {
		return nil, errors.New("the server does not speak Cassandra's native protocol")
	}
	body, err := c.readBody(h)
	if err != nil {
		return nil, err
	}
	r := new(wire.Response)
	if err := r.Decode(h, body); err != nil {
		// Not wrapped: a cqlerr error would pass for the server's own.
		return nil, fmt.Errorf("malformed %v: %s", h.Opcode, err.Error())
	}
	return r, nil
}

// readBody returns bytes that the caller may keep.
func (c *Conn) readBody(h wire.Header) ([]byte, error) {
	body, err := c.in.Body(h)
	if err != nil || !c.framing.Compressed(h) {
		return bytes.Clone(body), err
	}
	if size, _ := c.framing.Compression.ExpandedSize(body); size > wire.MaxBodySize {
		return nil, fmt.Errorf("a compressed reply claims %d bytes", size)
	}
	return c.framing.Compression.Expand(nil, body)
}
