package main

import (
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
)

const (
	// queueMemory is a budget under which ten million rows stay in the memtable. Little of it is used.
	queueMemory = "32GiB"
	liveJobs    = 100
)

// fillQueue writes one partition: some rows that will expire, of which one in every so many is
// permanent instead unless that is zero, and after them some that will not.
func (l *lab) fillQueue(name string, expiring, ttl, permanentEvery int64) *table {
	t := l.createTable(name, shape{"queue int, id bigint, job blob, PRIMARY KEY (queue, id)", "queue, id, job"})
	for id := range expiring + liveJobs {
		rowTTL := ttl
		switch {
		case id >= expiring:
			rowTTL = day
		case permanentEvery > 0 && id%permanentEvery == permanentEvery-1:
			rowTTL = 0
		}
		l.write(id, t.insert, cqlInt(0), bigint(id), uuid(id), cqlInt(rowTTL), bigint(l.timestamp(id, 1)))
	}
	l.drain()
	return t
}

func (t *table) head() *load.Load {
	return repeated(10, "SELECT id, job FROM expiry.%s WHERE queue = 0 LIMIT 10", t.name)
}

// queueHead times the read of the first ten live rows behind expired ones.
func queueHead(l *lab) error {
	for _, kind := range []struct {
		name           string
		permanentEvery int64
		limit          float64
	}{{"expired", 0, 3}, {"expired, 1% permanent", 100, 20}} {
		var slowdowns [3][2]float64 // by size, then state
		states := [2]string{"not flushed", "flushed"}
		for i, size := range []struct {
			name string
			rows int64
		}{{"50,000", 50_000}, {"1 million", 1_000_000}, {"10 million", 10_000_000}} {
			for state, best := range l.timeQueue(size.rows, kind.permanentEvery) {
				if l.err != nil {
					return l.err
				}
				slowdowns[i][state] = ratio(best[0], best[1])
				l.add(fmt.Sprintf("Behind %s %s, %s", size.name, kind.name, states[state]),
					slowdown(best[0], best[1]), fmt.Sprintf("under %gx", kind.limit), slowdowns[i][state] < kind.limit)
			}
		}
		for state, name := range states {
			growth := slowdowns[2][state] / slowdowns[1][state]
			l.add(fmt.Sprintf("From 1 to 10 million %s, %s", kind.name, name), times(growth), "no growth, within 10%", growth <= noise)
		}
	}
	return nil
}

// timeQueue returns the times of the read with dead rows and with none, before a flush and after.
func (l *lab) timeQueue(dead, permanentEvery int64) (best [2][]time.Duration) {
	clean, t := l.fillQueue("clean", 0, 0, 0), l.fillQueue("queue", dead, minute, permanentEvery)
	l.advance(minute)
	if files := t.counters().files; files > 0 {
		l.check(fmt.Errorf("a queue of %d rows has %d files before its flush", dead, files))
	}
	limit := load.Limit{Duration: 100 * time.Millisecond}
	best[0] = l.bestTimes(limit, t.head(), clean.head())
	l.exec("FLUSH expiry")
	best[1] = l.bestTimes(limit, t.head(), clean.head())
	l.exec("DROP TABLE expiry.queue")
	l.exec("DROP TABLE expiry.clean")
	l.advance(flushAge) // or the flush that these rows made due would fall in the next case
	return best
}
