package endtoend

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

var loadSchema = []string{
	"CREATE TABLE ks.a (writer int, p int, c int, version bigint, body blob, PRIMARY KEY ((writer, p), c))",
	"CREATE TABLE ks.b (writer int, p int, c int, version bigint, body blob, PRIMARY KEY ((writer, p), c)) WITH default_time_to_live = 86400",
	"CREATE TABLE ks.conditional (writer int, p int, c int, version bigint, body blob, PRIMARY KEY ((writer, p), c))",
	"CREATE TABLE ks.counters (writer int, p int, c int, version counter, PRIMARY KEY ((writer, p), c))",
}

const (
	writers          = 16
	partitionsEach   = 4
	rowsPerPartition = 16
	// bodySize makes some 700 writes fill the memtables of a server with 64 MiB.
	bodySize = 16 << 10
)

// rowID names one of a writer's rows.
type rowID struct {
	table string
	p, c  int
}

// contents are the versions of a writer's rows, or the values of its counters.
type contents map[rowID]int64

// body returns the bytes that go with a version, which do not compress.
func body(version int64) []byte {
	b := make([]byte, bodySize)
	_, _ = rand.NewChaCha8([32]byte{byte(version), byte(version >> 8), byte(version >> 16), byte(version >> 24)}).Read(b)
	return b
}

// writer makes one write at a time to rows of its own. After a crash they must therefore be just
// as they were before its last write, or just as after it: anything else is a write lost, a
// deleted row come back, or part of a batch.
type writer struct {
	id      int
	rng     *rand.Rand
	version int64

	acknowledged, attempted contents
}

// write is a statement with its values.
type write struct {
	text   string
	values []any
}

func (w *writer) pick(table string) rowID {
	return rowID{table, w.rng.IntN(partitionsEach), w.rng.IntN(rowsPerPartition)}
}

// plain makes up a write to a table, and notes its effect.
func (w *writer) plain(table string) write {
	r := w.pick(table)
	remove := func(where string, first, last int, values ...any) write {
		for c := first; c <= last; c++ {
			delete(w.attempted, rowID{table, r.p, c})
		}
		return write{"DELETE FROM ks." + table + " WHERE writer = ? AND p = ?" + where, append([]any{w.id, r.p}, values...)}
	}
	text := "INSERT INTO ks." + table + " (version, body, writer, p, c) VALUES (?, ?, ?, ?, ?)"
	switch n := w.rng.IntN(100); {
	case n < 1:
		return remove("", 0, rowsPerPartition)
	case n < 5:
		return remove(" AND c >= ? AND c <= ?", r.c, r.c+3, r.c, r.c+3)
	case n < 20:
		return remove(" AND c = ?", r.c, r.c, r.c)
	case n < 50:
		text = "UPDATE ks." + table + " SET version = ?, body = ? WHERE writer = ? AND p = ? AND c = ?"
	}
	w.attempted[r] = w.version
	return write{text, []any{w.version, body(w.version), w.id, r.p, r.c}}
}

func (w *writer) conditional() write {
	r := w.pick("conditional")
	old, exists := w.attempted[r]
	w.attempted[r] = w.version
	values := []any{w.version, body(w.version), w.id, r.p, r.c}
	if exists {
		return write{"UPDATE ks.conditional SET version = ?, body = ? WHERE writer = ? AND p = ? AND c = ? IF version = ?", append(values, old)}
	}
	return write{"INSERT INTO ks.conditional (version, body, writer, p, c) VALUES (?, ?, ?, ?, ?) IF NOT EXISTS", values}
}

var errNotApplied = errors.New("a write was not applied, although its condition held")

func (w *writer) step(s session) error {
	w.version++
	w.attempted = maps.Clone(w.acknowledged)
	switch n := w.rng.IntN(10); {
	case n < 1:
		r := w.pick("counters")
		w.attempted[r] += w.version
		return s.Query("UPDATE ks.counters SET version = version + ? WHERE writer = ? AND p = ? AND c = ?", w.version, w.id, r.p, r.c).Exec()
	case n < 2:
		next := w.conditional()
		applied, err := s.Query(next.text, next.values...).MapScanCAS(map[string]any{})
		if err == nil && !applied {
			return errNotApplied
		}
		return err
	case n < 5:
		a, b := w.plain("a"), w.plain("b")
		return s.Batch(gocql.LoggedBatch).Query(a.text, a.values...).Query(b.text, b.values...).Exec()
	}
	next := w.plain([]string{"a", "b"}[w.rng.IntN(2)])
	return s.Query(next.text, next.values...).Exec()
}

// load is a mixed load from many writers, which goes on from one run of a server to the next.
type load struct {
	t       *testing.T
	writers []*writer
	running sync.WaitGroup
	done    atomic.Int64 // writes acknowledged in this run
	// ending says that the server is about to go, so that errors are expected.
	// cut says that it has gone, whatever it may still reply.
	ending, cut atomic.Bool
}

func newLoad(t *testing.T) *load {
	l := &load{t: t}
	for id := range writers {
		l.writers = append(l.writers, &writer{id: id, rng: newRand(1 + id), version: int64(id) << 24, acknowledged: contents{}})
	}
	t.Cleanup(l.wait)
	return l
}

// start sets the writers going, and returns once so many writes have been acknowledged.
func (l *load) start(s session, writes int64) {
	l.done.Store(0)
	l.ending.Store(false)
	l.cut.Store(false)
	for _, w := range l.writers {
		l.running.Go(func() {
			for {
				err := w.step(s)
				if err != nil && (!l.ending.Load() || errors.Is(err, errNotApplied)) {
					l.t.Errorf("writer %d: %v", w.id, err)
				}
				if err != nil || l.cut.Load() {
					return
				}
				w.acknowledged = w.attempted
				l.done.Add(1)
			}
		})
	}
	eventually(l.t, "the writes are acknowledged", func() bool { return l.done.Load() >= writes || l.t.Failed() })
	l.ending.Store(true)
}

func (l *load) wait() {
	l.cut.Store(true)
	l.running.Wait()
}

// check compares the tables with what each writer was told.
func (l *load) check(s session) {
	l.t.Helper()
	for id, found := range l.read(s) {
		w := l.writers[id]
		if !maps.Equal(found, w.acknowledged) && !maps.Equal(found, w.attempted) {
			l.t.Fatalf("writer %d:\n%s", id, w.describe(found))
		}
		w.acknowledged = found
	}
}

func (l *load) read(s session) []contents {
	found := make([]contents, writers)
	for id := range found {
		found[id] = contents{}
	}
	for _, table := range []string{"a", "b", "conditional", "counters"} {
		var (
			id      int
			version int64
			stored  []byte
			r       = rowID{table: table}
		)
		columns, into := "writer, p, c, version", []any{&id, &r.p, &r.c, &version}
		if table != "counters" {
			columns, into = columns+", body", append(into, &stored)
		}
		iter := s.Query("SELECT " + columns + " FROM ks." + table).PageSize(100).Iter()
		for iter.Scan(into...) {
			if found[id][r] = version; table != "counters" && !bytes.Equal(stored, body(version)) {
				l.t.Errorf("writer %d, row %v: the body is not that of version %d", id, r, version)
			}
		}
		must(l.t, iter.Close())
	}
	return found
}

// describe lists the rows that are in doubt or wrong. Version 0 is no row.
func (w *writer) describe(found contents) string {
	lines := map[string]bool{}
	for _, rows := range []contents{found, w.acknowledged, w.attempted} {
		for r := range rows {
			if found[r] != w.acknowledged[r] || found[r] != w.attempted[r] {
				lines[fmt.Sprintf("%v: found %d, acknowledged %d, attempted %d", r, found[r], w.acknowledged[r], w.attempted[r])] = true
			}
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(lines)), "\n")
}
