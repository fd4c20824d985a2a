package main

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/types"
)

const (
	sensorCount = 128
	// readingsInStep is the readings of each sensor between flushes.
	readingsInStep = 4
	// sensorStep makes 109 flushes in the 131,072 seconds of a 30-day TTL's bucket.
	sensorStep = 20 * minute
	sensorSkew = 30 * minute

	timeWindow = "compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'DAYS', 'compaction_window_size': 1}"
)

func readings() shape {
	return shape{"sensor int, at timestamp, value double, PRIMARY KEY (sensor, at)", "sensor, at, value"}
}

// record writes a reading, whose time is also its timestamp.
func (t *table) record(sensor, timestamp, ttl int64) {
	l := t.lab
	value := types.AppendDouble(nil, 100*l.random.Float64())
	l.write(sensor, t.insert, cqlInt(sensor), bigint(timestamp/1000), value, cqlInt(ttl), bigint(timestamp))
	t.census.add(l.now, ttl)
	t.written++
}

// recordStep writes every sensor's readings of the step that ended age seconds ago.
func (t *table) recordStep(step, age int64, ttl func() int64) {
	for i := range int64(readingsInStep) {
		for sensor := range int64(sensorCount) {
			t.record(sensor, t.lab.timestamp(sensor, sensorSkew)-(age+i*step/readingsInStep)*micros, ttl())
		}
	}
}

func always(ttl int64) func() int64 { return func() int64 { return ttl } }

// mixOf returns no TTL once in a hundred times, and otherwise one of ttls.
func (l *lab) mixOf(ttls ...int64) func() int64 {
	return func() int64 {
		if l.random.IntN(100) == 0 {
			return 0
		}
		return ttls[l.random.IntN(len(ttls))]
	}
}

// plainSensors writes readings with a 30-day TTL for 90 days, under TimeWindow and SizeTiered.
func plainSensors(l *lab) error {
	const ttl = 30 * day
	windowed, tiered := l.createTable("windowed", readings(), timeWindow), l.createTable("tiered", readings())
	l.steps(sensorStep, 90*day, func() {
		windowed.recordStep(sensorStep, 0, always(ttl))
		tiered.recordStep(sensorStep, 0, always(ttl))
	}, windowed, tiered)
	l.checkDirectory()
	disk, tieredDisk := windowed.worstDisk(ttl), tiered.worstDisk(ttl)
	if l.err != nil {
		return l.err
	}
	end := windowed.last()
	written, tieredWritten := windowed.writeAmplification(), tiered.writeAmplification()
	l.atMost("Disk, days 30 to 90", disk, 1.15)
	l.add("Expired bytes dropped unread", percent(end.unread()), "over 95%", end.unread() > 0.95)
	l.atMost("Times that a byte is written", written, 3)
	l.note("Runs", windowed.describeRuns(ttl))
	l.add("The same under SizeTiered: times that a byte is written", times(tieredWritten), "more than TimeWindow", tieredWritten > written)
	l.note("The same under SizeTiered: disk; runs", times(tieredDisk)+"; "+tiered.describeRuns(ttl))
	return nil
}

// mixedSensors adds permanent rows and TTLs of 1, 7 and 90 days to every partition. In the course
// of day 120 it also backfills a week's readings, between those of days 92 to 99 and stamped alike.
func mixedSensors(l *lab) error {
	const steady, backfillDay = 100 * day, 120
	t, ttl := l.createTable("mixed", readings(), timeWindow), l.mixOf(day, 7*day, 30*day, 90*day)
	l.steps(sensorStep, 180*day, func() {
		t.recordStep(sensorStep, 0, ttl)
		if l.now/day == backfillDay {
			for daysAgo := int64(22); daysAgo <= 28; daysAgo++ {
				t.recordStep(sensorStep, daysAgo*day+sensorStep/readingsInStep/2, ttl)
			}
		}
	}, t)
	l.checkDirectory()
	disk := t.worstDisk(steady)
	if l.err != nil {
		return l.err
	}
	l.atMost("Disk, days 100 to 180", disk, 1.25)
	l.note(upkeepFigure, t.describeUpkeep(steady))
	return nil
}

// unread returns the share of the expired bytes that left the disk as whole files.
func (s sample) unread() float64 { return ratio(s.droppedUnread, s.droppedUnread+s.cutByRewrite) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func (t *table) describeRuns(from int64) string {
	mean, most := t.runs(from)
	return fmt.Sprintf("mean %.1f, most %d", mean, most)
}

// upkeepFigure names what describeUpkeep returns: the price that was paid for a disk figure.
const upkeepFigure = "Times that a byte is written; runs"

func (t *table) describeUpkeep(from int64) string {
	return times(t.writeAmplification()) + "; " + t.describeRuns(from)
}
