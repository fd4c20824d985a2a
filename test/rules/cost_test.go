package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/types"
)

const (
	columns   = " (k int PRIMARY KEY, a text, b blob, n int)"
	insertRow = " (k, a, b, n) VALUES (?, 'sensor', 0x0123456789abcdef0123456789abcdef0123456789abcdef, 1) USING TTL 3600"
	rowCount  = 20000
)

func openCosted(tb testing.TB) *database {
	return open(tb, vfs.NewMem(), "CREATE TABLE plain"+columns,
		"CREATE TABLE guarded"+columns+" WITH retention = {'require_ttl': true, 'min_ttl': 60, 'max_ttl': 86400}",
		"CREATE TABLE whole"+columns+" WITH retention = {'unit': 'row'}")
}

// loop returns a function that runs a prepared statement for the next of rowCount keys.
func (db *database) loop(text string) func() {
	s, req, res := db.prepare(text), request(make([]byte, 4)), new(backend.Result)
	k := int32(0)
	return func() {
		k = (k + 1) % rowCount
		types.AppendInt(req.Values[0].Bytes[:0], k)
		res.Reset()
		if err := s.Execute(req, res); err != nil {
			db.tb.Fatal(err)
		}
	}
}

func repeat(n int, f func()) time.Duration {
	start := time.Now()
	for range n {
		f()
	}
	return time.Since(start)
}

// compare runs the two in short turns and reports medians, which a busy machine hardly moves.
func compare(b *testing.B, measured, base func()) {
	const turn = 100
	var times [2][]time.Duration
	for b.Loop() {
		times[0], times[1] = append(times[0], repeat(turn, measured)), append(times[1], repeat(turn, base))
	}
	median := func(all []time.Duration) float64 {
		return float64(slices.Sorted(slices.Values(all))[len(all)/2]) / turn
	}
	b.ReportMetric(median(times[0]), "ns/op")
	b.ReportMetric(median(times[1]), "base-ns/op")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
}

// BenchmarkGuard compares an INSERT under all three guards with one under none.
func BenchmarkGuard(b *testing.B) {
	db := openCosted(b)
	compare(b, db.loop("INSERT INTO guarded"+insertRow), db.loop("INSERT INTO plain"+insertRow))
}

// BenchmarkPartialUpdate compares an UPDATE that keeps the deadline of a whole row with a read of
// a row of an ordinary table and then an UPDATE of it.
func BenchmarkPartialUpdate(b *testing.B) {
	for _, place := range []string{"memtable", "file"} {
		b.Run(place, func(b *testing.B) {
			db := openCosted(b)
			repeat(rowCount, db.loop("INSERT INTO whole"+insertRow))
			repeat(rowCount, db.loop("INSERT INTO plain"+insertRow))
			if place == "file" {
				db.run("FLUSH")
			}
			read, write := db.loop("SELECT ttl(n) FROM plain WHERE k = ?"), db.loop("UPDATE plain USING TTL 3600 SET n = 2 WHERE k = ?")
			compare(b, db.loop("UPDATE whole SET n = 2 WHERE k = ?"), func() { read(); write() })
		})
	}
}
