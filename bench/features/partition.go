package main

import (
	"crypto/rand"
	"fmt"

	"github.com/ebbdb/ebb/internal/backend"
)

// Row n of the partition has g = n / groupSize, c = n and tag = n % tags. Its v is its place in a shuffle.
const (
	groupSize = 100
	tags      = 1000
	stride    = 7919 // a prime, so that v takes each value once
	padSize   = 400  // random bytes, which do not compress
	hits      = 1000 // of the queries whose result does not grow
)

func partitionFeatures() []feature {
	all := func(s sizes) int { return s.rows }
	groups := func(s sizes) int { return s.rows / groupSize }
	tagged := func(s sizes) int { return s.rows / tags }
	return []feature{
		{"INSERT each row", true, insertRows},
		write("FLUSH", "FLUSH f"),
		write("Set a static column", "UPDATE f.wide SET s = 1 WHERE p = 0"),
		read("One row", exactly(1), "SELECT * FROM f.wide WHERE p = 0 AND g = 7 AND c = 700"),
		read("Last 100 rows, ORDER BY DESC", exactly(100), "SELECT * FROM f.wide WHERE p = 0 ORDER BY g DESC LIMIT 100"),
		read("Multi-column slice of 100 rows", exactly(100), "SELECT * FROM f.wide WHERE p = 0 AND (g, c) > (7, 750) LIMIT 100"),
		read("DISTINCT", exactly(1), "SELECT DISTINCT p, s FROM f.wide"),
		read("PER PARTITION LIMIT 10", exactly(10), "SELECT * FROM f.wide PER PARTITION LIMIT 10"),
		read("Page through all rows", all, "SELECT * FROM f.wide WHERE p = 0"),
		read("Page through all in reverse", all, "SELECT c FROM f.wide WHERE p = 0 ORDER BY g DESC"),
		read("Page through a token range as JSON, with functions", all,
			"SELECT JSON c, v + 1, cast(tag AS text), writetime(v) FROM f.wide WHERE token(p) >= token(0)"),
		read("count, sum and max", exactly(1), "SELECT count(*), sum(tag), max(v) FROM f.wide WHERE p = 0"),
		read("GROUP BY, 100 rows in each", groups, "SELECT g, avg(v) FROM f.wide WHERE p = 0 GROUP BY g"),
		read("ALLOW FILTERING, 1 row in 1,000", tagged, "SELECT c FROM f.wide WHERE tag = 7 ALLOW FILTERING"),
		{"IN of 1 row in 100", false, func(s *session) error {
			n := s.rows / groupSize
			return s.query(n, "SELECT c FROM f.wide WHERE p = 0 AND (g, c) IN ("+join(n, func(g int) string { return fmt.Sprintf("(%d, %d)", g, g*groupSize) })+")")
		}},
		{"256 pages of 5,000 rows at once", false, func(s *session) error {
			return s.pipeline(256, "SELECT * FROM f.wide WHERE p = 0 AND g >= ? LIMIT 5000", func(n int, v []backend.Value) []backend.Value {
				return appendInts(v, n%10)
			})
		}},
		read("A condition that fails", exactly(1), "UPDATE f.wide SET v = 0 WHERE p = 0 AND g = 7 AND c = 700 IF tag = -1"),
		read("A static condition that fails", exactly(1), "UPDATE f.wide SET s = 2 WHERE p = 0 IF s = 0"),
		read("Conditional batch", exactly(1),
			"BEGIN BATCH UPDATE f.wide SET s = 1 WHERE p = 0 IF s = 1; UPDATE f.wide SET pad = 0x WHERE p = 0 AND g = 0 AND c = 1 APPLY BATCH"),
		write("CREATE INDEX", "CREATE INDEX ON f.wide (tag)"),
		write("CREATE INDEX USING 'sai'", "CREATE INDEX ON f.wide (v) USING 'sai'"),
		read("By index, 1 row in 1,000", tagged, "SELECT c FROM f.wide WHERE tag = 7"),
		read("By SAI index, 1 row", exactly(1), "SELECT c FROM f.wide WHERE v = 7"),
		read("By SAI index, a range of 1,000 scattered rows", exactly(hits), fmt.Sprintf("SELECT c FROM f.wide WHERE v >= 0 AND v < %d", hits)),
		read("By SAI index, a range of all rows", all, "SELECT c FROM f.wide WHERE v >= 0"),
		write("ALTER TABLE DROP", "ALTER TABLE f.wide DROP pad"),
		{"DELETE half the rows as a range, with two indexes", true, func(s *session) error {
			return s.query(0, fmt.Sprintf("DELETE FROM f.wide WHERE p = 0 AND g < %d", s.rows/groupSize/2))
		}},
		read("First row behind that range", exactly(1), "SELECT * FROM f.wide WHERE p = 0 LIMIT 1"),
		{"DELETE a range in each group, with two indexes", true, func(s *session) error {
			return s.pipeline(groups(s.sizes), "DELETE FROM f.wide WHERE p = 0 AND g = ? AND c < ?", func(g int, v []backend.Value) []backend.Value {
				return appendInts(v, g, g*groupSize+2)
			})
		}},
		read("First row behind those ranges", exactly(1), "SELECT * FROM f.wide WHERE p = 0 LIMIT 1"),
		write("COMPACT", "COMPACT f"),
		write("DELETE the partition, with two indexes", "DELETE FROM f.wide WHERE p = 0"),
		read("Read the deleted partition", exactly(0), "SELECT * FROM f.wide WHERE p = 0"),
	}
}

func insertRows(s *session) error {
	return s.pipeline(s.rows, "INSERT INTO f.wide (p, g, c, v, tag, pad) VALUES (0, ?, ?, ?, ?, ?)", func(n int, v []backend.Value) []backend.Value {
		pad := make([]byte, padSize)
		rand.Read(pad)
		return append(appendInts(v, n/groupSize, n, n*stride%s.rows, n%tags), backend.Value{Bytes: pad})
	})
}

func exactly(n int) func(sizes) int { return func(sizes) int { return n } }

// read is a statement that may be repeated, and the number of rows that it must return.
func read(name string, want func(sizes) int, text string) feature {
	return feature{name, false, func(s *session) error { return s.query(want(s.sizes), text) }}
}

func write(name, text string) feature {
	return feature{name, true, func(s *session) error { return s.query(0, text) }}
}
