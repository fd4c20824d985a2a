package main

import (
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
)

// halfDeleted writes permanent rows for five days, deletes a random half of them over five more,
// and then leaves the table idle until five days after the last delete's grace.
func halfDeleted(l *lab) error {
	const (
		partitions, phase = 512, 5 * day
		step, skew        = 20 * minute, 30 * minute
		graceOver         = 2*phase + defaultGrace
	)
	t := l.createTable("documents", shape{"folder int, id bigint, value blob, PRIMARY KEY (folder, id)", "folder, id, value"})
	remove := l.prepare("DELETE FROM expiry.documents USING TIMESTAMP ? WHERE folder = ? AND id = ?")
	var rows int
	l.steps(step, phase, func() {
		for range partitions {
			id := int64(rows)
			l.write(id, t.insert, cqlInt(id%partitions), bigint(id), l.payload(), cqlInt(0), bigint(l.timestamp(id, skew)))
			rows++
			t.census.live++
			t.written++
		}
	}, t)
	doomed := l.random.Perm(rows)
	l.steps(step, 2*phase, func() {
		for range partitions / 2 {
			id := int64(doomed[0])
			l.write(id, remove, bigint(l.timestamp(id, skew)), cqlInt(id%partitions), bigint(id))
			doomed = doomed[1:]
			t.census.live--
		}
	}, t)
	l.steps(step, graceOver, func() {}, t)
	scan := l.timeScan(t)
	l.steps(step, graceOver+phase, func() {}, t)
	l.checkDirectory()
	disk := t.worstDisk(graceOver)
	compactedScan := l.timeScan(t)
	if l.err != nil {
		return l.err
	}
	l.atMost("Disk, once grace has passed", disk, 1.5)
	if l.timed {
		l.add("Full scan then, against the live rows alone", slowdown(scan, compactedScan), "the same, within 10%", ratio(scan, compactedScan) <= noise)
	}
	l.note(upkeepFigure, t.describeUpkeep(graceOver))
	return nil
}

// timeScan times a count of the rows, in which the wire hides none of the cost of passing the dead.
func (l *lab) timeScan(t *table) time.Duration {
	if !l.timed {
		return 0
	}
	return l.bestTimes(load.Limit{Requests: 9}, repeated(1, "SELECT count(*) FROM expiry.%s", t.name))[0]
}

// refreshedDaily writes each row again every day, with a 30-day TTL, for 45 days.
func refreshedDaily(l *lab) error {
	const (
		rowsInStep = 512
		rows       = rowsInStep * day / sensorStep
	)
	t := l.createTable("profiles", keyValue())
	t.census.live = rows
	var written int64
	l.steps(sensorStep, 45*day, func() {
		for range rowsInStep {
			key := written % rows
			t.put(key, l.payload(), 30*day, l.timestamp(key, sensorSkew))
			written++
		}
	}, t)
	l.checkDirectory()
	disk := t.worstDisk(defaultGrace)
	if l.err != nil {
		return l.err
	}
	l.atMost("Disk, days 10 to 45", disk, 1.5)
	l.note(upkeepFigure, t.describeUpkeep(defaultGrace))
	return nil
}
