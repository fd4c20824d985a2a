package copier_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/copier"
	"github.com/ebbdb/ebb/internal/tools/resume"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

// pair returns an Ebb that has run the statements, and the server under test with the same keyspace, empty.
func pair(t *testing.T, statements ...string) (ebb, other *toolstest.Server) {
	t.Parallel()
	other, ebb = toolstest.Start(t), toolstest.StartEbb(t)
	ebb.Keyspace = other.Keyspace
	ebb.CreateKeyspace(toolstest.SingleReplica)
	ebb.Run(statements...)
	return ebb, other
}

func newJob(from, to *toolstest.Server, table string) *copier.Job {
	return &copier.Job{From: from.Client, To: to.Client, Name: from.Name(table), Begin: scanning(scan.Options{})}
}

func scanning(options scan.Options) func(string) (scan.Options, func()) {
	return func(string) (scan.Options, func()) { return options, func() {} }
}

func try(ctx context.Context, job *copier.Job, dir string) (*copier.Report, error) {
	state, err := resume.Open(filepath.Join(dir, "state"), job.String())
	if err != nil {
		return nil, err
	}
	return job.Copy(ctx, state)
}

// copyAndVerify copies, and checks that both sides then agree.
func copyAndVerify(t *testing.T, job *copier.Job) *copier.Report {
	t.Helper()
	report, err := try(t.Context(), job, t.TempDir())
	if err == nil {
		err = job.Verify(t.Context(), report)
	}
	if err != nil {
		t.Fatal(err)
	}
	if report.Differences() > 0 {
		t.Error(report.Text())
	}
	return report
}

func refused(t *testing.T, job *copier.Job, want string) {
	t.Helper()
	if _, err := try(t.Context(), job, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestThereAndBack(t *testing.T) {
	ebb, other := pair(t, `CREATE TYPE ks."In" (x int)`, `CREATE TYPE ks.pair (a int, "B" frozen<"In">)`,
		`CREATE TABLE ks."T" (k int, "k 2" text, c tuple<int, text>, s int STATIC, sl list<int> STATIC, d duration, e text, l list<int>,
			m map<text, int>, t tuple<int, tuple<int, int>>, u pair, vec vector<float, 2>, z set<int>, PRIMARY KEY ((k, "k 2"), c))
			WITH CLUSTERING ORDER BY (c DESC) AND default_time_to_live = 90000 AND comment = 'it''s'`,
		`CREATE INDEX "ByE" ON ks."T" (e)`, `CREATE INDEX ON ks."T" (keys(m)) USING 'sai'`,
		"CREATE TABLE ks.keys (k int PRIMARY KEY)", "CREATE TABLE ks.counts (k int, c int, n counter, s counter STATIC, PRIMARY KEY (k, c))",
		"UPDATE ks.counts SET n = n + 5, s = s - 2 WHERE k = 1 AND c = 1", "UPDATE ks.counts SET n = n + 0 WHERE k = 1 AND c = 2")
	now, row := ebb.Second(), `WHERE k = 1 AND "k 2" = '' AND c = `
	ebb.RunAt(now-1000,
		`INSERT INTO ks."T" (k, "k 2", c, s, sl, d, e, l, m, t, u, vec, z) VALUES (1, '', (1, 'a'), 1, [1], 1h, '', [1, 1], {'a': 1}, (1, (2, null)), {a: 1}, [1, 2], {1, 2})`,
		`UPDATE ks."T" USING TTL 0 SET l = [0] + l, m['b'] = 2, u."B" = {x: 1} `+row+`(1, 'a')`,
		`UPDATE ks."T" USING TTL 5000 SET l = l + [2], z = z + {3} `+row+`(1, 'a')`,
		`INSERT INTO ks."T" (k, "k 2", c) VALUES (1, '', (2, 'b')) USING TTL 0`, `UPDATE ks."T" SET e = 'outlived' `+row+`(2, 'b')`,
		`UPDATE ks."T" SET e = 'no marker' `+row+`(3, 'c')`,
		`INSERT INTO ks."T" (k, "k 2", s) VALUES (2, 'static', 2)`,
		"INSERT INTO ks.keys (k) VALUES (1) USING TTL 12345", "INSERT INTO ks.keys (k) VALUES (2)")
	ebb.Run(`INSERT INTO ks."T" (k, "k 2", c, e) VALUES (3, '', (0, ''), 'negative') USING TIMESTAMP -5`)
	back := toolstest.StartEbb(t)
	back.Keyspace = ebb.Keyspace

	if report := copyAndVerify(t, newJob(ebb, other, "")); len(report.Created) != 7 {
		t.Errorf("created %q", report.Created)
	}
	if report := copyAndVerify(t, newJob(ebb, other, "")); len(report.Created) != 0 {
		t.Errorf("a second copy created %q", report.Created)
	}
	copyAndVerify(t, newJob(other, back, ""))
	for _, table := range []string{"T", "keys"} {
		other.Expect(table, now, ebb.Dump(table, now)...)
		back.Expect(table, now, ebb.Dump(table, now)...)
	}
	// The servers' own answers, with the scanner left out of it.
	for _, at := range []int64{now, now + 3999, now + 4000, now + 11344, now + 11345, now + 89000} {
		for _, table := range []string{`"T"`, "keys", "counts"} {
			all := "SELECT JSON * FROM ks." + table
			if want := ebb.JSONAt(at, all); other.JSONAt(at, all) != want || back.JSONAt(at, all) != want {
				t.Errorf("at +%d, want\n%s\ngot\n%s\nand back\n%s", at-now, want, other.JSONAt(at, all), back.JSONAt(at, all))
			}
		}
	}
	original, err := ebb.Describe(t.Context(), "KEYSPACE "+ebb.Keyspace)
	returned, backErr := back.Describe(t.Context(), "KEYSPACE "+ebb.Keyspace)
	if err != nil || backErr != nil || !slices.Equal(original, returned) {
		t.Errorf("the schema was\n%v\nand came back as\n%v\n%v", original, returned, errors.Join(err, backErr))
	}
}

func TestVerifyShowsChanges(t *testing.T) {
	ebb, other := pair(t, "CREATE TABLE ks.t (k int, c int, v int, z set<int>, PRIMARY KEY (k, c))")
	now := ebb.Second()
	ebb.Fill(now-1000, 200, "INSERT INTO ks.t (k, c, v, z) VALUES (1, %d, 0, {0}) USING TTL 9000")
	job := newJob(ebb, other, "t")
	copyAndVerify(t, job)
	ebb.RunAt(now-1000, "UPDATE ks.t USING TTL 9005 SET v = 0 WHERE k = 1 AND c = 1")
	ebb.RunAt(now-900, "UPDATE ks.t USING TTL 8900 SET v = 0 WHERE k = 1 AND c = 2", "UPDATE ks.t SET z = z + {1} WHERE k = 1 AND c = 3",
		"INSERT INTO ks.t (k, c) VALUES (1, 4)", "DELETE FROM ks.t WHERE k = 1 AND c = 199", "INSERT INTO ks.t (k, c) VALUES (2, 0)")
	report := &copier.Report{}
	if err := job.Verify(t.Context(), report); err != nil {
		t.Fatal(err)
	}
	slices.Sort(report.Compared[0].Examples)
	want := ebb.CQL(`ks.t: compared 200 rows: 1 only in the source, 1 only in the target, 4 different
  k = 1 AND c = 1 differs in the expiry of v
  k = 1 AND c = 199 is only in the target
  k = 1 AND c = 2 differs in the timestamp of v
  k = 1 AND c = 3 differs in the value of z
  k = 1 AND c = 4 differs in its row marker
  k = 2 AND c = 0 is only in the source
`)
	if report.Text() != want || report.Differences() != 1 {
		t.Errorf("got\n%swant\n%s", report.Text(), want)
	}
}

func TestNothingDoubles(t *testing.T) {
	const rows = 150
	ebb, other := pair(t, "CREATE TABLE ks.counts (k text PRIMARY KEY, n counter)", "CREATE TABLE ks.lists (k text PRIMARY KEY, l list<int>)")
	now := ebb.Second()
	ebb.Fill(now-1000, rows, "INSERT INTO ks.lists (k, l) VALUES ('unlucky %d', [1, 2]) USING TTL 9000")
	for k := range rows {
		ebb.Run(fmt.Sprintf("UPDATE ks.counts SET n = n + 7 WHERE k = 'unlucky %d'", k))
	}
	for _, table := range []string{"counts", "lists"} {
		job, dir := newJob(ebb, other, table), t.TempDir()
		flaky := other.Flaky("unlucky", 1)
		job.To = flaky.Client
		for runs := 1; ; runs++ {
			ctx, interrupt := context.WithCancel(t.Context())
			job.Begin = scanning(scan.Options{Workers: 1, Progress: func(_ float64, done int64) {
				if done > rows/4 {
					interrupt()
				}
			}})
			report, err := try(ctx, job, dir)
			interrupt()
			if err == nil && report.Resumed && flaky.Lost.Load() > 0 {
				break
			}
			if !errors.Is(err, context.Canceled) || runs > 20 {
				t.Fatalf("run %d of %s: %v", runs, table, err)
			}
		}
		other.Expect(table, now, ebb.Dump(table, now)...)
	}

	ebb.RunAt(now-900, "UPDATE ks.lists SET l = l + [3] WHERE k = 'unlucky 1'", "UPDATE ks.lists SET l = [9] WHERE k = 'unlucky 2'")
	ebb.Run("UPDATE ks.counts SET n = n - 10 WHERE k = 'unlucky 1'")
	copyAndVerify(t, newJob(ebb, other, ""))
}

func TestInferredMarkers(t *testing.T) {
	ebb, other := pair(t)
	other.Run("CREATE TABLE ks.t (k int PRIMARY KEY, a int, b int)")
	now := other.Second()
	other.RunAt(now-1000, "INSERT INTO ks.t (k, a) VALUES (1, 1) USING TTL 5000", "UPDATE ks.t USING TTL 9000 SET b = 1 WHERE k = 1",
		"INSERT INTO ks.t (k) VALUES (2)")
	job := newJob(other, ebb, "t")
	job.Probe = scan.ProbeOff
	if report := copyAndVerify(t, job); strings.Contains(report.Text(), "2 row markers inferred") != (other.Ebb == nil) {
		t.Errorf("from %s:\n%s", other.Server, report.Text())
	}
	ebb.Expect("t", now, "k = 1: a=1@+0/4000 b=1@+10/8000 |8000", "k = 2: |never")
}

func TestRefusals(t *testing.T) {
	ebb, other := pair(t, "CREATE TABLE ks.t (k int PRIMARY KEY, v int)",
		"CREATE TABLE ks.ruled (k int PRIMARY KEY, v int) WITH retention = {'max_ttl': 60}")
	other.Run("CREATE TABLE ks.t (k int PRIMARY KEY, v text)")
	refused(t, newJob(ebb, other, "t"), "lacks the regular column v int")
	refused(t, newJob(ebb, ebb, "t"), "the same table")
	refused(t, newJob(ebb, other, "absent"), "there is no table")

	other.Run("DROP KEYSPACE " + other.Keyspace)
	job := newJob(ebb, other, "ruled")
	if other.Ebb == nil {
		refused(t, job, "'max_ttl', which Cassandra")
		job.DropRules = true
		refused(t, job, "--replication")
		if _, err := other.Client.Keyspace(t.Context(), client.Name{Keyspace: other.Keyspace}); err == nil {
			t.Error("a refused copy created the keyspace")
		}
	}
	job.DropRules, job.Replication = true, toolstest.SingleReplica
	copyAndVerify(t, job)
	refused(t, newJob(ebb, other, "ruled"), "--drop-rules")
}

// Wide rows make pages shrink, so the page that is read again ends before the one that failed.
func TestNothingDoublesPastARetriedPage(t *testing.T) {
	ebb, other := pair(t, "CREATE TABLE ks.t (k int, c int, v text, l list<text>, PRIMARY KEY (k, c))")
	now := ebb.Second()
	for c := range 40 {
		ebb.RunAt(now-1000, fmt.Sprintf("INSERT INTO ks.t (k, c, v, l) VALUES (1, %d, '%s', ['element %[1]d'])", c, strings.Repeat("x", 35_000)))
	}
	job, flaky := newJob(ebb, other, "t"), other.Flaky("element 39", 1)
	job.To = flaky.Client
	if copyAndVerify(t, job); flaky.Lost.Load() == 0 {
		t.Error("no reply was lost")
	}
}
