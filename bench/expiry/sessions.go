package main

import (
	"fmt"
)

const (
	sessionTTL = 30 * minute
	// A session is written four times, ten minutes apart, and then left to expire.
	sessionWrites   = 4
	refreshInterval = 10 * minute
	// arrivals is the new sessions in each such interval.
	arrivals = 128
)

// sessions is the load of sliding sessions.
type sessions struct {
	lab *lab
	// The second table is not compressed, so that no codec can hide a value from the search.
	table, plain *table
	started      int64 // sessions so far

	searcher searcher
	// lingered is the longest that a value has been found on disk after its expiry.
	lingered int64
}

// write searches the disk, and then sends the writes that have fallen due.
func (s *sessions) write() {
	l := s.lab
	found := s.searcher.search()
	s.lingered = max(s.lingered, l.now-min(found.firstDeath, l.now))
	if live := s.table.census.liveAt(l.now); l.now > hour && found.count < live {
		l.check(fmt.Errorf("the search found %d values, and %d sessions are live", found.count, live))
	}
	for ; s.started*refreshInterval <= l.now*arrivals; s.started++ {
		for earlier := range min(sessionWrites, s.started/arrivals+1) {
			id := s.started - earlier*arrivals
			value, timestamp := l.canary(l.now+sessionTTL), l.timestamp(id, 15*minute)
			s.table.put(id, value, sessionTTL, timestamp)
			s.plain.put(id, value, sessionTTL, timestamp)
			switch earlier {
			case 0:
				s.table.census.live++
			case sessionWrites - 1:
				s.table.census.live--
				s.table.census.add(l.now, sessionTTL)
			}
		}
	}
}

// slidingSessions runs for 17 days. A bucket is 64 seconds wide, and 100 flushes in each would be
// two million, so it flushes that often only in the first ten buckets. Then it takes steps of ten
// seconds, to see closely when values go, and from the third hour steps of ten minutes.
func slidingSessions(l *lab) error {
	const steady, middle, end = 11 * day, 14 * day, 17 * day
	s := sessions{
		lab: l, searcher: searcher{lab: l},
		table: l.createTable("sessions", keyValue()), plain: l.createTable("plain", keyValue(), "compression = {'enabled': false}"),
	}
	s.flushOften(10 * 64)
	l.steps(10, 2*hour, s.write)
	l.steps(flushAge, end, s.write, s.table)
	l.checkDirectory()
	rowSize := s.table.compact()
	if l.err != nil {
		return l.err
	}

	// The sessions that have expired, but were last written less than a grace ago.
	const held = (defaultGrace - sessionTTL) / refreshInterval * arrivals
	peak := func(from, to int64) (bytes float64) {
		for _, sample := range s.table.between(from, to) {
			bytes = max(bytes, float64(sample.disk)-rowSize*float64(sample.live))
		}
		return bytes
	}
	each, growth := peak(steady, end)/held, peak(middle, end)/peak(steady, middle)
	l.add("Longest that a value is in any file after its expiry", fmt.Sprintf("%d s", s.lingered), "under 300 s", s.lingered < 5*minute)
	l.add("Bytes for each session held for grace", fmt.Sprintf("%.1f", each), "under 40", each < 40)
	l.add("Peak disk of days 14 to 17, against days 11 to 14", times(growth), "flat, within 2%", growth <= 1.02)
	l.note(upkeepFigure, s.table.describeUpkeep(steady))
	return nil
}

// flushOften runs until a time with two flushes a second. Each has at least one new value: that of
// a session which is refreshed all the while.
func (s *sessions) flushOften(end int64) {
	const busy = 1 << 40
	l := s.lab
	l.steps(1, end, func() {
		s.write()
		for half := range int64(2) {
			value, timestamp := l.canary(l.now+sessionTTL), l.timestamp(busy, 0)+half*micros/2
			s.table.put(busy, value, sessionTTL, timestamp)
			s.plain.put(busy, value, sessionTTL, timestamp)
			l.exec("FLUSH expiry")
		}
	})
}
