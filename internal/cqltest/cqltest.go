// Package cqltest starts an Ebb for tests to talk to. Its sub-packages run case scripts (script),
// invent statements (gen), and compare Ebb's answers to them with Cassandra's (diff).
package cqltest

import (
	"errors"
	"net"

	"github.com/ebbdb/ebb"
)

// Start serves an empty database in memory on a free loopback port.
func Start(testClock, likeCassandra bool) (address string, stop func() error, err error) {
	opts := &ebb.Options{Memory: 256 << 20, TestClock: testClock}
	if likeCassandra {
		opts.LikeCassandra = ebb.CassandraLimits()
	}
	db, err := ebb.OpenInMemory(opts)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, errors.Join(err, db.Close())
	}
	served := make(chan error, 1)
	go func() { served <- db.Serve(listener) }()
	return listener.Addr().String(), func() error { return errors.Join(db.Close(), <-served) }, nil
}
