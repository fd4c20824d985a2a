package lint

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/human"
)

func optionsFor(server Server) Options {
	return Options{For: server, Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func run(t testing.TB, opts Options, scripts ...string) *Report {
	t.Helper()
	var sources []Source
	for _, script := range scripts {
		source, err := Read("a.cql", strings.NewReader(script))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	report, err := Run(sources, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// summary returns the line and the rule of each finding.
func summary(r *Report) []string {
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprint(f.Line, " ", f.Rule))
	}
	return lines
}

func eachScript(t *testing.T, test func(t *testing.T, script string, opts Options)) {
	paths, _ := filepath.Glob("testdata/*.cql")
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, server := range []Server{Cassandra, Ebb} {
			t.Run(filepath.Base(path)+"/"+string(server), func(t *testing.T) { test(t, string(data), optionsFor(server)) })
		}
	}
}

func TestFindings(t *testing.T) {
	expectation := regexp.MustCompile(`-- (cassandra|ebb|both):((?: \w[\w-]*)+)`)
	eachScript(t, func(t *testing.T, script string, opts Options) {
		var want []string
		for i, line := range strings.Split(script, "\n") {
			for _, match := range expectation.FindAllStringSubmatch(line, -1) {
				for rule := range strings.FieldsSeq(match[2]) {
					if match[1] == "both" || match[1] == string(opts.For) {
						want = append(want, fmt.Sprint(i+1, " ", rule))
					}
				}
			}
		}
		if report := run(t, opts, script); !slices.Equal(summary(report), want) {
			t.Errorf("got %q\nwant %q\n%s", summary(report), want, report.Text())
		}
	})
}

// applyFix returns a script with a fix made. Lines keep their numbers.
func applyFix(t *testing.T, script string, fix Fix) string {
	t.Helper()
	if fix == (Fix{}) || !strings.Contains(script, fix.Replace) {
		t.Fatalf("this cannot be applied: %+v", fix)
	}
	if fix.Replace != "" {
		lost := strings.Count(fix.Replace, "\n") - strings.Count(fix.With, "\n")
		script = strings.Replace(script, fix.Replace, fix.With+strings.Repeat("\n", lost), 1)
	}
	return script + fix.Run + "\n"
}

func TestEachFixRemovesItsFinding(t *testing.T) {
	eachScript(t, func(t *testing.T, script string, opts Options) {
		count := func(r *Report, like func(Finding) bool) int {
			return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !like(f) }))
		}
		broken := func(f Finding) bool { return f.Rule == Syntax || f.Rule == Invalid }
		before := run(t, opts, script)
		for _, f := range before.Findings {
			if !strings.Contains(script, f.Fix.Replace) {
				continue // it edits what the fix of a syntax error on its line makes
			}
			after := run(t, opts, applyFix(t, script, f.Fix))
			same := func(g Finding) bool { return g.Rule == f.Rule && g.Table == f.Table }
			if count(after, same) >= count(before, same) || count(after, broken) > count(before, broken) {
				t.Errorf("after the fix of\n%s\nthere is still\n%s", f.text(), after.Text())
			}
		}
	})
}

// fixAll takes the first fix until there is no finding, and returns the statements of the result. What a
// fix runs goes last, but for a new table, which has to precede the write to it.
func fixAll(t *testing.T, script string, opts Options) []cql.Piece {
	t.Helper()
	script = strings.Replace(script, "\nEXIT\n", "\n", 1)
	for range 40 {
		findings := run(t, opts, script).Findings
		if len(findings) == 0 {
			return cql.Split(script)
		}
		fix := findings[0].Fix
		if fix.Run != "" && fix.Replace != "" {
			script, fix.Run = strings.Replace(script, fix.Replace, fix.Run+"\n"+fix.Replace, 1), ""
		}
		script = applyFix(t, script, fix)
	}
	t.Fatalf("the fixes go round in a circle:\n%s", run(t, opts, script).Text())
	return nil
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	eachScript(t, func(t *testing.T, script string, opts Options) {
		want := run(t, opts, script)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(script)
		for _, saved := range []string{"\ufeff" + script, strings.ReplaceAll(script, "\n", "\r\n"), strings.ReplaceAll(script, "\n", "\r"), wide} {
			if got := run(t, opts, saved); !reflect.DeepEqual(got, want) {
				t.Errorf("%.20q...: got\n%s", saved, got.Text())
			}
		}
		for _, convert := range []func(string) string{strings.ToUpper, strings.ToLower} {
			s := statement{}.with(script)
			got := run(t, opts, s.mapped(func(i int) string {
				if text := s.lexemes[i].Text(); strings.ContainsAny(text, `'"`) || s.is(i-1, "‘") {
					return text
				}
				return convert(s.lexemes[i].Text())
			}))
			if !slices.Equal(summary(got), summary(want)) {
				t.Errorf("in %s case: got\n%s", convert("Other"), got.Text())
			}
		}
	})
}

func TestText(t *testing.T) {
	const table = "CREATE TABLE t (k int PRIMARY KEY, a text, b text) WITH default_time_to_live = 86400;\n"
	for script, want := range map[string]string{
		table + "UPDATE t USING TTL 60 SET a = 'x' WHERE k = ?;":                                                               "INSERT INTO t (k, a, b) VALUES (?, 'x', ?) USING TTL 60;",
		table + "INSERT INTO t (k) VALUES (?) USING TTL ?":                                                                     "The TTL is a bind marker in 1 statement",
		"\n\nINSERT INTO t (k)\nVALUES (‘a’);":                                                                                 "a.cql:4: syntax\n  This does not parse: no viable alternative at character '‘': this is a curly quote",
		"INSERT INTO t (k) VALUES ('a’);\nUSE b;":                                                                              "line 1 has a curly quote",
		"cqlsh:a> INSERT INTO t (k) VALUES (‘a’);":                                                                             "instead:\n    INSERT INTO t (k) VALUES ('a');",
		table + "UPDATE t USING TTL 0 SET a = 'x' WHERE k = 1;":                                                                "INSERT INTO t (k, a, b) VALUES (1, 'x', ?);",
		"USE a;\nSELEC 1;\nINSERT INTO t (k) VALUES (1) USING TTL 0;":                                                          "a.cql:3: a.t: ttl-zero",
		"INSERT INTO t (k) VALUES ('\x1b[2J') USING TTL 0;":                                                                    `VALUES ('\x1b[2J');`,
		"ALTER TABLE elsewhere ADD v int;":                                                                                     "Statements on elsewhere were checked without a schema",
		table + "ALTER TABLE t WITH compaction = {'class': 'TimeWindowCompactionStrategy', '" + unsafeExpiration + "': true};": "Cassandra refuses unsafe",
		"CREATE TABLE t (k int);":                                                                                              "No PRIMARY KEY",
		"INSERT INTO t (k) VALUES (1) USING TTL 330000000;":                                                                    "will refuse such writes from 5",
		"CREATE TABLE t (k int PRIMARY KEY) WITH retention = {'ttl': 1};":                                                      "Unknown retention key 'ttl'",
	} {
		if got := run(t, optionsFor(Cassandra), script).Text(); !strings.Contains(got, want) {
			t.Errorf("%s\ngot %s\nwant %s", script, got, want)
		}
	}
}

func TestWritesMayComeBeforeTheirSchema(t *testing.T) {
	report := run(t, optionsFor(Ebb), "UPDATE t SET a = 1 WHERE k = 1;",
		"CREATE TABLE t (k int PRIMARY KEY, a int, b int) WITH default_time_to_live = 2592000;")
	if got := summary(report); !slices.Equal(got, []string{"1 partial-update"}) || len(report.Notes) > 0 {
		t.Errorf("got\n%s", report.Text())
	}
}

const sessions = `CREATE TABLE sessions (sid text PRIMARY KEY, device text)
	WITH default_time_to_live = 1800 AND compaction = {'class': 'LeveledCompactionStrategy'};`

func TestGraceFollowsRepair(t *testing.T) {
	for days, want := range map[time.Duration]string{1: "86400", 7: "", 14: "1209600"} {
		opts := optionsFor(Cassandra)
		opts.RepairEvery = days * 24 * time.Hour
		var got string
		for _, f := range run(t, opts, sessions).Findings {
			got += strings.TrimSuffix(strings.TrimPrefix(f.Fix.Run, "ALTER TABLE sessions WITH gc_grace_seconds = "), ";")
		}
		if got != want {
			t.Errorf("with repair every %d days: got grace %q, want %q", days, got, want)
		}
	}
}

func TestProposedWindowsFitEveryTTL(t *testing.T) {
	for ttl := int64(20 * human.Minute); ttl <= options.MaxTTL; ttl += ttl / 50 {
		parsed, err := cql.Parse("ALTER TABLE t WITH compaction = " + fittingCompaction(ttl, options.DefaultTable().Compaction))
		if err != nil {
			t.Fatal(err)
		}
		window := options.Compaction(properties(parsed.Statement)[0].Map).Strategy().WindowSeconds
		if n := ttl / window; n < 15 || n > 30 || ttl > human.Hour && n < 20 {
			t.Errorf("a TTL of %d gets %d windows", ttl, n)
		}
	}
}

// The figures are those of a login service: 3 million sessions a day of 300 bytes, each with 20
// requests in 40 minutes, and a timeout of 30 minutes.
func TestEstimate(t *testing.T) {
	opts := optionsFor(Cassandra)
	opts.Workload = &Workload{RowsPerDay: 3e6, RowSize: 300, Visit: 40 * time.Minute, Requests: 20, LiveRows: 500e3}
	want := Estimate{
		Table: "sessions", TTLSeconds: 1800, GraceSeconds: 864000, WaitSeconds: 864000,
		NaiveWritesPerDay: 60e6, RefreshesPerRow: 3, WritesPerDay: 12e6,
		LiveRows: 500e3, LiveBytes: 150e6, SupersededBytesPerDay: 2.7e9, ExpiredBytesPerDay: 0.9e9, ExpiredBytes: 9e9,
	}
	if got := *run(t, opts, sessions).Estimate; got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := run(t, opts, sessions, "ALTER TABLE sessions WITH gc_grace_seconds = 86400").Estimate.ExpiredBytes; got != 0.9e9 {
		t.Errorf("with a day of grace: got %v bytes, want 0.9 GB", got)
	}

	opts.For, opts.Workload.LiveRows = Ebb, 0
	if got := run(t, opts, sessions).Estimate; got.LiveRows != math.Round(3e6*70/1440) || got.ExpiredBytes > 1e6 || got.Stubs != 29937500 {
		t.Errorf("on Ebb: got %+v", got)
	}
	two := sessions + strings.Replace(sessions, "sessions", "other", 1)
	if _, err := Run([]Source{{Text: two}}, opts); err == nil || !strings.Contains(err.Error(), "other, sessions") {
		t.Errorf("with two tables: got %v, want their names", err)
	}
}

func FuzzRun(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.cql")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, server := range []Server{Cassandra, Ebb} {
			report, err := Run([]Source{{Text: script}}, optionsFor(server))
			if err != nil || strings.ContainsAny(report.Text(), "\x1b\r") {
				t.Errorf("got %v and %q", err, report.Text())
			}
		}
	})
}
