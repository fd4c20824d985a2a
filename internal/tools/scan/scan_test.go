package scan_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

// lines gathers a line for each row that a scan hands over.
type lines struct {
	sync.Mutex
	all  []string
	show func(*scan.Row) string
}

func (l *lines) handle(_ context.Context, _ int, page *scan.Page) error {
	l.Lock()
	defer l.Unlock()
	for i := range page.Rows {
		l.all = append(l.all, l.show(&page.Rows[i]))
	}
	return nil
}

func (l *lines) sorted() []string { return slices.Sorted(slices.Values(l.all)) }

func scanAll(t *testing.T, table *scan.Table, show func(*scan.Row) string) []string {
	t.Helper()
	rows := &lines{show: show}
	if err := table.Scanner(scan.Options{}).All(t.Context(), rows.handle); err != nil {
		t.Fatal(err)
	}
	return rows.sorted()
}

func life(expiry, start int64) string {
	if expiry == scan.Never {
		return "never"
	}
	return fmt.Sprint(expiry - start)
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestCells(t *testing.T) {
	s := toolstest.Start(t, "CREATE TYPE ks.pair (a int, b int, c int)",
		`CREATE TABLE ks."Odd" ("Key" int, "select" tuple<int, text>, s int STATIC, l list<int>, m map<text, int>, n tuple<int, int>,
			u pair, "v v" text, z set<int>, PRIMARY KEY ("Key", "select"))`)
	start, row := s.Second(), `WHERE "Key" = 1 AND "select" = (1, 'a')`
	s.RunAt(start,
		`INSERT INTO ks."Odd" ("Key", "select", s, "v v", l, n) VALUES (1, (1, 'a'), 5, '', [7], (null, null)) USING TTL 1000`,
		`UPDATE ks."Odd" USING TTL 2000 SET m['x'] = 1, u.b = 2, z = z + {3}, l = l + [8] `+row,
		`UPDATE ks."Odd" SET m['y'] = 2 `+row,
		`INSERT INTO ks."Odd" ("Key", "select") VALUES (1, (2, null))`,
		`INSERT INTO ks."Odd" ("Key", s) VALUES (2, 6)`)
	table := s.Open("Odd", scan.ProbeExact)
	expect(t, scanAll(t, table, func(r *scan.Row) string {
		line := r.Where(table.Schema) + ":"
		for _, c := range r.Cells {
			line += fmt.Sprintf(" %s/%x/%d=%x@%d+%s", c.Column, c.Path, c.Index, c.Value, c.Timestamp-start*1e6, life(c.Expiry, start))
		}
		return line
	}),
		`"Key" = 1 AND "select" = (1, 'a'): l//0=00000007@0+1000 l//1=00000008@10+2000 m/78/0=00000001@10+2000 m/79/0=00000002@20+never`+
			` n//0=ffffffffffffffff@0+1000 u//1=00000002@10+2000 v v//0=@0+1000 z/00000003/0=@10+2000`,
		`"Key" = 1 AND "select" = (2, null):`,
		`"Key" = 1: s//0=00000005@0+1000`,
		`"Key" = 2: s//0=00000006@40+never`)
}

func TestMarkers(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, v int) WITH default_time_to_live = 9000")
	start := s.Second()
	s.RunAt(start,
		"INSERT INTO ks.t (k, v) VALUES (1, 1) USING TTL 1000",
		"INSERT INTO ks.t (k) VALUES (2) USING TTL 1001", "UPDATE ks.t USING TTL 1000 SET v = 1 WHERE k = 2",
		"INSERT INTO ks.t (k) VALUES (3) USING TTL 0", "UPDATE ks.t USING TTL 1000 SET v = 1 WHERE k = 3",
		"INSERT INTO ks.t (k) VALUES (4) USING TTL 77777",
		"UPDATE ks.t USING TTL 1000 SET v = 1 WHERE k = 5")
	evidence := [...]string{"absent", "read", "outlives", "covered", "inferred"}
	markers := func(probe scan.Probe) []string {
		return scanAll(t, s.Open("t", probe), func(r *scan.Row) string {
			switch m := r.Marker; {
			case m.Evidence == scan.Absent:
				return fmt.Sprint(r.Key[0][3], " absent")
			case m.Evidence == scan.Inferred && len(r.Cells) == 0: // counted from the time of the scan
				return fmt.Sprint(r.Key[0][3], " inferred ", (m.Expiry-start)/1000*1000)
			}
			return fmt.Sprint(r.Key[0][3], " ", evidence[r.Marker.Evidence], " ", life(r.Marker.Expiry, start))
		})
	}
	if s.Ebb != nil {
		expect(t, markers(scan.ProbeExact), "1 read 1000", "2 read 1001", "3 read never", "4 read 77777", "5 absent")
		return
	}
	expect(t, markers(scan.ProbeExact), "1 covered 1000", "2 outlives 1001", "3 outlives never", "4 outlives 77777", "5 covered 1000")
	expect(t, markers(scan.ProbePermanent), "1 inferred 1000", "2 inferred 1000", "3 outlives never", "4 outlives 77777", "5 inferred 1000")
	expect(t, markers(scan.ProbeOff), "1 inferred 1000", "2 inferred 1000", "3 inferred 1000", "4 inferred 9000", "5 inferred 1000")

	s.Run("ALTER KEYSPACE " + s.Keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}")
	if table := s.Open("t", scan.ProbeExact); table.CanProbe() || !strings.Contains(table.WhyInferred, "read_repair") {
		t.Errorf("a replicated table may be probed: %q", table.WhyInferred)
	}
	s.Run("ALTER TABLE ks.t WITH read_repair = 'NONE'")
	if !s.Open("t", scan.ProbeExact).CanProbe() {
		t.Error("a table without read repair may not be probed")
	}
}

func TestEveryRowOnce(t *testing.T) {
	const partitions, wide = 300, 200
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int, c int, s int STATIC, PRIMARY KEY (k, c))")
	var inserts []string
	for i := range partitions + wide {
		inserts = append(inserts, fmt.Sprintf("INSERT INTO ks.t (k, c) VALUES (%d, %d)", min(i, partitions), i))
	}
	for batch := range slices.Chunk(inserts, 100) {
		s.Run("BEGIN UNLOGGED BATCH " + strings.Join(batch, "; ") + " APPLY BATCH")
	}
	s.Run(fmt.Sprintf("UPDATE ks.t SET s = 1 WHERE k = %d", partitions))
	table := s.Open("t", scan.ProbeOff)
	key := func(r *scan.Row) string { return r.Where(table.Schema) }
	all := scanAll(t, table, key)
	if len(all) != len(inserts)+1 || len(slices.Compact(slices.Clone(all))) != len(all) {
		t.Fatalf("a scan gave %d rows, want %d that differ", len(all), len(inserts)+1)
	}

	t.Run("a page is handled again", func(t *testing.T) {
		rows, failed := &lines{show: key}, false
		scanner := table.Scanner(scan.Options{Workers: 1})
		err := scanner.All(t.Context(), func(ctx context.Context, worker int, page *scan.Page) error {
			if !failed && slices.ContainsFunc(page.Rows, func(r scan.Row) bool { return r.Static }) {
				failed = true
				return io.ErrUnexpectedEOF
			}
			return rows.handle(ctx, worker, page)
		})
		if err != nil || !failed {
			t.Fatal(err, failed)
		}
		expect(t, rows.sorted(), all...)
	})

	t.Run("resumed", func(t *testing.T) {
		rows, left, stop := &lines{show: key}, scan.Ring(), errors.New("stop")
		for runs := 0; len(left) > 0; runs++ {
			saves := 0
			err := table.Scanner(scan.Options{}).Resume(t.Context(), left, func(ranges []scan.Range) error {
				if left, saves = ranges, saves+1; saves == 40 {
					return stop
				}
				return nil
			}, rows.handle)
			if runs == 0 && err == nil || err != nil && !errors.Is(err, stop) || runs > 20 {
				t.Fatalf("run %d: %v", runs, err)
			}
		}
		expect(t, slices.Compact(rows.sorted()), all...)
	})

	t.Run("sampled", func(t *testing.T) {
		for _, wanted := range []int64{20, 1e6} {
			rows := &lines{show: key}
			share, err := table.Scanner(scan.Options{}).Sample(t.Context(), wanted, rows.handle)
			if err != nil || int64(len(rows.all)) < min(wanted, int64(len(all))) || len(slices.Compact(rows.sorted())) != len(rows.all) {
				t.Fatalf("a sample of %d gave %d rows from %g of the ring: %v", wanted, len(rows.all), share, err)
			}
			if wanted == 1e6 && share != 1 {
				t.Errorf("all rows came from %g of the ring", share)
			}
		}
	})
}
