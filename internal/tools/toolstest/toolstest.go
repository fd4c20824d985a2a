// Package toolstest lets one test of the tools run on both servers: on Ebb in plain go test, and under
// the build tag interop on the Cassandra that scripts/cassandra started.
package toolstest

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

// SingleReplica is the replication of a test's keyspace.
const SingleReplica = "{'class': 'SimpleStrategy', 'replication_factor': 1}"

// Server is a connection to a server, and a keyspace there that lasts as long as a test.
type Server struct {
	*client.Client
	Keyspace string
	// Ebb is nil on Cassandra. Its clock stands still.
	Ebb *ebbtest.Server

	t testing.TB
}

// Start returns the server under test, with an empty keyspace in which it has run the statements.
func Start(t testing.TB, statements ...string) *Server {
	t.Helper()
	s := underTest(t)
	s.Keyspace = "tools_" + strings.ToLower(rand.Text()[:8])
	s.CreateKeyspace(SingleReplica)
	s.Run(statements...)
	return s
}

// StartEbb returns an Ebb with no keyspace, whichever server is under test.
func StartEbb(t testing.TB, options ...ebbtest.Option) *Server {
	t.Helper()
	ebb := ebbtest.Start(t, options...)
	s := Connect(t, client.Config{Host: ebb.Addr()})
	s.Ebb = ebb
	return s
}

// Connect returns a server that is already running, with no keyspace.
func Connect(t testing.TB, config client.Config) *Server {
	t.Helper()
	c, err := client.Connect(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return &Server{Client: c, t: t}
}

// CreateKeyspace creates s.Keyspace, and drops it when the test ends.
func (s *Server) CreateKeyspace(replication string) {
	s.t.Helper()
	s.Run("CREATE KEYSPACE " + s.Keyspace + " WITH replication = " + replication)
	s.t.Cleanup(func() {
		if err := s.Exec(context.Background(), "DROP KEYSPACE IF EXISTS "+s.Keyspace); err != nil {
			s.t.Error(err)
		}
	})
}

// CQL returns a statement with the test's keyspace in place of each "ks.".
func (s *Server) CQL(statement string) string {
	return strings.ReplaceAll(statement, "ks.", s.Keyspace+".")
}

// Run runs statements that must succeed, as CQL returns them.
func (s *Server) Run(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if err := s.Exec(s.t.Context(), s.CQL(statement)); err != nil {
			s.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// Name returns the name of a table in the test's keyspace.
func (s *Server) Name(table string) client.Name {
	return client.Name{Keyspace: s.Keyspace, Table: table}
}

// Open returns a table in the test's keyspace, ready to be scanned.
func (s *Server) Open(table string, probe scan.Probe) *scan.Table {
	s.t.Helper()
	opened, err := scan.Open(s.t.Context(), s.Client, s.Name(table), probe)
	if err != nil {
		s.t.Fatal(err)
	}
	return opened
}

// Second returns the server's time in seconds since 1970.
func (s *Server) Second() int64 {
	s.t.Helper()
	now, err := s.Now(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return now.Unix()
}

// RunAt runs writes as if the clocks of server and client showed the given second. Timestamps are 10 apart.
func (s *Server) RunAt(second int64, statements ...string) {
	s.t.Helper()
	for i, statement := range statements {
		batch := fmt.Sprintf("BEGIN UNLOGGED BATCH USING TIMESTAMP %d %s APPLY BATCH", second*1e6+10*int64(i), s.CQL(statement))
		if err := s.Session.Query(batch).WithNowInSeconds(int(second)).ExecContext(s.t.Context()); err != nil {
			s.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// JSONAt returns the rows of a SELECT JSON as they will be at the given second, one to a line.
func (s *Server) JSONAt(second int64, statement string) string {
	s.t.Helper()
	rows, err := client.ReadAll(s.t.Context(), s.Session.Query(s.CQL(statement)).WithNowInSeconds(int(second)))
	if err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = string(row[0])
	}
	return strings.Join(lines, "\n")
}
