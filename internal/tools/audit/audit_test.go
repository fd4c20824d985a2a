package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/human"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

func audit(t *testing.T, table *scan.Table, opts Options) *Report {
	t.Helper()
	report, err := Run(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expect checks each finding's rows and causes, which are written "3: a 2, b 1".
func expect(t *testing.T, r *Report, want map[Kind]string) {
	t.Helper()
	got := map[Kind]string{}
	for _, f := range r.Findings {
		var causes []string
		for _, c := range f.Causes {
			causes = append(causes, fmt.Sprint(c.Name, " ", c.Rows))
		}
		got[f.Kind] = strings.TrimSuffix(fmt.Sprint(f.Rows, ": ", strings.Join(causes, ", ")), ": ")
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\n%s", got, want, r.Text())
	}
}

func life(r *Report) (buckets []string) {
	for _, b := range r.RemainingLife {
		buckets = append(buckets, fmt.Sprint(b.Label, ": ", b.Rows))
	}
	return buckets
}

func TestEveryKindOfFault(t *testing.T) {
	s := toolstest.Start(t, `CREATE TABLE ks."Sessions" (k text PRIMARY KEY, a int, "B" int, tags set<int>) WITH default_time_to_live = 86400`)
	run := func(second int64, statements ...string) {
		t.Helper()
		for i := range statements {
			statements[i] = strings.ReplaceAll(statements[i], " t ", ` ks."Sessions" `)
		}
		s.RunAt(second, statements...)
	}
	now := s.Second()
	run(now-2*human.Day,
		`INSERT INTO t (k, a) VALUES ('was long', 1) USING TTL 180000`,
		`INSERT INTO t (k, a) VALUES ('husk', 1) USING TTL 0`, `UPDATE t USING TTL 60 SET a = 2 WHERE k = 'husk'`,
		`INSERT INTO t (k, a) VALUES ('gone', 1)`)
	run(now,
		`INSERT INTO t (k, a, "B", tags) VALUES ('sound', 1, 2, {1, 2})`,
		`UPDATE t USING TTL 600 SET a = 1 WHERE k = 'no marker'`,
		`INSERT INTO t (k, a) VALUES ('renewed', 1) USING TTL 200`, `UPDATE t USING TTL 600 SET a = 1 WHERE k = 'renewed'`,
		`INSERT INTO t (k, a) VALUES ('pinned', 1)`, `UPDATE t USING TTL 0 SET "B" = 2 WHERE k = 'pinned'`,
		`INSERT INTO t (k, tags) VALUES ('element', {1})`, `UPDATE t USING TTL 600 SET tags = tags + {2, 3} WHERE k = 'element'`,
		`INSERT INTO t (k, a) VALUES ('will be a husk', 1) USING TTL 0`, `UPDATE t SET a = 2 WHERE k = 'will be a husk'`,
		`INSERT INTO t (k) VALUES ('bare')`,
		`INSERT INTO t (k, a) VALUES ('long', 1) USING TTL 500000`)
	for unit, timestamp := range map[string]int64{"s": now, "ms": now * 1e3, "ns": now * 1e9, "2100": 4102444800e6, "version": -7} {
		s.Run(fmt.Sprintf(`INSERT INTO ks."Sessions" (k, a) VALUES ('%s', 1) USING TIMESTAMP %d`, unit, timestamp))
	}

	report := audit(t, s.Open("Sessions", scan.ProbeExact), Options{})
	long := "2: a 2"
	if s.Ebb != nil {
		long += ", the row marker 2"
	}
	expect(t, report, map[Kind]string{
		NeverExpires:   `3: the row marker 2, "B" 1`,
		ExpiresApart:   "3: a 2, tags 1",
		KeyOnly:        "2",
		BeyondDefault:  long,
		WrongTimestamp: "5: in milliseconds 1, in nanoseconds 1, in seconds 1, in the future 1, not a time 1",
	})
	want := []string{"5 minutes to 15 minutes: 2", "1 hour to 3 hours: 1", "12 hours to 1 day: 8", "3 days to 7 days: 1", "for ever: 3"}
	if !slices.Equal(life(report), want) || report.Rows != 15 || report.InferredMarkers != 0 || report.Sample != nil {
		t.Errorf("want 15 rows and %q, got\n%s", want, report.Text())
	}
	for _, line := range []string{`k = 'pinned'  -- "B" has no TTL`, `k = 'husk'  -- it never expires`, `"Sessions"' --ttl 1d --permanent`} {
		if !strings.Contains(report.Text(), line) {
			t.Errorf("no %q in\n%s", line, report.Text())
		}
	}
}

func TestSoundTables(t *testing.T) {
	s := toolstest.Start(t,
		"CREATE TABLE ks.empty (k int PRIMARY KEY, v int)",
		"CREATE TABLE ks.keys (k int, c int, s int STATIC, PRIMARY KEY (k, c)) WITH default_time_to_live = 3000",
		"INSERT INTO ks.keys (k, c, s) VALUES (1, 1, 1)", "INSERT INTO ks.keys (k, c) VALUES (1, 2)", "INSERT INTO ks.keys (k, s) VALUES (2, 1)",
		`CREATE TABLE ks.millis (k int PRIMARY KEY, v int) WITH default_time_to_live = 3000
			AND compaction = {'class': 'TimeWindowCompactionStrategy', 'timestamp_resolution': 'MILLISECONDS'}`)
	s.Run(fmt.Sprint("INSERT INTO ks.millis (k, v) VALUES (1, 1) USING TIMESTAMP ", s.Second()*1e3))
	for table, want := range map[string][3]int64{"empty": {}, "keys": {4, 2, 2}, "millis": {1, 0, 1}} {
		r := audit(t, s.Open(table, scan.ProbeExact), Options{Sample: 100})
		if len(r.Findings) > 0 || [3]int64{r.Rows, r.StaticRows, r.Partitions} != want || r.Sample != nil {
			t.Errorf("want rows, static rows and partitions %v, got\n%s", want, r.Text())
		}
	}
}

func TestCounters(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, n counter)", "UPDATE ks.t SET n = n + 1 WHERE k = 1")
	report := audit(t, s.Open("t", scan.ProbeExact), Options{})
	if expect(t, report, map[Kind]string{NeverExpires: "1: n 1"}); strings.Contains(report.Text(), "rewrite") {
		t.Errorf("counters cannot be rewritten:\n%s", report.Text())
	}
}

func TestMarkersThatCannotBeSeen(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int PRIMARY KEY, v int)",
		"INSERT INTO ks.t (k) VALUES (1)", "INSERT INTO ks.t (k, v) VALUES (2, 2)", "UPDATE ks.t USING TTL 600 SET v = 3 WHERE k = 2")
	if s.Ebb != nil {
		t.Skip("Ebb shows every marker")
	}
	report := audit(t, s.Open("t", scan.ProbeOff), Options{})
	expect(t, report, map[Kind]string{KeyOnly: "1"})
	if want := []string{"5 minutes to 15 minutes: 1", "unknown: 1"}; !slices.Equal(life(report), want) ||
		!strings.Contains(report.Text(), "markers of 2 rows were not seen") {
		t.Errorf("want %q and a note, got\n%s", want, report.Text())
	}
}

// A whole row's cells keep their old timestamps when its deadline moves.
func TestWholeRows(t *testing.T) {
	s := toolstest.StartEbb(t)
	s.Keyspace = "app"
	s.CreateKeyspace(toolstest.SingleReplica)
	s.Run("CREATE TABLE ks.t (k int PRIMARY KEY, a int, b int) WITH default_time_to_live = 3600 AND retention = {'unit': 'row'}")
	s.RunAt(s.Second()-3000, "INSERT INTO ks.t (k, a, b) VALUES (1, 1, 1)")
	s.RunAt(s.Second(), "UPDATE ks.t USING TTL 3600 SET a = 2 WHERE k = 1")
	expect(t, audit(t, s.Open("t", scan.ProbeExact), Options{}), nil)
}

func TestStoredTextCannotDriveTheTerminal(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k text PRIMARY KEY, \"v\x1b[1m\" int)",
		"INSERT INTO ks.t (k, \"v\x1b[1m\") VALUES ('\x1b]0;title\a\r\n\u009b\u202e"+strings.Repeat("x", 5000)+"', 1)")
	text := audit(t, s.Open("t", scan.ProbeExact), Options{}).Text()
	if strings.ContainsAny(text, "\x1b\a\r\u009b\u202e") || !strings.Contains(text, `'\x1b]0;title\a\r\n\u009b\u202exx`) || len(text) > 2000 {
		t.Errorf("got %q", text)
	}
}

// The table has 1,000 partitions of 1 to 7 rows, and the widest ones never expire.
func TestSample(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.t (k int, c int, v int, PRIMARY KEY (k, c)) WITH default_time_to_live = 86400")
	var rows, permanent float64
	var batch strings.Builder
	for k := range 1000 {
		for c := range k%7 + 1 {
			using := ""
			if rows++; k%7 == 6 {
				using, permanent = " USING TTL 0", permanent+1
			}
			fmt.Fprintf(&batch, "INSERT INTO ks.t (k, c, v) VALUES (%d, %d, 0)%s;", k, c, using)
		}
		if k%50 == 49 {
			s.Run("BEGIN UNLOGGED BATCH " + batch.String() + " APPLY BATCH")
			batch.Reset()
		}
	}
	table := s.Open("t", scan.ProbeOff)
	if full := audit(t, table, Options{}); float64(full.Rows) != rows || full.Partitions != 1000 || float64(full.Findings[0].Rows) != permanent {
		t.Fatalf("want %v rows, %v of them permanent, got\n%s", rows, permanent, full.Text())
	}

	// The start of a sample is random. So that no run fails by chance, the intervals are made three times as wide.
	report := audit(t, table, Options{Sample: 1000})
	near := func(e Estimate, truth float64) bool {
		return truth > e.Value-3*(e.Value-e.Low) && truth < e.Value+3*(e.High-e.Value)
	}
	if report.Sample == nil || report.Rows < 1000 || !near(report.Sample.TableRows, rows) || !near(report.Findings[0].Share, permanent/rows) {
		t.Errorf("want about %v rows, %v of them permanent, got\n%s", rows, permanent, report.Text())
	}
	if few := audit(t, table, Options{Sample: 50}); few.Partitions < 200 {
		t.Errorf("a sample must not stop at a few partitions, got\n%s", few.Text())
	}
}
