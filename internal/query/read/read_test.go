package read_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/read"
	"github.com/ebbdb/ebb/internal/query/selection"
	"github.com/ebbdb/ebb/internal/quota"
)

var pagedQueries = []string{
	"SELECT * FROM t",
	"SELECT * FROM t PER PARTITION LIMIT 3 LIMIT 20",
	"SELECT * FROM t WHERE a > 6 ALLOW FILTERING",
	"SELECT * FROM t WHERE a IN (0, 7) AND b = 1 PER PARTITION LIMIT 1 ALLOW FILTERING",
	"SELECT * FROM t WHERE s > 3 AND v = 0x01 ALLOW FILTERING",
	"SELECT * FROM t WHERE k IN (0, 1, 2, 3, 9, 10, 11) PER PARTITION LIMIT 7",
	"SELECT * FROM t WHERE k = 0 AND a IN (1, 3, 4) ORDER BY a DESC",
	"SELECT * FROM t WHERE k = 0 AND a IN (1, 3, 4) AND b IN (0, 1, 2) ORDER BY a DESC",
	"SELECT DISTINCT k, s FROM t",
	"SELECT k, s, count(*) FROM t GROUP BY k",
	"SELECT k, a, max(b) FROM t GROUP BY k, a PER PARTITION LIMIT 4",
	"SELECT a, count(v) FROM t WHERE k = 0 GROUP BY a ORDER BY a DESC LIMIT 6",
}

// scatter writes partitions of very different sizes, some with nothing but a static row.
func scatter(db database) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		k := random.IntN(1 + random.IntN(9))
		db.run("INSERT INTO t (k, a, b, v) VALUES (%d, %d, %d, 0x0%d) USING TTL %d",
			k, random.IntN(8), random.IntN(8), random.IntN(2), 10*random.IntN(4))
	}
	for k := 0; k < 14; k += 2 {
		db.run("INSERT INTO t (k, s) VALUES (%d, %[1]d)", k)
	}
	db.run("ADVANCE CLOCK BY 10")
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	plain := open(t, nil)
	counting := open(t, &plan.Limits{TombstoneWarnThreshold: 1e6, TombstoneFailureThreshold: 1e6, MaxExpiry: plan.MaxExpiry2106})
	scatter(plain)
	scatter(counting)
	for _, text := range pagedQueries {
		whole := plain.run("%s", text)
		if whole.RowCount == 0 {
			t.Errorf("%s: no rows", text)
		}
		for _, db := range []database{plain, counting} {
			for _, size := range []int{1, 2, 3, 19, 5000} {
				var rows []byte
				for _, page := range db.pages(text, size) {
					if rows = append(rows, page.Rows...); page.RowCount > size {
						t.Errorf("%s: %d rows in a page of %d", text, page.RowCount, size)
					}
				}
				if !bytes.Equal(rows, whole.Rows) {
					t.Errorf("%s: pages of %d differ from the whole", text, size)
				}
			}
		}
	}
}

func FuzzPagingState(f *testing.F) {
	db := open(f, nil)
	scatter(db)
	var statements []backend.Statement
	for i, text := range pagedQueries {
		statements = append(statements, db.prepare(text))
		state := db.execute(statements[i], request(2)).PagingState
		f.Add(state)
		f.Add(state[:len(state)/2])
		f.Add(append(bytes.Clone(state), 0xff))
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		req := request(2)
		req.PagingState = state
		for i, s := range statements {
			var res backend.Result
			if err := s.Execute(req, &res); err != nil && code(err) != cqlerr.Protocol || res.RowCount > 2 {
				t.Errorf("%s: %d rows, error %v", pagedQueries[i], res.RowCount, err)
			}
		}
	})
}

func code(err error) cqlerr.Code {
	if refusal := new(cqlerr.Error); errors.As(err, &refusal) {
		return refusal.Code
	}
	return cqlerr.Server
}

func TestResultsShareAQuota(t *testing.T) {
	const rowBytes, limit = 100 << 10, 2 << 20
	db := open(t, nil)
	db.fill(1, 30, make([]byte, rowBytes))
	memory := quota.New(limit)
	run := func(text string, pageSize int) (*backend.Result, error) {
		res := &backend.Result{Memory: quota.Claim{Quota: memory}}
		return res, db.prepare(text).Execute(request(pageSize), res)
	}

	var held []*backend.Result
	for _, want := range []int{limit/2/rowBytes + 1, 1} {
		page, err := run("SELECT v FROM t", 5000)
		if held = append(held, page); err != nil || page.RowCount != want || len(page.PagingState) == 0 {
			t.Errorf("a page has %d rows, want %d and more to come: %v", page.RowCount, want, err)
		}
	}
	res, err := run("SELECT v FROM t LIMIT 15", 0)
	if code(err) != cqlerr.Overloaded {
		t.Errorf("without paging, beside the pages: %v", err)
	}
	for _, r := range append(held, res) {
		r.Reset()
	}
	if res, err = run("SELECT v FROM t LIMIT 15", 0); err != nil {
		t.Errorf("without paging, alone: %v", err)
	}
	res.Reset()
	if res, err = run("SELECT v FROM t", 0); code(err) != cqlerr.Invalid {
		t.Errorf("without paging, over the whole quota: %v", err)
	}
	if res.Reset(); memory.Used() != 0 {
		t.Errorf("%d bytes are still claimed", memory.Used())
	}
}

func TestLargeResults(t *testing.T) {
	const rowBytes = 1 << 20
	db := open(t, nil)
	db.fill(1, read.MaxUnpagedBytes/rowBytes+1, nil)
	s, big := db.prepare("SELECT (blob)? FROM t"), make([]byte, rowBytes)

	page := db.execute(s, request(5000, big))
	if page.RowCount != read.MaxPageBytes/rowBytes || len(page.PagingState) == 0 {
		t.Errorf("a page of large rows has %d, and the paging state %x", page.RowCount, page.PagingState)
	}
	room := make([]byte, 0, read.MaxUnpagedBytes+2*rowBytes)
	err := s.Execute(request(0, big), &backend.Result{Rows: room})
	if code(err) != cqlerr.Invalid || !strings.Contains(err.Error(), "set a page size") {
		t.Errorf("without paging: %v", err)
	}
	db.fill(2, 1, big)
	wide := db.prepare("SELECT v" + strings.Repeat(", v", selection.MaxRowBytes/rowBytes) + " FROM t WHERE k = 2")
	if err := wide.Execute(request(5000), &backend.Result{Rows: room}); err == nil || !strings.Contains(err.Error(), "A row of the result") {
		t.Errorf("one large row: %v", err)
	}
}

func TestAggregatesOutlastAReader(t *testing.T) {
	const rows = 70_000
	db := open(t, nil)
	db.fill(1, rows, nil)
	db.fill(2, 3, nil)
	for text, want := range map[string][]int64{
		"SELECT count(*), max(a) FROM t":                             {rows + 3, rows - 1},
		"SELECT count(*), a FROM t WHERE k = 1 ORDER BY a DESC":      {rows, rows - 1},
		"SELECT count(*) FROM t WHERE k IN (1, 2) GROUP BY k":        {rows, 3},
		"SELECT k FROM t WHERE b = 0 AND a = 2 ALLOW FILTERING":      {1, 2},
		"SELECT count(*) FROM t WHERE b = 1 LIMIT 1 ALLOW FILTERING": {0},
	} {
		if got := numbers(db.run("%s", text)); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", text, got, want)
		}
	}
}

func TestWarningsAndQuickness(t *testing.T) {
	db := open(t, nil)
	for _, c := range []struct {
		text, warning string
		quick         bool
	}{
		{"SELECT * FROM t WHERE k = 1", "", true},
		{"SELECT * FROM t WHERE k IN (1, 2)", "", false},
		{"SELECT * FROM t WHERE k = 1 AND v = 0x ALLOW FILTERING", "", false},
		{"SELECT count(*) FROM t WHERE k = 1", "", false},
		{"SELECT count(*) FROM t WHERE token(k) > 1", "", false},
		{"SELECT k FROM t GROUP BY k", "Aggregation query used without partition key", false},
		{"SELECT max(a) FROM t WHERE k IN (1, 2)", "Aggregation query used on multiple partition keys (IN restriction)", false},
	} {
		s := db.prepare(c.text)
		if warning := strings.Join(db.execute(s, request(0)).Warnings, ""); warning != c.warning || s.Quick() != c.quick {
			t.Errorf("%s: warning %q, quick %v", c.text, warning, s.Quick())
		}
	}
}

func TestTombstoneThresholds(t *testing.T) {
	db := open(t, &plan.Limits{TombstoneWarnThreshold: 3, TombstoneFailureThreshold: 6, MaxExpiry: plan.MaxExpiry2106})
	for k, dead := range map[int]int{1: 3, 2: 4, 3: 7} {
		db.fill(k, 10, []byte{1})
		for a := range dead {
			db.run("DELETE FROM t WHERE k = %d AND a = %d AND b = 0", k, a+1)
		}
	}
	for _, quiet := range []string{"SELECT * FROM t WHERE k = 1", "SELECT * FROM t WHERE k = 3 LIMIT 1", "SELECT DISTINCT k FROM t"} {
		if warnings := db.run("%s", quiet).Warnings; len(warnings) > 0 {
			t.Errorf("%s: %q", quiet, warnings)
		}
	}
	// Together the two partitions are over the failure threshold, but each is counted by itself.
	want := "Read 6 live rows and 4 tombstone cells for query SELECT a FROM ks.t WHERE k IN (1, 2); " +
		"token -3248873570005575792 (see tombstone_warn_threshold)"
	if got := db.run("SELECT a FROM t WHERE k IN (1, 2)").Warnings; !slices.Equal(got, []string{want}) {
		t.Errorf("warnings %q, want %q", got, want)
	}
	for _, failing := range []string{"SELECT * FROM t WHERE k = 3", "SELECT count(*) FROM t"} {
		err := db.prepare(failing).Execute(request(0), new(backend.Result))
		if code(err) != cqlerr.ReadFailure || !strings.Contains(err.Error(), "READ_TOO_MANY_TOMBSTONES") {
			t.Errorf("%s: %v", failing, err)
		}
	}
}

func TestResultWaitsForWhatItRead(t *testing.T) {
	db := open(t, nil)
	db.fill(1, 1, nil)
	deleted := db.run("DELETE FROM t WHERE k = 1").Position
	if res := db.run("SELECT * FROM t WHERE k = 1 AND a = 0 AND b = 0"); res.RowCount != 0 || max(res.Position, db.backend.Durable()) < deleted {
		t.Errorf("%d rows at position %d, after a delete at %d", res.RowCount, res.Position, deleted)
	}
}

func BenchmarkSelect(b *testing.B) {
	const rows = 1000
	db := open(b, nil)
	db.fill(1, rows, make([]byte, 100))
	for name, text := range map[string]string{
		"point": "SELECT a, v, ttl(v) FROM t WHERE k = ? AND a = 5 AND b = 0",
		"slice": "SELECT a, v FROM t WHERE k = ?",
		"count": "SELECT count(*) FROM t WHERE k = ?",
		"scan":  "SELECT * FROM t WHERE token(k) >= token(?)",
	} {
		s, req, res := db.prepare(text), request(5000, number(1)), new(backend.Result)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				res.Reset()
				if err := s.Execute(req, res); err != nil || res.RowCount == 0 {
					b.Fatal(res.RowCount, err)
				}
			}
		})
	}
}
