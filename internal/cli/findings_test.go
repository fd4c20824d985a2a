package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

type findingsCase struct {
	args   string
	status int
	output string
}

func checkFindings(t *testing.T, s *toolstest.Server, cases []findingsCase) {
	t.Helper()
	names := strings.NewReplacer("HOST", s.Host, "KS", s.Keyspace)
	for _, test := range cases {
		var out strings.Builder
		status := Run(t.Context(), strings.Fields(names.Replace(test.args)), &out, &out)
		if status != test.status || !strings.Contains(out.String(), names.Replace(test.output)) {
			t.Errorf("ebb %s: got status %d and\n%s\nwant %d and %q", test.args, status, &out, test.status, test.output)
		}
		if strings.Contains(test.args, "--json") && !json.Valid([]byte(out.String())) {
			t.Errorf("ebb %s: this is not JSON:\n%s", test.args, &out)
		}
	}
}

func TestAuditCommand(t *testing.T) {
	s := toolstest.Start(t, "CREATE TABLE ks.sound (k int PRIMARY KEY, v int)", "INSERT INTO ks.sound (k, v) VALUES (1, 1) USING TTL 600",
		"CREATE TABLE ks.leaky (k text PRIMARY KEY, v int)", "INSERT INTO ks.leaky (k, v) VALUES ('\u009b', 1)")
	checkFindings(t, s, []findingsCase{
		{"audit KS.sound --host HOST", 0, "No findings."},
		{"audit KS.leaky --host HOST --full", 1, "Never expire: 1 row, 100%"},
		{"audit KS.leaky --host HOST --json", 1, `"key": "k = '\u009b'"`},
		{"audit KS.absent --host HOST", 2, "there is no table KS.absent"},
		{"audit KS --host HOST", 2, "KEYSPACE.TABLE"},
		{"audit KS.sound --host HOST --full --sample 5", 2, "cannot be used together"},
		{"audit KS.sound --host HOST --sample 0", 2, "at least 1"},
		{"audit KS.sound --host HOST --workers 0", 2, "--workers"},
	})
}

func TestLintCommand(t *testing.T) {
	const sessions = "CREATE TABLE ks.sessions (sid text PRIMARY KEY, a int, b int) WITH default_time_to_live = 1800;"
	s := toolstest.Start(t, sessions)
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"schema.cql": sessions, "queries.cql": s.CQL("\nUPDATE ks.sessions SET a = 1 WHERE sid = ?;"), "binary": "\x00", "empty": "",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const estimate = "lint schema.cql --write-rate 3M/day --row-size 300 --visit 40m --requests 20 --live-rows 500k"
	checkFindings(t, s, []findingsCase{
		{"lint schema.cql", 1, "schema.cql:1: ks.sessions: compaction"},
		{"lint schema.cql --repair-every 7d --ignore compaction", 0, "No findings in 1 table"},
		{"lint schema.cql --for ebb --json", 1, `"run": "ALTER TABLE ks.sessions WITH gc_grace_seconds = 3600;"`},
		{"lint --host HOST --keyspace KS", 1, "HOST: KS.sessions: grace"},
		{"lint --host HOST --keyspace KS queries.cql", 1, "queries.cql:2: KS.sessions: partial-update"},
		{estimate, 1, "12 million a day"},
		{estimate + " --table ks.other", 2, "those with a TTL are ks.sessions"},
		{"lint schema.cql --write-rate 3M/day", 2, "--row-size"},
		{"lint schema.cql --write-rate 3M --row-size 1", 2, "not a rate"},
		{"lint schema.cql --for ebb --repair-every 1d", 2, "Ebb has no repair"},
		{"lint schema.cql --for scylla", 2, "must be one of"},
		{"lint schema.cql --ignore all", 2, "no rule"},
		{"lint absent.cql", 2, "absent.cql"},
		{"lint binary", 2, "not text"},
	})

	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for name, test := range map[string]findingsCase{"schema.cql": {"lint", 1, "stdin:1:"}, "empty": {"lint -", 2, "no statement"}} {
		file, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		os.Stdin = file
		checkFindings(t, s, []findingsCase{test})
		file.Close()
	}
}
