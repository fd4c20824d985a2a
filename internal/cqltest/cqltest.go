// Package cqltest starts an Ebb for tests to talk to. Its sub-packages run case scripts (script),
// invent statements (gen), and compare Ebb's answers to them with Cassandra's (diff).
package cqltest

import (
	"errors"
	"net"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/query/plan"
)

// Start serves an empty database in memory on a free loopback port.
func Start(testClock, likeCassandra bool) (address string, stop func() error, err error) {
	config := node.Config{Dir: "data", FS: vfs.NewMem(), Memory: 64 << 20, TestClock: testClock}
	if likeCassandra {
		config.LikeCassandra = &plan.Limits{TombstoneWarnThreshold: 1000, TombstoneFailureThreshold: 100000, MaxExpiry: plan.MaxExpiry2038}
	}
	n, err := node.Open(config)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, errors.Join(err, n.Close())
	}
	served := make(chan error, 1)
	go func() { served <- n.Serve(listener) }()
	return listener.Addr().String(), func() error { return errors.Join(n.Close(), <-served) }, nil
}

// Serve is Start for the length of a test.
func Serve(t testing.TB, testClock, likeCassandra bool) (address string) {
	t.Helper()
	address, stop, err := Start(testClock, likeCassandra)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
	return address
}
