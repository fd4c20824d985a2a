package toolstest

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/tools/client"
)

// Flaky is a client whose connections can lose the reply to a request that the server has carried out.
type Flaky struct {
	*client.Client
	// Lost counts the replies that were lost.
	Lost atomic.Int32

	mark []byte
	most int32
}

// Flaky returns another client of the server. The first few times that it sends a request that holds
// mark, its connection breaks as the reply arrives.
func (s *Server) Flaky(mark string, times int32) *Flaky {
	s.t.Helper()
	f := &Flaky{mark: []byte(mark), most: times}
	f.Client = Connect(s.t, client.Config{Host: s.Host, Dialer: f}).Client
	return f
}

// DialContext implements gocql.Dialer.
func (f *Flaky) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &flakyConn{Conn: conn, flaky: f}, nil
}

type flakyConn struct {
	net.Conn
	flaky  *Flaky
	doomed atomic.Bool
}

func (c *flakyConn) Write(p []byte) (int, error) {
	if f := c.flaky; bytes.Contains(p, f.mark) && f.Lost.Load() < f.most {
		f.Lost.Add(1)
		c.doomed.Store(true)
	}
	return c.Conn.Write(p)
}

func (c *flakyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.doomed.Load() {
		return 0, io.EOF
	}
	return n, err
}
