// Package load drives a server with one prepared statement, over protocol v4 at consistency ONE.
//
// Each connection keeps a fixed number of requests in flight: it reads all the replies that have
// arrived, checks them, and sends their successors in one write. It allocates nothing for a request,
// so that one core of client can saturate one core of any server.
package load

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/internal/wire"
)

// Load is a stream of requests. Its runs must not overlap.
type Load struct {
	Statement   string
	Connections int
	Depth       int // requests in flight on each connection
	// NewGenerator is called for each connection of each run.
	NewGenerator func() Generator

	sent atomic.Int64 // over all runs
}

// Generator makes one connection's requests and checks its replies.
type Generator struct {
	// Next sets the values of request n, which counts from zero over all connections and runs.
	// The request is the same one each time, and is encoded before the next call.
	Next func(n int64, req *wire.Request)
	// Check is given each RESULT, which is valid until it returns. An error ends the run.
	Check func(*wire.Response) error
}

// Limit ends a run at whichever comes first. Zero is no limit.
type Limit struct {
	Duration time.Duration
	Requests int64
}

// Result is what a run measured.
type Result struct {
	Elapsed  time.Duration
	Requests int64 // that succeeded
	Rows     int64
	// Failed counts the requests that timed out or were shed. Any other error ends the run.
	Failed  int64
	Latency Histogram
}

// Run sends requests to the server at address until the limit, and waits for their replies.
func (l *Load) Run(ctx context.Context, address string, limit Limit) (*Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil) // which closes the connections
	r := &run{load: l, duration: math.MaxInt64, end: math.MaxInt64}
	if limit.Duration > 0 {
		r.duration = limit.Duration
	}
	if limit.Requests > 0 {
		r.end = l.sent.Load() + limit.Requests
	}
	conns := make([]*conn, l.Connections)
	for i := range conns {
		var err error
		if conns[i], err = r.dial(ctx, address); err != nil {
			return nil, fmt.Errorf("%s: %w", l.Statement, err)
		}
	}

	r.start = time.Now()
	var running sync.WaitGroup
	for _, c := range conns {
		running.Go(func() {
			if err := c.drive(); err != nil {
				cancel(err)
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s: %w", l.Statement, context.Cause(ctx))
	}
	total := &Result{Elapsed: time.Since(r.start)}
	for _, c := range conns {
		total.Requests += c.result.Requests
		total.Rows += c.result.Rows
		total.Failed += c.result.Failed
		total.Latency.Merge(&c.result.Latency)
	}
	return total, nil
}

// run is what the connections of one run share.
type run struct {
	load     *Load
	start    time.Time
	duration time.Duration
	end      int64 // the number of the first request not to send
}

// claim returns the number of the next request, unless the run is over at the time now.
func (r *run) claim(now time.Duration) (n int64, ok bool) {
	if now >= r.duration {
		return 0, false
	}
	if n = r.load.sent.Add(1) - 1; n >= r.end {
		r.load.sent.Add(-1)
		return 0, false
	}
	return n, true
}
