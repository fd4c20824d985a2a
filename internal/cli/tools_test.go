package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

func TestRewriteAndCopy(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("notes.txt", []byte("not JSON, nor PEM"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, target := toolstest.Start(t, `CREATE TABLE ks."T" (k int PRIMARY KEY, v int)`, `INSERT INTO ks."T" (k, v) VALUES (1, 1) USING TTL 900000`), toolstest.StartEbb(t)
	t.Setenv("EBB_HOST", s.Host)
	t.Setenv("EBB_FROM", s.Host)
	t.Setenv("EBB_TO", target.Host)
	for _, test := range []struct {
		args   string
		status int
		output string
	}{
		{`copy ks."T" --verify-only`, 2, "there is no keyspace"},
		{`copy ks."T" --verify`, 0, "compared 1 row, and both sides agree"},
		{`rewrite ks."T" --ttl 7d --dry-run`, 0, "default_time_to_live = 604800;"},
		{`rewrite ks."T" --ttl 1h30m --dry-run --json`, 0, `"shortened": 1`},
		{`rewrite ks."T" --ttl 7d`, 2, "give --yes"},
		{`rewrite ks."T" --ttl 7d --yes --state notes.txt`, 2, "not a state file"},
		{`copy ks."T" --verify-only`, 0, "both sides agree"},
		{`rewrite ks."T" --ttl 7d --yes --rate 1000`, 0, "read 1 row, changed 1"},
		{`rewrite ks."T" --ttl 7d`, 0, "would change 0"},
		{`copy ks."T" --verify-only --json`, 1, `"different": 1`},
		{`copy ks."T" --verify`, 0, "both sides agree"},

		{`rewrite ks.T --ttl 7d`, 2, "there is no table"},
		{`rewrite nothing --ttl 7d`, 2, "names no table"},
		{`rewrite a.b.c --ttl 7d`, 2, "is not a name"},
		{`rewrite ks."T" --ttl 0`, 2, "from 1 second"},
		{`rewrite ks."T" --ttl 1mo`, 2, "not whole seconds"},
		{`rewrite ks."T" --ttl soon`, 2, "not whole seconds"},
		{`rewrite ks."T" --ttl 7d --workers 0`, 2, "--workers must be"},
		{`rewrite ks."T" --ttl 7d --user ann`, 2, "set EBB_PASSWORD"},
		{`rewrite ks."T" --ttl 7d --password-file notes.txt`, 2, "needs --user"},
		{`rewrite ks."T" --ttl 7d --tls-ca notes.txt`, 2, "no PEM certificate"},
		{`copy ks."T" --to-user ann`, 2, "set EBB_TO_PASSWORD"},
		{`copy ks."T" --from-tls-key notes.txt`, 2, "--from-tls-cert and --from-tls-key"},
		{`copy ks."T" --replication many`, 2, "a number of replicas"},
	} {
		var out strings.Builder
		if status := Run(t.Context(), strings.Fields(s.CQL(test.args)), &out, &out); status != test.status || !strings.Contains(out.String(), test.output) {
			t.Errorf("ebb %s: status %d, want %d and %q in:\n%s", test.args, status, test.status, test.output, &out)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(cache, "ebb", "*")); len(left) > 0 {
		t.Errorf("finished jobs left %q", left)
	}
}

func TestErrorsEscapeStoredText(t *testing.T) {
	const table = "CREATE TABLE ks.t (k text PRIMARY KEY, a int, b int)"
	s := toolstest.Start(t, table, "UPDATE ks.t SET a = 1 WHERE k = '\x1b[2J'", "UPDATE ks.t USING TTL 900 SET b = 1 WHERE k = '\x1b[2J'")
	target := toolstest.StartEbb(t)
	target.Keyspace = s.Keyspace
	target.CreateKeyspace(toolstest.SingleReplica)
	target.Run(table + " WITH retention = {'unit': 'row'}")
	var out strings.Builder
	status := Run(t.Context(), []string{"copy", s.Keyspace, "--from", s.Host, "--to", target.Host, "--state", filepath.Join(t.TempDir(), "state")}, &out, &out)
	if status != 2 || !strings.Contains(out.String(), `k = '\x1b[2J'`) {
		t.Errorf("status %d: %q", status, &out)
	}
}

func TestLintKeepsPasswordsOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "roles.cql")
	script := "CREATE ROLE ann WITH PASSWORD = 'hunter2';\nALTER USER bob WITH PASSWORD ‘hunter2’;\nLOGIN ann 'hunter2';\n"
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if status := Run(t.Context(), []string{"lint", path, "--for", "ebb", "--json"}, &out, &out); status != 1 || strings.Contains(out.String(), "hunter2") {
		t.Errorf("status %d: %s", status, &out)
	}
}
