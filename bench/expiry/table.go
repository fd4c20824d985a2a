package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
)

// table is a table under measurement, with its history.
type table struct {
	lab    *lab
	name   string
	insert []byte // takes the columns, then the TTL and the timestamp
	census census
	// history has a sample for each step.
	history []sample
	written int64   // rows
	rowSize float64 // as compact found it
}

// sample is a table's row of system_ebb.tables at one time, and how many rows were then live.
type sample struct {
	time, live                  int64
	files, runs, disk           int64
	flushed, rewritten          int64
	droppedUnread, cutByRewrite int64
}

// shape is the columns of a table, as CREATE TABLE and INSERT give them.
type shape struct{ definition, columns string }

func keyValue() shape { return shape{"id uuid PRIMARY KEY, value blob", "id, value"} }

func (l *lab) createTable(name string, s shape, options ...string) *table {
	with := ""
	if len(options) > 0 {
		with = " WITH " + strings.Join(options, " AND ")
	}
	l.exec("CREATE TABLE expiry.%s (%s)%s", name, s.definition, with)
	markers := strings.Repeat("?, ", strings.Count(s.columns, ",")) + "?"
	insert := l.prepare("INSERT INTO expiry.%s (%s) VALUES (%s) USING TTL ? AND TIMESTAMP ?", name, s.columns, markers)
	return &table{lab: l, name: name, insert: insert}
}

// put writes key n of a keyValue table. A TTL of zero is none.
func (t *table) put(n int64, value []byte, ttl, timestamp int64) {
	t.lab.write(n, t.insert, uuid(n), value, cqlInt(ttl), bigint(timestamp))
	t.written++
}

func (t *table) counters() sample {
	n := t.lab.numbers(7, `SELECT files, runs, disk_bytes, bytes_flushed, bytes_rewritten, bytes_dropped_unread,
		bytes_expired_by_rewrite FROM system_ebb.tables WHERE keyspace_name = 'expiry' AND table_name = '%s'`, t.name)
	return sample{t.lab.now, t.census.liveAt(t.lab.now), n[0], n[1], n[2], n[3], n[4], n[5], n[6]}
}

func (t *table) sample() { t.history = append(t.history, t.counters()) }

func (t *table) last() sample { return t.history[len(t.history)-1] }

// between returns the samples from one time to another.
func (t *table) between(from, to int64) (samples []sample) {
	for _, s := range t.history {
		if from <= s.time && s.time <= to {
			samples = append(samples, s)
		}
	}
	return samples
}

// runs describes how many runs the table has had since a time.
func (t *table) runs(from int64) (mean float64, most int64) {
	samples := t.between(from, t.lab.now)
	for _, s := range samples {
		mean, most = mean+float64(s.runs)/float64(len(samples)), max(most, s.runs)
	}
	return mean, most
}

// checkLive fails unless the server shows as many rows as the workload has left live.
func (t *table) checkLive() {
	l := t.lab
	if got, want := l.numbers(1, "SELECT count(*) FROM expiry.%s", t.name)[0], t.census.liveAt(l.now); got != want {
		l.check(fmt.Errorf("%s has %d live rows, want %d", t.name, got, want))
	}
}

// compact leaves the table nothing but its live rows, freshly compacted, and returns the bytes
// that each then takes. It ends the table's measurement.
func (t *table) compact() float64 {
	t.checkLive()
	t.lab.exec("ALTER TABLE expiry.%s WITH gc_grace_seconds = 0", t.name)
	t.lab.exec("COMPACT expiry.%s", t.name)
	s := t.counters()
	t.rowSize = ratio(s.disk, s.live)
	return t.rowSize
}

// writeAmplification returns how many times each byte was written to data files, counting the flush
// as once. It follows compact: small flushes are larger than their rows, which would flatter it.
func (t *table) writeAmplification() float64 {
	s := t.last()
	return 1 + float64(s.rewritten)/min(float64(s.flushed), float64(t.written)*t.rowSize)
}

// worstDisk compacts the table, and returns the most that its files have been, since a time,
// against those of the rows that were then live.
func (t *table) worstDisk(from int64) (worst float64) {
	rowSize := t.compact()
	for _, s := range t.between(from, t.lab.now) {
		worst = max(worst, ratio(s.disk, s.live)/rowSize)
	}
	return worst
}

// checkDirectory fails if the data directory holds more than the tables count, as it would if
// dropped files were not unlinked. The log must have just been flushed.
func (l *lab) checkDirectory() {
	const manifests = 256 << 10
	counted := l.numbers(1, "SELECT sum(disk_bytes) FROM system_ebb.tables")[0]
	if found := l.sizeOf(l.server.DataDir); found < counted || found > counted+manifests {
		l.check(fmt.Errorf("the data directory holds %d bytes, and its tables count %d", found, counted))
	}
}

func (l *lab) sizeOf(dir string) (size int64) {
	l.walk(dir, func(_ string, info fs.FileInfo) error {
		size += info.Size()
		return nil
	})
	return size
}

// walk visits the files under a directory. One that the server removes meanwhile is no error.
func (l *lab) walk(dir string, visit func(path string, info fs.FileInfo) error) {
	l.check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			err = visit(path, info)
		}
		if path != dir && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
}

// census counts a table's live rows, from what the workload says that it wrote.
type census struct {
	time, live int64
	expiring   map[int64]int64 // by time
}

// add counts a new row. A TTL of zero is none.
func (c *census) add(now, ttl int64) {
	if c.live++; ttl > 0 {
		if c.expiring == nil {
			c.expiring = make(map[int64]int64)
		}
		c.expiring[now+ttl]++
	}
}

// liveAt returns the rows that are live at a time, which must not go back.
func (c *census) liveAt(now int64) int64 {
	for len(c.expiring) > 0 && c.time < now {
		c.time++
		if n, ok := c.expiring[c.time]; ok {
			c.live -= n
			delete(c.expiring, c.time)
		}
	}
	return c.live
}
