package lint

import (
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

func lintServer(t *testing.T, s *toolstest.Server, server Server, files ...Source) *Report {
	t.Helper()
	source, err := ReadServer(t.Context(), s.Client, s.Keyspace)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(append([]Source{source}, files...), optionsFor(server))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// qualified returns a statement of a script with its table or type in the keyspace ks, as the driver has no USE.
func qualified(text string) string {
	s := statement{}.with(strings.ReplaceAll(text, "lint.", ""))
	return s.mapped(func(i int) string {
		for _, before := range []string{"table", "type", "exists", "into", "update", "from"} {
			if s.is(i-1, before) && !s.is(i, "if") && !s.is(i, "using") && !s.is(i, "system_ebb") && !s.is(i, ";") {
				return "ks." + s.lexemes[i].Text()
			}
		}
		return s.lexemes[i].Text()
	})
}

// Once every fix is made, the server must take each statement, and lint must find nothing in its schema.
func TestFixedScriptsRunOnTheServer(t *testing.T) {
	eachScript(t, func(t *testing.T, script string, opts Options) {
		s := toolstest.Start(t)
		if opts.For == Ebb && s.Ebb == nil {
			t.Skip("this is advice for the other server")
		}
		for _, piece := range fixAll(t, script, opts) {
			if opts.For == Cassandra { // which has masks and COMPACT STORAGE turned off by default
				piece.Text = withoutForeignClauses(statement{}.with(piece.Text))
			}
			parsed, err := piece.Parse()
			switch parsed.Statement.(type) {
			case *cql.CreateKeyspace, *cql.Use, *cql.CreateIndex, *cql.Flush:
				continue
			}
			switch text := s.CQL(qualified(piece.Text)); {
			case piece.Command || isUnsupported(err) && opts.For == Cassandra:
			case len(parsed.Markers) > 0:
				if _, err := s.Session.StatementMetadata(t.Context(), text, ""); err != nil {
					t.Errorf("%s: %v", text, err)
				}
			default:
				s.Run(text)
			}
		}
		if report := lintServer(t, s, opts.For); len(report.Findings) > 0 {
			t.Errorf("the schema still has findings:\n%s", report.Text())
		}
	})
}

func TestLiveSchema(t *testing.T) {
	s := toolstest.Start(t,
		`CREATE TABLE ks."Readings" (k int, ts timestamp, v double, w double, PRIMARY KEY (k, ts)) WITH default_time_to_live = 2592000
			AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS'}`)
	report := lintServer(t, s, Cassandra)
	if got := summary(report); !slices.Equal(got, []string{"0 grace", "0 windows", "0 read-repair"}) {
		t.Fatalf("got\n%s", report.Text())
	}
	for _, f := range report.Findings {
		s.Run(f.Fix.Run)
	}
	queries := Source{Name: "queries.cql", Text: s.CQL(`UPDATE ks."Readings" SET v = 1 WHERE k = 1 AND ts = 1`)}
	if report := lintServer(t, s, Cassandra, queries); !slices.Equal(summary(report), []string{"1 partial-update"}) {
		t.Errorf("after the fixes, with a file: got\n%s", report.Text())
	}
}

func TestMoveFromEbb(t *testing.T) {
	s := toolstest.StartEbb(t)
	s.Keyspace = "app"
	s.CreateKeyspace(toolstest.SingleReplica)
	s.Run("CREATE TABLE ks.t (k int PRIMARY KEY) WITH retention = {'require_ttl': true}")
	report := lintServer(t, s, Cassandra)
	if text := report.Text(); len(report.Findings) != 1 || !strings.Contains(text, "(require_ttl)") || !strings.Contains(text, "100,000") {
		t.Fatalf("got\n%s", text)
	}
	s.Run(report.Findings[0].Fix.Run)
	if report := lintServer(t, s, Cassandra); len(report.Findings) > 0 {
		t.Errorf("after the fix: got\n%s", report.Text())
	}
}
