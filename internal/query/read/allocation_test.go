//go:build !race

package read_test

import (
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
)

// The race detector makes a sync.Pool drop what it holds, so this file is left out under it.
func TestPlainReadsDoNotAllocate(t *testing.T) {
	db := open(t, nil)
	db.fill(1, 10, []byte("value"))
	db.run("UPDATE t SET s = 1 WHERE k = 1")
	for _, text := range []string{
		"SELECT k, a, s, v, ttl(v), writetime(v) FROM t WHERE k = ? AND a = 5 AND b = 0",
		"SELECT * FROM t WHERE k = ? AND a > 2 LIMIT 5",
	} {
		s, req, res := db.prepare(text), request(5000, number(1)), new(backend.Result)
		allocations := testing.AllocsPerRun(100, func() {
			res.Reset()
			if err := s.Execute(req, res); err != nil || res.RowCount == 0 {
				t.Fatal(res.RowCount, err)
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", text, allocations)
		}
	}
}
