package main

import (
	"fmt"
	"strings"
)

// deadlines creates three tables that differ only in erase_within: none, a day and an hour.
func (l *lab) deadlines(name string, s shape, options ...string) []*table {
	tables := []*table{l.createTable(name, s, options...)}
	for _, seconds := range []int{day, hour} {
		retention := fmt.Sprintf("retention = {'erase_within': %d}", seconds)
		tables = append(tables, l.createTable(fmt.Sprint(name, seconds), s, append([]string{retention}, options...)...))
	}
	return tables
}

func describeEach(tables []*table, describe func(*table) string) string {
	var each []string
	for _, t := range tables {
		each = append(each, describe(t))
	}
	return strings.Join(each, "; ")
}

// erasureCost measures the rewriting that erase_within adds, at its best and at its worst.
func erasureCost(l *lab) error {
	if err := erasureOfExpired(l); err != nil {
		return err
	}
	return erasureOfOverwritten(l)
}

// erasureOfExpired writes readings with a 3-day TTL for 6 days. Only the bucket that is expiring
// has anything to erase.
func erasureOfExpired(l *lab) error {
	tables := l.deadlines("readings", readings(), timeWindow)
	l.steps(flushAge, l.now+6*day, func() {
		for _, t := range tables {
			t.recordStep(flushAge, 0, always(3*day))
		}
	}, tables...)
	for _, t := range tables {
		t.compact()
		l.exec("DROP TABLE expiry.%s", t.name)
	}
	if l.err == nil {
		l.note("Sensors, 3-day TTL: times that a byte is written with no deadline; a day; an hour",
			describeEach(tables, func(t *table) string { return times(t.writeAmplification()) }))
	}
	return l.err
}

// erasureOfOverwritten overwrites a few of a table's permanent rows in each step, for two days.
// Every sweep then finds something to erase in the run that holds nearly all of them.
func erasureOfOverwritten(l *lab) error {
	const rows, rowsInStep, days = 30_000, 2, 2
	tables := l.deadlines("accounts", keyValue())
	put := func(key int64) {
		for _, t := range tables {
			t.put(key, l.payload(), 0, l.timestamp(key, 15*minute))
		}
	}
	for key := range int64(rows) {
		put(key)
	}
	l.advance(flushAge)
	l.steps(5*minute, l.now+days*day, func() {
		for range rowsInStep {
			put(l.random.Int64N(rows))
		}
	}, tables...)
	if l.err == nil {
		l.note("Permanent rows, 2% overwritten a day: rewrites of the table a day with no deadline; a day; an hour",
			describeEach(tables, func(t *table) string { return fmt.Sprintf("%.1f", ratio(t.last().rewritten, t.last().disk)/days) }))
	}
	return l.err
}
