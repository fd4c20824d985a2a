package main

import (
	"math"

	"github.com/ebbdb/ebb/bench/internal/load"
)

// randomTTLs writes rows with TTLs from a minute to a year, for 430 days. In one table the TTLs are
// uniform. In another their logarithms are, so that most rows die young and leave stubs.
func randomTTLs(l *lab) error {
	const (
		year, end  = 365 * day, 430 * day
		step       = 10_000 // 105 flushes in a bucket of the longest TTLs
		rowsInStep = 192
	)
	spreads := []struct {
		name  string
		table *table
		ttl   func() int64
		live  []int64 // the keys that will be live at the end
	}{
		{name: "Uniform TTLs", table: l.createTable("uniform", keyValue()), ttl: func() int64 {
			return minute + l.random.Int64N(year-minute+1)
		}},
		{name: "Log-uniform TTLs", table: l.createTable("logarithmic", keyValue()), ttl: func() int64 {
			return int64(minute * math.Pow(year/minute, l.random.Float64()))
		}},
	}
	var next int64
	l.steps(step, end, func() {
		for range rowsInStep {
			for i := range spreads {
				s := &spreads[i]
				ttl := s.ttl()
				s.table.put(next, l.payload(), ttl, l.timestamp(next, 3*step/2))
				s.table.census.add(l.now, ttl)
				if l.now+ttl > end+step {
					s.live = append(s.live, next)
				}
			}
			next++
		}
	}, spreads[0].table, spreads[1].table)
	l.checkDirectory()

	for _, s := range spreads {
		if l.timed {
			l.compareWithOneFile(s.name, s.table, s.live)
		}
		disk := s.table.worstDisk(year)
		if l.err != nil {
			break
		}
		l.atMost(s.name+": disk, days 365 to 430", disk, 1.3)
		l.note(s.name+": times that a byte is written; runs", s.table.describeUpkeep(year))
	}
	return l.err
}

// compareWithOneFile times point reads of a table against those of a copy of its live rows. The
// copy has one TTL, since COMPACT would keep many in many files.
func (l *lab) compareWithOneFile(name string, t *table, keys []int64) {
	copied := l.createTable(t.name+"_copy", keyValue())
	for _, key := range keys {
		copied.put(key, l.payload(), 30*day, l.timestamp(key, hour))
	}
	l.exec("COMPACT expiry.%s", copied.name)
	l.random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	half := len(keys) / 2
	for _, way := range []struct {
		name  string
		depth int
		keys  []int64
	}{{"one at a time", 1, keys[:half]}, {"64 in flight", pipelineDepth, keys[half:]}} {
		limit := load.Limit{Requests: int64(min(half/rounds, 5000*way.depth))}
		best := l.bestTimes(limit, t.pointReads(way.depth, way.keys), copied.pointReads(way.depth, way.keys))
		if l.err == nil {
			l.add(name+": point read against one compacted file, "+way.name, slowdown(best[0], best[1]), "at most 3x", best[0] <= 3*best[1])
		}
	}
}
