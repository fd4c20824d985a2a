//go:build !interop

package rewrite_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/rewrite"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

func TestUnderRules(t *testing.T) {
	for _, rules := range []string{
		"'require_ttl': true", "'min_ttl': 4500", "'min_ttl': 4500, 'max_ttl': 5000", "'max_ttl': 10, 'on_violation': 'warn'",
		"'erase_within': 60", "'unit': 'row'", "'unit': 'row', 'min_ttl': 4500, 'max_ttl': 5000",
	} {
		t.Run(rules, func(t *testing.T) {
			t.Parallel()
			s := toolstest.Start(t, "CREATE TABLE ks.t (k int, c int, s int STATIC, v int, z set<int>, PRIMARY KEY (k, c))")
			now := s.Second()
			s.RunAt(now-9000, "INSERT INTO ks.t (k, c, v, z) VALUES (1, 1, 1, {1}) USING TTL 90000")
			s.RunAt(now-4990, "INSERT INTO ks.t (k, c, v, z) VALUES (1, 2, 2, {2}) USING TTL 90000")
			s.RunAt(now-100, "INSERT INTO ks.t (k, c, s, v) VALUES (1, 3, 3, 3)")
			s.Run("ALTER TABLE ks.t WITH retention = {" + rules + "}")
			twice(t, s.Open("t", scan.ProbeExact), rewrite.Options{TTL: 5000, Permanent: true})
			s.Expect("t", now, "k = 1 AND c = 2: v=2@+1/10 z{2}@+1/10 |10", "k = 1 AND c = 3: v=3@+1/4900 |4900", "k = 1: s=3@+1/4900 |4900")
		})
	}
}

func TestWholeRowsCountFromTheirMarker(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, a int, l list<int>)")
	now := s.Second()
	s.RunAt(now-1000, "INSERT INTO ks.t (k, a) VALUES (2, 2) USING TTL 8000", "UPDATE ks.t USING TTL 2000 SET l = [2] WHERE k = 2")
	s.Run("ALTER TABLE ks.t WITH retention = {'unit': 'row'}")
	s.RunAt(now-9000, "INSERT INTO ks.t (k, l) VALUES (1, [1]) USING TTL 90000")
	s.RunAt(now-1000, "UPDATE ks.t USING TTL 90000 SET a = 1 WHERE k = 1")
	twice(t, s.Open("t", scan.ProbeExact), rewrite.Options{TTL: 8000, Extend: true})
	s.Expect("t", now, "k = 1: a=1@+1/7000 l[]=1@+1/7000 |7000", "k = 2: a=2@+0/7000 l[]=2@+10/7000 |7000")
}

func TestColumnRule(t *testing.T) {
	for _, test := range []struct{ key, guard string }{{"k", ""}, {"k", ", 'min_ttl': 4500"}, {"k, at", ""}} {
		t.Run(test.key+test.guard, func(t *testing.T) {
			t.Parallel()
			s := toolstest.Start(t, "CREATE TABLE ks.t (k int, at timestamp, v int, PRIMARY KEY ("+test.key+")) WITH default_time_to_live = 7000")
			now := s.Second()
			for k, age := range []int64{9000, 1000} {
				s.RunAt(now-10, fmt.Sprintf("INSERT INTO ks.t (k, at, v) VALUES (%d, %d, 1) USING TTL 0", k, (now-age)*1000))
			}
			want := []string{"|4000"}
			if test.key == "k" {
				s.RunAt(now-100, "INSERT INTO ks.t (k, v) VALUES (2, 1) USING TTL 0")
				want = append(want, "|6900")
			}
			s.Run("ALTER TABLE ks.t WITH retention = {'column': 'at', 'after': 5000" + test.guard + "}")
			twice(t, s.Open("t", scan.ProbeExact), rewrite.Options{Permanent: true})
			got := s.Dump("t", now)
			for i := range max(len(got), len(want)) {
				if len(got) != len(want) || !strings.HasSuffix(got[i], "v=1@+1/"+want[i][1:]+" "+want[i]) {
					t.Fatalf("got\n%s\nwant rows that end at %v", strings.Join(got, "\n"), want)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.plain (k int PRIMARY KEY, v int)", "CREATE TABLE ks.counted (k int PRIMARY KEY, n counter)",
		"CREATE TABLE ks.guarded (k int PRIMARY KEY, v int) WITH retention = {'min_ttl': 60, 'max_ttl': 600}",
		"CREATE TABLE ks.dated (k int PRIMARY KEY, day date) WITH retention = {'column': 'day', 'after': 60}")
	for _, test := range []struct {
		table   string
		options rewrite.Options
		want    string
	}{
		{"plain", rewrite.Options{}, "give --ttl"},
		{"plain", rewrite.Options{TTL: 60, NoExpiry: true}, "cannot be used with"},
		{"counted", rewrite.Options{TTL: 60}, "counters"},
		{"guarded", rewrite.Options{TTL: 59}, "'min_ttl'"},
		{"guarded", rewrite.Options{TTL: 601}, "'max_ttl'"},
		{"guarded", rewrite.Options{NoExpiry: true}, "'max_ttl'"},
		{"dated", rewrite.Options{TTL: 600}, "without --ttl"},
		{"dated", rewrite.Options{NoExpiry: true}, "'column'"},
	} {
		if _, err := rewrite.New(s.Open(test.table, scan.ProbeExact), test.options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %+v: got %v, want %q", test.table, test.options, err, test.want)
		}
	}
}

func TestRowsFromBeforeTheWholeRowRule(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, a int, b int)")
	now := s.Second()
	s.RunAt(now-9000, "INSERT INTO ks.t (k, a) VALUES (1, 1) USING TTL 90000")
	s.RunAt(now-1000, "UPDATE ks.t USING TTL 90000 SET b = 1 WHERE k = 1",
		"INSERT INTO ks.t (k, a) VALUES (2, 2) USING TTL 90000", "UPDATE ks.t USING TTL 1100 SET b = 2 WHERE k = 2")
	s.Run("ALTER TABLE ks.t WITH retention = {'unit': 'row'}")
	table := s.Open("t", scan.ProbeExact)
	const recent = "k = 1: a=1@+1/4000 b=1@+1/4000 |4000"

	if report := twice(t, table, rewrite.Options{TTL: 5000}); report.Cells != (rewrite.CellCounts{Shortened: 2, Uneven: 2}) {
		t.Errorf("got %+v", report.Cells)
	}
	s.Expect("t", now, recent, "k = 2: a=2@+10/89000 b=2@+20/100 |89000")
	twice(t, table, rewrite.Options{TTL: 5000, Extend: true})
	s.Expect("t", now, recent, "k = 2: a=2@+11/4000 b=2@+20/4000 |4000")
}
