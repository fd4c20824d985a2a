package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/bench/internal/target"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// The sensors on the wall clock: a day becomes two seconds, but for the longest TTL, which is cut
// to 100 seconds so that the load is steady for the last minute of three.
const (
	scaledTTL, scaledSteady, scaledEnd = 60, 120, 180
	// Cassandra's checks are scaled down with the rest. Its window cannot be under a minute.
	scaledOptions = `gc_grace_seconds = 20 AND memtable_flush_period_in_ms = 2000 AND compaction = {
		'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'MINUTES', 'compaction_window_size': 1,
		'expired_sstable_check_frequency_seconds': 1, 'tombstone_compaction_interval': 2}`
)

// besideCassandra gives Ebb and Cassandra the same load at the same time, on the wall clock.
func besideCassandra(ebb *lab) error {
	node := target.Cassandra{Dir: ebb.ebb.Dir, Cores: ebb.ebb.Cores, Port: ebb.cassandraPort, Heap: "2G"}
	return ebb.withLab(ebb.ctx, node.Start, ebb.report, func(cassandra *lab) error {
		var (
			disk    [2][2]float64 // by server, then table
			running sync.WaitGroup
		)
		labs := []*lab{ebb, cassandra}
		for i, l := range labs {
			running.Go(func() { disk[i] = l.sensorsInRealTime() })
		}
		running.Wait()
		if err := errors.Join(ebb.err, cassandra.err); err != nil {
			return err
		}
		for i, name := range []string{"Sensors, 60 s TTL", "With mixed TTLs, permanent rows and a backfill"} {
			ebb.note(name+": disk of Ebb; Cassandra", times(disk[0][i])+"; "+times(disk[1][i]))
		}
		for _, dead := range []int64{50_000, 200_000} {
			measured := ebb.queueInRealTime(dead) + "; " + cassandra.queueInRealTime(dead)
			if err := errors.Join(ebb.err, cassandra.err); err != nil {
				return err
			}
			ebb.note(fmt.Sprintf("First 10 live rows behind %d,000 expired: Ebb; Cassandra", dead/1000), measured)
		}
		return nil
	})
}

func (l *lab) isEbb() bool { return l.server.Name == "Ebb" }

// sensorsInRealTime returns the worst disk of the plain table and of the mixed one.
func (l *lab) sensorsInRealTime() (worst [2]float64) {
	const backfillAt, backfillLength, backfillAge = 110, 14, 56
	tables := [2]*table{l.createTable("plain", readings(), scaledOptions), l.createTable("mixed", readings(), scaledOptions)}
	ttls := [2]func() int64{always(scaledTTL), l.mixOf(2, 14, scaledTTL, 100)}
	l.start = time.Now().Unix() + 1
	for l.now = 0; l.now <= scaledEnd && l.err == nil; l.now++ {
		time.Sleep(time.Until(time.Unix(l.start+l.now, 0)))
		for i, t := range tables {
			t.history = append(t.history, sample{time: l.now, live: t.census.liveAt(l.now), disk: l.diskOf(t)})
			t.recordSecond(0, ttls[i])
		}
		if l.now == backfillAt {
			for second := range int64(backfillLength) {
				tables[1].recordSecond(backfillAge-second, ttls[1])
			}
		}
		if l.drain(); l.isEbb() && l.now%2 == 0 { // as Cassandra does by memtable_flush_period_in_ms
			l.check(l.server.Flush(l.ctx, "expiry"))
		}
		if behind := time.Now().Unix() - l.start - l.now; l.now >= scaledSteady && behind > 2 {
			l.check(fmt.Errorf("%s fell %d seconds behind the load", l.server.Name, behind))
		}
	}
	rowSize := l.rowSizeInRealTime()
	for i, t := range tables {
		for _, s := range t.between(scaledSteady, scaledEnd) {
			worst[i] = max(worst[i], ratio(s.disk, s.live)/rowSize)
		}
		l.exec("DROP TABLE expiry.%s", t.name)
	}
	return worst
}

// recordSecond writes a second's readings, 16 of each sensor, from age seconds ago.
func (t *table) recordSecond(age int64, ttl func() int64) {
	const perSensor = 16
	for sensor := range int64(sensorCount) {
		first := t.lab.timestamp(sensor, 3) - age*micros
		for i := range int64(perSensor) {
			t.record(sensor, first+i*micros/2/perSensor, ttl())
		}
	}
}

// rowSizeInRealTime returns the bytes of a live reading, freshly compacted. The tables that were
// measured go on expiring, so it writes a minute's readings to another, with a TTL of an hour.
func (l *lab) rowSizeInRealTime() float64 {
	t := l.createTable("reference", readings())
	for age := range int64(scaledTTL) {
		t.recordSecond(age, always(hour))
	}
	if l.drain(); l.err == nil {
		l.check(cmp.Or(l.server.Flush(l.ctx, "expiry"), l.server.Compact(l.ctx, "expiry")))
	}
	return ratio(l.diskOf(t), t.census.live)
}

// diskOf returns the bytes of a table's files.
func (l *lab) diskOf(t *table) (size int64) {
	if l.isEbb() {
		return t.counters().disk
	}
	dirs, err := filepath.Glob(filepath.Join(l.server.DataDir, "expiry", t.name+"-*"))
	if l.check(err) && len(dirs) != 1 {
		l.check(fmt.Errorf("%s has %d directories", t.name, len(dirs)))
	}
	for _, dir := range dirs {
		size += l.sizeOf(dir)
	}
	return size
}

// queueInRealTime returns the time of the read, after a flush, or that the server refused it.
func (l *lab) queueInRealTime(dead int64) string {
	const ttl = 2
	l.now = time.Now().Unix() - l.start
	t := l.fillQueue(fmt.Sprint("queue", dead), dead, ttl, 0)
	time.Sleep((ttl + 1) * time.Second)
	if !l.check(l.server.Flush(l.ctx, "expiry")) {
		return ""
	}
	best := l.bestTimes(load.Limit{Duration: time.Second}, t.head())[0]
	if refusal, ok := errors.AsType[*cqlerr.Error](l.err); ok && refusal.Code == cqlerr.ReadFailure {
		l.err = nil
		return "the read fails"
	}
	return formatTime(best)
}
