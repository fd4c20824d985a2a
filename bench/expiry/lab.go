package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/ebbdb/ebb/bench/internal/target"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// Times are in seconds, and timestamps in microseconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	micros = 1_000_000

	defaultGrace = 10 * day
	// flushAge is the age of the log at which Ebb flushes, so each step of that length is a flush.
	flushAge = 10 * minute
)

// lab is a server with an empty keyspace, named expiry, and the connections to it.
//
// The first error sticks: after it every method does nothing and returns zeros, and steps ends.
// So a workload reads as its method, and checks err before it reports.
type lab struct {
	*config
	*report
	ctx     context.Context
	server  *target.Server
	admin   *client.Conn
	writers [writerCount]writer
	random  *rand.Rand
	err     error

	start int64 // the server's time when the lab was opened
	now   int64 // the seconds since then
}

// withLab starts a server, runs a workload on it, and stops it.
func (c *config) withLab(ctx context.Context, start func(context.Context) (*target.Server, error), r *report, run func(*lab) error) error {
	server, err := start(ctx)
	if err != nil {
		return err
	}
	l := &lab{config: c, report: r, ctx: ctx, server: server, random: rand.New(rand.NewPCG(1, 0))}
	ctx, hangUp := context.WithCancel(ctx)
	l.admin = l.dial(ctx)
	for i := range l.writers {
		l.writers[i].conn = l.dial(ctx)
	}
	l.exec("CREATE KEYSPACE expiry WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	l.start = l.numbers(1, "SELECT toUnixTimestamp(now()) FROM system.local")[0] / 1000
	if err = l.err; err == nil {
		err = run(l)
	}
	hangUp()
	return errors.Join(err, server.Stop())
}

// dial returns a connection that lasts as long as ctx.
func (l *lab) dial(ctx context.Context) *client.Conn {
	conn, err := client.Dial(l.server.Address, client.Options{Version: wire.V4, Timeout: statementTimeout})
	if l.check(err) {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	return conn
}

// check keeps the first error, and reports whether there has been none.
func (l *lab) check(err error) bool {
	if l.err == nil {
		l.err = err
	}
	return l.err == nil
}

// exec runs a statement, once every write so far has been acknowledged.
func (l *lab) exec(format string, args ...any) [][][]byte {
	if l.drain(); l.err != nil {
		return nil
	}
	statement := fmt.Sprintf(format, args...)
	result, err := l.admin.Query(statement, client.Params{})
	if err != nil {
		l.check(fmt.Errorf("%s: %w", statement, err))
		return nil
	}
	return result.Rows
}

// numbers returns the answer to a query for one row of n bigints.
func (l *lab) numbers(n int, format string, args ...any) []int64 {
	numbers, rows := make([]int64, n), l.exec(format, args...)
	if len(rows) != 1 {
		l.check(fmt.Errorf("%s: %d rows", fmt.Sprintf(format, args...), len(rows)))
		return numbers
	}
	for i := range numbers {
		numbers[i] = int64(binary.BigEndian.Uint64(rows[0][i]))
	}
	return numbers
}

// advance moves the test clock. It returns once the work that fell due is done.
func (l *lab) advance(seconds int64) {
	l.exec("ADVANCE CLOCK BY %d", seconds)
	l.now += seconds
}

// steps calls write, advances the clock by step and samples the tables, until the time is end.
func (l *lab) steps(step, end int64, write func(), tables ...*table) {
	for l.now < end && l.err == nil {
		write()
		l.advance(step)
		for _, t := range tables {
			t.sample()
			if period := max(end/40, step); l.verbose && l.now/period != (l.now-step)/period {
				log.Printf("day %.2f %s: %+v", ratio(l.now, day), t.name, t.last())
			}
		}
	}
}
