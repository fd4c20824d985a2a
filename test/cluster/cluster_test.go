//go:build cluster

// Package cluster_test runs the tools against the three nodes that ./run starts.
package cluster_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cli"
	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

// The role that a new cluster starts with.
const user, password = "cassandra", "cassandra"

func file(name string) string { return filepath.Join(os.Getenv("CASSANDRA_DIR"), name) }

func connect(t *testing.T, keyspace, replication string) *toolstest.Server {
	certificate, err := tls.LoadX509KeyPair(file("cert.pem"), file("key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	s := toolstest.Connect(t, client.Config{
		Host: cqltest.Cassandra(), User: user, Password: password,
		TLS: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}},
	})
	s.Keyspace = keyspace
	s.CreateKeyspace(replication)
	return s
}

// secure returns the TLS flags, with a prefix such as "from-".
func secure(prefix string) []string {
	return []string{"--" + prefix + "tls-ca", file("cert.pem"), "--" + prefix + "tls-cert", file("cert.pem"), "--" + prefix + "tls-key", file("key.pem")}
}

func expect(t *testing.T, status int, output string, args ...[]string) {
	t.Helper()
	var out strings.Builder
	if got := cli.Run(t.Context(), slices.Concat(args...), &out, &out); got != status || !strings.Contains(out.String(), output) {
		t.Errorf("ebb %v: status %d, want %d and %q in:\n%s", args, got, status, output, &out)
	}
}

func words(format string, args ...any) []string { return strings.Fields(fmt.Sprintf(format, args...)) }

func TestLoginAndTLS(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	s := connect(t, "login", toolstest.SingleReplica)
	s.Run("CREATE TABLE ks.t (k int PRIMARY KEY, v int)", "INSERT INTO ks.t (k, v) VALUES (1, 1) USING TTL 9000")
	passwordFile := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(passwordFile, []byte(password+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	count := words("rewrite login.t --ttl 1h --dry-run --host %s", s.Host)
	login := []string{"--user", user, "--password-file", passwordFile}

	expect(t, 0, "would change 1", count, login, secure(""))
	expect(t, 2, "cannot connect", count, login)
	expect(t, 2, "certificate", count, login, words("--tls"))
	expect(t, 2, "cannot connect", count, login, secure("")[:2])
	expect(t, 2, "authentication required", count, secure(""))

	t.Setenv("EBB_PASSWORD", "mistyped")
	expect(t, 2, "incorrect", count, login[:2], secure(""))
	t.Setenv("EBB_PASSWORD", password)
	expect(t, 0, "would change 1", count, login[:2], secure(""))

	ebb := toolstest.StartEbb(t)
	t.Setenv("EBB_FROM_PASSWORD", password)
	expect(t, 0, "both sides agree", words("copy login --verify --from %s --from-user %s --to %s", s.Host, user, ebb.Host), secure("from-"))
	s.Run("DROP KEYSPACE login")
	expect(t, 0, "both sides agree", words("copy login --verify --replication 3 --from %s --to %s --to-user %s", ebb.Host, s.Host, user),
		[]string{"--to-password-file", passwordFile}, secure("to-"))
}

// A read at a future time, where replicas differ, makes read repair delete what would be dead by then.
func TestReadersChangeNothingWhereReplicasDiffer(t *testing.T) {
	const rows = 200
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("EBB_PASSWORD", password)
	t.Setenv("EBB_FROM_PASSWORD", password)
	s := connect(t, "differ", "{'class': 'SimpleStrategy', 'replication_factor': 2}")
	for table, repair := range map[string]string{"repaired": "BLOCKING", "unrepaired": "NONE", "control": "BLOCKING"} {
		s.Run("CREATE TABLE ks." + table + " (k int PRIMARY KEY, a int, b int) WITH read_repair = '" + repair + "'")
		var writes []string
		for k := range rows {
			writes = append(writes, fmt.Sprintf("INSERT INTO ks.%s (k, a) VALUES (%d, 1) USING TTL 7200", table, k),
				fmt.Sprintf("UPDATE ks.%s USING TTL 3600 SET b = 2 WHERE k = %d", table, k))
		}
		s.Run("BEGIN UNLOGGED BATCH " + strings.Join(writes, "; ") + " APPLY BATCH")
	}
	// Each row now has a third replica, which lacks it.
	s.Run("ALTER KEYSPACE differ WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}")
	whole := func(table string, at int64) (n int) {
		query := s.Session.Query("SELECT a, b FROM differ." + table).Consistency(gocql.All).WithNowInSeconds(int(at))
		all, err := client.ReadAll(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		return len(slices.DeleteFunc(all, func(row [][]byte) bool { return row[0] == nil || row[1] == nil }))
	}

	ebb := toolstest.StartEbb(t)
	for table, inferred := range map[string]int{"repaired": rows, "unrepaired": 0} {
		markers := fmt.Sprintf(`": %d`, inferred)
		expect(t, 1, `"inferred_markers`+markers, words("audit differ.%s --full --json --host %s --user %s", table, s.Host, user), secure(""))
		expect(t, 0, `"markers_inferred`+markers,
			words("copy differ.%s --verify --json --from %s --from-user %s --to %s", table, s.Host, user, ebb.Host), secure("from-"))
		if n := whole(table, s.Second()); n != rows {
			t.Errorf("%s has %d whole rows of %d", table, n, rows)
		}
	}

	whole("control", s.Second()+5000)
	if n := whole("control", s.Second()); n == rows {
		t.Error("a future read destroyed nothing, so the replicas did not differ and this test shows nothing")
	} else {
		t.Logf("one future read of the control table left %d whole rows of %d", n, rows)
	}
}
