package main

import (
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/internal/wire"
)

const (
	// noise is the ratio up to which two times count as the same.
	noise = 1.1
	// rounds is how many times each side of a comparison is timed. The best counts.
	rounds = 5
	// pipelineDepth is the reads in flight when the server's own time is what is measured.
	pipelineDepth = 64
)

// reads returns a load of one connection, in which every reply must have the given rows.
func reads(statement string, depth, rows int, next func(int64, *wire.Request)) *load.Load {
	check := func(r *wire.Response) error {
		if r.RowCount != rows {
			return fmt.Errorf("got %d rows, want %d", r.RowCount, rows)
		}
		return nil
	}
	return &load.Load{
		Statement: statement, Connections: 1, Depth: depth,
		NewGenerator: func() load.Generator { return load.Generator{Next: next, Check: check} },
	}
}

// repeated returns the load that sends a query without variables, one at a time.
func repeated(rows int, format string, args ...any) *load.Load {
	return reads(fmt.Sprintf(format, args...), 1, rows, func(int64, *wire.Request) {})
}

// pointReads returns the load that reads some keys of a keyValue table in turn. A key that is read
// twice comes from the row cache, whatever the files are like, so there must be enough of them.
func (t *table) pointReads(depth int, keys []int64) *load.Load {
	return reads("SELECT value FROM expiry."+t.name+" WHERE id = ?", depth, 1, func(n int64, req *wire.Request) {
		req.Values[0].Bytes = uuid(keys[n])
	})
}

// timeReads returns the time of a read: with one in flight the median, and otherwise the mean
// time between replies.
func (l *lab) timeReads(reads *load.Load, limit load.Limit) time.Duration {
	if l.drain(); l.err != nil {
		return 0
	}
	result, err := reads.Run(l.ctx, l.server.Address, limit)
	switch {
	case !l.check(err):
		return 0
	case result.Failed > 0:
		l.check(fmt.Errorf("%s: %d reads timed out or were shed", reads.Statement, result.Failed))
		return 0
	case reads.Depth == 1:
		return result.Latency.Quantile(0.5)
	}
	return result.Elapsed / time.Duration(result.Requests)
}

// bestTimes times some loads in turn, round after round, and returns the best of each.
func (l *lab) bestTimes(limit load.Limit, loads ...*load.Load) []time.Duration {
	best := make([]time.Duration, len(loads))
	for round := range rounds {
		for i, reads := range loads {
			if d := l.timeReads(reads, limit); round == 0 || d < best[i] {
				best[i] = d
			}
		}
	}
	return best
}

// slowdown describes one time against another.
func slowdown(d, base time.Duration) string {
	return fmt.Sprintf("%s (%s against %s)", times(ratio(d, base)), formatTime(d), formatTime(base))
}

func formatTime(d time.Duration) string {
	if d < time.Millisecond {
		return fmt.Sprintf("%.1f µs", d.Seconds()*1e6)
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
}
