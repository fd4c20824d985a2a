//go:build interop

package drivers_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// onBoth runs a test against Ebb, and against Cassandra to show that it asks for the right things.
func onBoth(t *testing.T, test func(t *testing.T, port string)) {
	for name, address := range map[string]string{"ebb": ebbtest.Start(t, ebbtest.RealClock()).Addr(), "cassandra": cqltest.Cassandra()} {
		_, port, _ := net.SplitHostPort(address)
		t.Run(name, func(t *testing.T) { test(t, port) })
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestGoOnCassandra(t *testing.T) { testGo(t, cqltest.Cassandra()) }

func TestPython(t *testing.T) {
	onBoth(t, func(t *testing.T, port string) {
		run(t, "python", "python3", "test_driver.py", port, script.NewKeyspace())
	})
}

func TestNode(t *testing.T) {
	run(t, "node", "npm", "ci", "--no-audit", "--no-fund")
	onBoth(t, func(t *testing.T, port string) { run(t, "node", "node", "driver.test.js", port, script.NewKeyspace()) })
}

func TestJava(t *testing.T) {
	run(t, "java", "mvn", "-q", "-B", "compile", "dependency:copy-dependencies")
	onBoth(t, func(t *testing.T, port string) {
		out := run(t, "java", "java", "-cp", "target/classes:target/dependency/*", "DriverTest", port, script.NewKeyspace())
		if strings.Contains(out, " WARN ") || strings.Contains(out, " ERROR ") {
			t.Errorf("the driver complained:\n%s", out)
		}
	})
}

const shellSchema = `
CREATE KEYSPACE $ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TYPE $ks.place (city text, zip int);
CREATE TABLE $ks.visits (who text, n int, at timestamp, tags set<text>, home frozen<place>, motto text STATIC, PRIMARY KEY (who, n))
  WITH CLUSTERING ORDER BY (n DESC) AND default_time_to_live = 86400;
CREATE INDEX ON $ks.visits (at);
INSERT INTO $ks.visits (who, n, at, tags, home, motto) VALUES ('ann', 1, 1700000000123, {'a', 'b'}, {city: 'Zürich', zip: 8001}, 'go, "now"');
INSERT INTO $ks.visits (who, n) VALUES ('ann', 2);
INSERT INTO $ks.visits (who, n, tags) VALUES ('bob', 1, {'c'});
`

var versionWarning = regexp.MustCompile(`WARNING: cqlsh was built against .*\n`)

// TestCqlsh moves a keyspace out by DESCRIBE and COPY TO, drops it, and brings it back from those files.
func TestCqlsh(t *testing.T) {
	printed := map[string]bool{}
	onBoth(t, func(t *testing.T, port string) {
		dir, keyspace := t.TempDir(), script.NewKeyspace()
		shell := func(statements string) string {
			t.Helper()
			if err := os.WriteFile(filepath.Join(dir, "in.cql"), []byte(strings.ReplaceAll(statements, "$ks", keyspace)+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			out := run(t, dir, "cqlsh", "--encoding=utf-8", "-f", "in.cql", "127.0.0.1", port)
			return strings.ReplaceAll(versionWarning.ReplaceAllString(out, ""), keyspace, "$ks")
		}
		shell(shellSchema)
		schema, rows := shell("DESCRIBE KEYSPACE $ks;"), shell("SELECT * FROM $ks.visits;")
		if !strings.Contains(schema, "CREATE INDEX visits_at_idx") || !strings.Contains(rows, "(3 rows)") {
			t.Fatalf("cqlsh printed:\n%s%s", schema, rows)
		}
		shell("COPY $ks.visits TO 'visits.csv';\nDROP KEYSPACE $ks;")
		shell(schema)
		shell("COPY $ks.visits FROM 'visits.csv';")
		if again := shell("DESCRIBE KEYSPACE $ks;") + shell("SELECT * FROM $ks.visits;"); again != schema+rows {
			t.Errorf("before:\n%s%s\nafter:\n%s", schema, rows, again)
		}
		if out := shell("DESCRIBE CLUSTER;\nDESCRIBE KEYSPACES;\nDROP KEYSPACE $ks;"); !strings.Contains(out, "Murmur3Partitioner") || !strings.Contains(out, "$ks") {
			t.Errorf("cqlsh printed:\n%s", out)
		}
		printed[schema+rows] = true
	})
	if len(printed) > 1 {
		t.Errorf("cqlsh prints one thing for Ebb and another for Cassandra:\n%v", printed)
	}
}
