// Package ebbtest runs a database inside a Go test, with a clock that the test moves.
//
//	server := ebbtest.Start(t, ebbtest.Keyspace("app"))
//	cluster := gocql.NewCluster(server.Addr())
//	// ... write a row with a TTL of 30 minutes ...
//	server.Advance(31 * time.Minute)
//	// ... and it is gone.
//
// Each server has a port, data and a clock of its own, so tests may run in parallel.
package ebbtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb"
)

// memory is a budget, used only as needed, that admits the largest request that Cassandra does.
const memory = 256 << 20

// TB is the part of [testing.TB] that a Server uses, which other test frameworks have too.
type TB interface {
	Cleanup(func())
	Fatalf(format string, args ...any)
	Helper()
}

// Server is a database that lasts as long as a test. Its methods fail the test rather than return
// errors, so call those that can fail from the test's own goroutine.
type Server struct {
	t      TB
	db     *ebb.DB
	addr   string
	config config
}

// Start serves an empty database, in memory, on a free loopback port. Its clock stands still at the
// present until Advance. It stops, and leaves no goroutine, when the test ends.
func Start(t TB, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, config: config{options: ebb.Options{Memory: memory, TestClock: true}}}
	for _, option := range options {
		option(&s.config)
	}
	if !s.config.options.TestClock && !s.config.start.IsZero() {
		t.Fatalf("ebbtest: a RealClock cannot StartAt another time")
	}
	s.serve()
	if keyspace := s.config.options.Keyspace; keyspace != "" {
		s.Exec(`CREATE KEYSPACE "` + keyspace + `" WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`)
	}
	for _, statement := range s.config.schema {
		s.Exec(statement)
	}
	return s
}

func (s *Server) serve() {
	s.t.Helper()
	db, err := open(s.config.options, s.config.start)
	if err != nil {
		s.t.Fatalf("ebbtest: %v", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatalf("ebbtest: %v", errors.Join(err, db.Close()))
	}
	s.db, s.addr = db, listener.Addr().String()
	served := make(chan error, 1)
	go func() { served <- db.Serve(listener) }()
	s.t.Cleanup(func() {
		if err := errors.Join(db.Close(), <-served); err != nil {
			s.t.Fatalf("ebbtest: %v", err)
		}
	})
}

// open starts the test clock at start, unless that is zero. A test clock begins at what the wall
// clock says during Open. Afterwards that must be true again, to recognize drivers' timestamps.
func open(options ebb.Options, start time.Time) (*ebb.DB, error) {
	var opened atomic.Bool
	defer opened.Store(true)
	options.Now = func() time.Time {
		if start.IsZero() || opened.Load() {
			return time.Now()
		}
		return start
	}
	return ebb.OpenInMemory(&options)
}

// Addr returns the host and port to give a driver, as in "127.0.0.1:49152".
func (s *Server) Addr() string { return s.addr }

// DB returns the database itself, to query without a driver.
func (s *Server) DB() *ebb.DB { return s.db }

// Now returns the server's time. Give this method to code under test that takes a clock.
func (s *Server) Now() time.Time { return s.db.Now() }

// Advance moves the clock forward. Every request after it sees the new time.
func (s *Server) Advance(d time.Duration) {
	s.t.Helper()
	if !s.config.options.TestClock {
		s.t.Fatalf("ebbtest: Advance cannot move a RealClock")
	}
	s.Exec(fmt.Sprintf("ADVANCE CLOCK BY %dus", d.Microseconds()))
}

// Exec runs a statement that must succeed, with a value for each marker.
func (s *Server) Exec(cql string, values ...any) {
	s.t.Helper()
	// The test's own context ends before its cleanups, which may call Exec.
	if _, err := s.db.Exec(context.Background(), cql, values...); err != nil {
		s.t.Fatalf("ebbtest: %s: %v", cql, err)
	}
}
