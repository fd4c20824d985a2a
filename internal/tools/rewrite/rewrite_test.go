package rewrite_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/resume"
	"github.com/ebbdb/ebb/internal/tools/rewrite"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

func run(ctx context.Context, table *scan.Table, o rewrite.Options, scanning scan.Options, dir string) (*rewrite.Report, error) {
	job, err := rewrite.New(table, o)
	if err != nil {
		return nil, err
	}
	state, err := resume.Open(filepath.Join(dir, "state"), job.String())
	if err != nil {
		return nil, err
	}
	return job.Run(ctx, scanning, state)
}

// twice rewrites a table, and checks that a dry run foretold it and that a second run changes nothing.
func twice(t *testing.T, table *scan.Table, o rewrite.Options) *rewrite.Report {
	t.Helper()
	job, err := rewrite.New(table, o)
	if err != nil {
		t.Fatal(err)
	}
	foretold, err := job.Count(t.Context(), scan.Options{})
	first, firstErr := run(t.Context(), table, o, scan.Options{}, t.TempDir())
	second, secondErr := run(t.Context(), table, o, scan.Options{}, t.TempDir())
	if err := errors.Join(err, firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	if foretold.Cells != first.Cells || foretold.RowsChanged != first.RowsChanged {
		t.Errorf("the dry run said\n%sand the run\n%s", foretold.Text(), first.Text())
	}
	if second.RowsChanged != 0 {
		t.Errorf("the second run said\n%s", second.Text())
	}
	return first
}

func TestShortenThenMore(t *testing.T) {
	t.Parallel()
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, a int, b text) WITH default_time_to_live = 90000")
	now := s.Second()
	s.RunAt(now-9000, "INSERT INTO ks.t (k, a, b) VALUES (0, 0, 'x')", "INSERT INTO ks.t (k, a, b) VALUES (1, 1, 'x')",
		"INSERT INTO ks.t (k, a) VALUES (2, 2)", "UPDATE ks.t USING TTL 0 SET b = 'kept' WHERE k = 2")
	s.RunAt(now-1000, "UPDATE ks.t SET b = 'new' WHERE k = 1", "INSERT INTO ks.t (k, a, b) VALUES (3, null, '')",
		"INSERT INTO ks.t (k, a) VALUES (4, 4) USING TTL 2000", "INSERT INTO ks.t (k, a) VALUES (5, 5) USING TTL 0",
		"INSERT INTO ks.t (k) VALUES (6)", "UPDATE ks.t USING TTL 2000 SET a = 6 WHERE k = 6")
	s.Run(fmt.Sprintf("INSERT INTO ks.t (k, a) VALUES (7, 7) USING TTL 0 AND TIMESTAMP %d", int64(1_700_000_000_000)),
		fmt.Sprintf("INSERT INTO ks.t (k, a) VALUES (8, 8) USING TTL 0 AND TIMESTAMP %d", now*1e9))
	table, odd := s.Open("t", scan.ProbeExact), []string{"k = 7: a=7@+0/never |never", "k = 8: a=8@+0/never |never"}

	report := twice(t, table, rewrite.Options{TTL: 5000})
	s.Expect("t", now, append([]string{
		"k = 1: b='new'@+1/4000 |4000",
		"k = 2: b='kept'@+30/never |never",
		"k = 3: b=''@+11/4000 |4000",
		"k = 4: a=4@+20/1000 |1000",
		"k = 5: a=5@+30/never |never",
		"k = 6: a=6@+50/1000 |4000",
	}, odd...)...)
	if want := (rewrite.CellCounts{Shortened: 2, Deleted: 4, Permanent: 2, Sooner: 2, NoWriteTime: 2}); report.Cells != want || report.RowsDeleted != 1 {
		t.Errorf("got %+v, want %+v and a row deleted", report.Counts, want)
	}
	if want := s.CQL("ALTER TABLE ks.t WITH default_time_to_live = 5000;"); report.Alter != want {
		t.Errorf("got %q, want %q", report.Alter, want)
	}

	twice(t, table, rewrite.Options{TTL: 6000, Permanent: true, Extend: true})
	s.Expect("t", now, append([]string{
		"k = 1: b='new'@+2/5000 |5000",
		"k = 3: b=''@+12/5000 |5000",
		"k = 4: a=4@+21/5000 |5000",
		"k = 5: a=5@+31/5000 |5000",
		"k = 6: a=6@+51/5000 |5000",
	}, odd...)...)

	twice(t, table, rewrite.Options{NoExpiry: true})
	s.Run("DELETE a FROM ks.t WHERE k = 4")
	if got := s.Dump("t", now); got[0] != "k = 1: b='new'@+3/never |never" || got[2] != "k = 4: |never" {
		t.Errorf("after --no-expiry:\n%s", strings.Join(got, "\n"))
	}
}

func TestCollectionsAndStatics(t *testing.T) {
	t.Parallel()
	s := toolstest.Start(t, `CREATE TYPE ks.pair (a int, "B" tuple<int, int>)`,
		`CREATE TABLE ks."T" (k int, "C" tuple<int, text>, s int STATIC, ss set<int> STATIC, f frozen<list<int>>, l list<int>,
			m map<text, int>, t tuple<int, int>, u pair, z set<frozen<tuple<int, int>>>, PRIMARY KEY (k, "C")) WITH default_time_to_live = 90000`)
	now, row := s.Second(), `WHERE k = 1 AND "C" = (1, 'c')`
	s.RunAt(now-9000, `INSERT INTO ks."T" (k, "C", ss, l, m, u, z) VALUES (1, (1, 'c'), {1}, [1, 2], {'old': 1}, {a: 1}, {(1, 1)})`,
		`INSERT INTO ks."T" (k, s) VALUES (2, 2)`)
	s.RunAt(now-1000, `UPDATE ks."T" SET s = 1, ss = ss + {2}, f = [9], l = l + [3], m['new'] = 2, t = (4, null), u."B" = (5, 5), z = z + {(2, 2), (3, 3)} `+row,
		`UPDATE ks."T" USING TTL 0 SET l = l + [4] `+row)
	s.RunAt(now-9000, `UPDATE ks."T" SET l = l + [5] `+row)
	table := s.Open("T", scan.ProbeExact)
	const rest = ` m['new']=2@+1/4000 t=(4, null)@+1/4000 u.B=(5, 5)@+1/4000 z{(2, 2)}@+1/4000 z{(3, 3)}@+1/4000 |never`
	const static = "k = 1: s=1@+1/4000 ss{2}@+1/4000 |4000"

	if report := twice(t, table, rewrite.Options{TTL: 5000}); report.Cells.InList != 4 {
		t.Errorf("without --lists: %+v", report.Cells)
	}
	s.Expect("T", now, `k = 1 AND "C" = (1, 'c'): f=[9]@+1/4000 l[]=1@+0/81000 l[]=2@+0/81000 l[]=3@+0/89000 l[]=4@+10/never l[]=5@+0/81000`+rest, static)

	twice(t, table, rewrite.Options{TTL: 5000, Lists: true})
	s.Expect("T", now, `k = 1 AND "C" = (1, 'c'): f=[9]@+1/4000 l[]=3@+1/4000 l[]=4@+10/never`+rest, static)
}

func TestMarkers(t *testing.T) {
	t.Parallel()
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, v int)")
	now := s.Second()
	s.RunAt(now-1000,
		"INSERT INTO ks.t (k) VALUES (1) USING TTL 90000",
		"INSERT INTO ks.t (k) VALUES (2)", "UPDATE ks.t USING TTL 90000 SET v = 2 WHERE k = 2",
		"INSERT INTO ks.t (k, v) VALUES (3, 3) USING TTL 90000", "INSERT INTO ks.t (k) VALUES (3) USING TTL 80000")
	report, err := run(t.Context(), s.Open("t", scan.ProbeExact), rewrite.Options{TTL: 5000}, scan.Options{}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(report.Markers.Examples)
	want := rewrite.MarkerCounts{Changed: 2, Permanent: 1}
	if s.Ebb != nil {
		s.Expect("t", now, "k = 1: |4000", "k = 2: v=2@+21/4000 |never", "k = 3: v=3@+31/4000 |4000")
	} else { // where no cell tells the timestamp of the first marker, or of the last
		s.Expect("t", now, "k = 1: |89000", "k = 2: v=2@+21/4000 |never", "k = 3: v=3@+31/4000 |79000")
		want = rewrite.MarkerCounts{Permanent: 1, Unchanged: 2, Examples: []string{"k = 1", "k = 3"}}
	}
	if fmt.Sprint(report.Markers) != fmt.Sprint(want) {
		t.Errorf("got %+v, want %+v", report.Markers, want)
	}
}

func TestInferredMarkersFollowTheirCells(t *testing.T) {
	t.Parallel()
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, v int)")
	now := s.Second()
	s.RunAt(now-1000, "INSERT INTO ks.t (k, v) VALUES (1, 1) USING TTL 90000")
	s.RunAt(now-9000, "INSERT INTO ks.t (k, v) VALUES (2, 2) USING TTL 90000")
	report := twice(t, s.Open("t", scan.ProbeOff), rewrite.Options{TTL: 5000})
	s.Expect("t", now, "k = 1: v=1@+1/4000 |4000")
	if said := strings.Contains(report.Text(), "2  row markers inferred"); said != (s.Ebb == nil) {
		t.Errorf("on %s:\n%s", s.Server, report.Text())
	}
}

func TestLostRepliesLeaveListsRight(t *testing.T) {
	t.Parallel()
	s := toolstest.Start(t, "CREATE TABLE ks.t (k text PRIMARY KEY, l list<text>) WITH default_time_to_live = 90000")
	now := s.Second()
	s.RunAt(now-9000, "UPDATE ks.t SET l = l + ['old', 'older'] WHERE k = 'k'")
	s.RunAt(now-1000, "UPDATE ks.t SET l = l + ['unlucky', 'b', 'c'] WHERE k = 'k'")
	s.RunAt(now-8000, "UPDATE ks.t SET l = l + ['old'] WHERE k = 'k'")
	flaky := s.Flaky("unlucky", 1)
	table, err := scan.Open(t.Context(), flaky.Client, s.Name("t"), scan.ProbeExact)
	if err == nil {
		_, err = run(t.Context(), table, rewrite.Options{TTL: 5000, Lists: true}, scan.Options{Workers: 1}, t.TempDir())
	}
	if err != nil || flaky.Lost.Load() == 0 {
		t.Fatalf("%d replies lost: %v", flaky.Lost.Load(), err)
	}
	s.Expect("t", now, "k = 'k': l[]='unlucky'@+1/4000 l[]='b'@+1/4000 l[]='c'@+1/4000 |4000")
}

func TestInterruptedUnderWriters(t *testing.T) {
	t.Parallel()
	const rows = 300
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, a int, m map<int, int>)")
	now := s.Second()
	s.Fill(now-1000, rows, "INSERT INTO ks.t (k, a, m) VALUES (%d, 0, {0: 0, 1: 0}) USING TTL 90000")
	table, dir := s.Open("t", scan.ProbeExact), t.TempDir()

	// The writer's TTL is one that the rewrite leaves alone, so each row has one right outcome in any order.
	writes := [...]struct{ cql, outcome string }{
		{"UPDATE ks.t USING TTL 3000 AND TIMESTAMP %d SET a = 1, m[1] = 1 WHERE k = %d", "a=1@+0/3000 m[0]=0@+1/4000 m[1]=1@+0/3000 |4000"},
		{"DELETE FROM ks.t USING TIMESTAMP %d WHERE k = %d", ""},
		{"UPDATE ks.t USING TTL 3000 AND TIMESTAMP %d SET m = {2: 2} WHERE k = %d", "a=0@+1/4000 m[2]=2@+0/3000 |4000"},
	}
	var want []string
	written := make(chan error, 1)
	go func() {
		var err error
		for k := 0; k < rows && err == nil; k++ {
			w := writes[k%len(writes)]
			if err = s.Session.Query(s.CQL(fmt.Sprintf(w.cql, now*1e6, k))).WithNowInSeconds(int(now)).Exec(); w.outcome != "" {
				want = append(want, fmt.Sprintf("k = %d: %s", k, w.outcome))
			}
		}
		written <- err
	}()

	for runs := 1; ; runs++ {
		ctx, interrupt := context.WithCancel(t.Context())
		progress := func(_ float64, done int64) {
			if done > rows/8 {
				interrupt()
			}
		}
		report, err := run(ctx, table, rewrite.Options{TTL: 5000}, scan.Options{Progress: progress}, dir)
		interrupt()
		if err == nil && runs > 1 && report.Resumed && report.Rows < rows/2 {
			break
		}
		if !errors.Is(err, context.Canceled) || runs > 50 {
			t.Fatalf("run %d: %v, %+v", runs, err, report)
		}
	}
	if err := <-written; err != nil {
		t.Fatal(err)
	}
	slices.Sort(want)
	s.Expect("t", now, want...)
}
