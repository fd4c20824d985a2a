// Package server owns client connections: it speaks the native protocol, keeps prepared
// statements, and hands statements to a back end.
//
// A connection's goroutine reads as many requests as have arrived, runs the quick ones in line,
// and writes their replies together when it has to read again. A slow statement gets a goroutine
// of its own. A reply that shows a write not yet on disk is parked until it is, and holds up
// nothing meanwhile.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/quota"
)

// ErrClosed is what Serve returns after Shutdown or Close.
var ErrClosed = errors.New("server closed")

// Options configures a Server. The zero value is usable.
type Options struct {
	// Logger hears of panics, internal errors and refused connections. Nil discards them.
	Logger *slog.Logger
	// MaxConnections is how many may be open; more are closed at once. Zero means 10,000.
	MaxConnections int
	// PreparedBytes bounds the cache of prepared statements. Zero means 32 MiB.
	PreparedBytes int
	// RequestBytes bounds the memory of the large and the slow requests of all connections together;
	// more are refused as Overloaded. Zero means 128 MiB.
	RequestBytes int
	// BufferBytes is shared evenly among the open connections, for reading ahead and for replies
	// not yet sent. One that has used its share waits, and so does its client. Zero means 64 MiB.
	BufferBytes int
	// ResultBytes bounds the large results that are being built or sent. As it fills, pages end early,
	// and then results that have no pages are refused. Zero means 64 MiB.
	ResultBytes int
}

// Server serves one back end on any number of listeners. It is safe for concurrent use.
type Server struct {
	backend        backend.Backend
	log            *slog.Logger
	maxConnections int
	prepared       preparedCache
	requests       budget
	results        *quota.Quota
	running        chan struct{} // one for each task that is executing
	buffers        bufferPool
	allowance      allowance
	calls          sync.Pool

	mu        sync.Mutex
	listeners map[net.Listener]struct{}
	conns     map[*conn]struct{}
	full      bool          // the last connection was refused
	closing   chan struct{} // closed when Shutdown or Close is called
	drained   chan struct{} // closed when the last connection has ended after that
}

// New returns a server for b, which stays the caller's to close.
func New(b backend.Backend, opts Options) *Server {
	return &Server{
		backend:        b,
		log:            cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		maxConnections: cmp.Or(opts.MaxConnections, 10_000),
		prepared:       preparedCache{limit: cmp.Or(opts.PreparedBytes, 32<<20)},
		requests:       budget{limit: int64(cmp.Or(opts.RequestBytes, 128<<20))},
		results:        quota.New(cmp.Or(opts.ResultBytes, 64<<20)),
		allowance:      allowance{total: int64(cmp.Or(opts.BufferBytes, 64<<20))},
		running:        make(chan struct{}, maxRunning),
		listeners:      map[net.Listener]struct{}{},
		conns:          map[*conn]struct{}{},
		closing:        make(chan struct{}),
		drained:        make(chan struct{}),
	}
}

// Serve accepts connections until l fails or the server stops, when it returns ErrClosed.
// It closes l.
func (s *Server) Serve(l net.Listener) error {
	defer s.removeListener(l)
	if !s.addListener(l) {
		return ErrClosed
	}
	var backoff time.Duration
	for {
		nc, err := l.Accept()
		if err == nil {
			backoff = 0
			s.admit(nc)
			continue
		}
		if s.isClosing() {
			return ErrClosed
		}
		// Running out of file descriptors is the usual temporary error.
		var temporary interface{ Temporary() bool }
		if !errors.As(err, &temporary) || !temporary.Temporary() {
			return fmt.Errorf("accept: %w", err)
		}
		backoff = min(max(2*backoff, 5*time.Millisecond), time.Second)
		s.log.Warn("cannot accept a connection", "error", err, "retry_in", backoff)
		select {
		case <-time.After(backoff):
		case <-s.closing:
		}
	}
}

// Shutdown stops accepting connections and reading requests, answers the requests already read,
// and closes each connection. If ctx ends first it returns ctx's error; call Close then.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stop((*conn).interrupt)
	select {
	case <-s.drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close drops every connection without answering. It waits for the statements that are running,
// so that the back end is unused when it returns. The error is always nil.
func (s *Server) Close() error {
	s.stop((*conn).abort)
	<-s.drained
	return nil
}

// Connections returns how many are open.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

func (s *Server) stop(end func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isClosing() {
		close(s.closing)
		if len(s.conns) == 0 {
			close(s.drained)
		}
	}
	for l := range s.listeners {
		_ = l.Close()
	}
	for c := range s.conns {
		end(c)
	}
}

func (s *Server) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

func (s *Server) addListener(l net.Listener) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[l] = struct{}{}
	return !s.isClosing()
}

func (s *Server) removeListener(l net.Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.listeners, l)
	_ = l.Close()
}

func (s *Server) admit(nc net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasFull := s.full
	s.full = len(s.conns) >= s.maxConnections
	if s.full && !wasFull {
		s.log.Warn("refusing connections: too many are open", "limit", s.maxConnections)
	}
	if s.full || s.isClosing() {
		_ = nc.Close()
		return
	}
	c := newConn(s, nc)
	s.conns[c] = struct{}{}
	s.allowance.connections.Add(1)
	go func() {
		defer s.removeConn(c)
		c.serve()
	}()
}

func (s *Server) removeConn(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	s.allowance.connections.Add(-1)
	if len(s.conns) == 0 && s.isClosing() {
		close(s.drained)
	}
}
