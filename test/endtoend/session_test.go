package endtoend

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

const replication = " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"

// session is the Apache Go driver on its default settings, which stamp each request from the wall clock.
type session struct {
	*gocql.Session
	t *testing.T
}

func connect(t *testing.T, address string) session {
	t.Helper()
	s, err := gocql.NewCluster(address).CreateSession()
	must(t, err)
	t.Cleanup(s.Close)
	return session{s, t}
}

// create connects, makes the keyspace ks, and runs statements.
func create(t *testing.T, address string, statements ...string) session {
	t.Helper()
	s := connect(t, address)
	s.exec("CREATE KEYSPACE ks" + replication)
	for _, statement := range statements {
		s.exec(statement)
	}
	return s
}

func (s session) exec(statement string, values ...any) {
	s.t.Helper()
	if err := s.Query(statement, values...).Exec(); err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
}

func (s session) scan(statement string, into ...any) {
	s.t.Helper()
	if err := s.Query(statement).Scan(into...); err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
}

// rows returns an answer as text, with spaces between values and commas between rows.
func (s session) rows(statement string) string {
	s.t.Helper()
	iter := s.Query(statement).Iter()
	var rows []string
	for row, err := iter.RowData(); err == nil && iter.Scan(row.Values...); {
		values := make([]string, len(row.Values))
		for i, pointer := range row.Values {
			values[i] = fmt.Sprint(reflect.ValueOf(pointer).Elem())
		}
		rows = append(rows, strings.Join(values, " "))
	}
	if err := iter.Close(); err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
	return strings.Join(rows, ", ")
}

func (s session) expect(statement, want string) {
	s.t.Helper()
	if got := s.rows(statement); got != want {
		s.t.Errorf("%s: got %q, want %q", statement, got, want)
	}
}

// applied runs a conditional write.
func (s session) applied(statement string, values ...any) bool {
	s.t.Helper()
	applied, err := s.Query(statement, values...).MapScanCAS(map[string]any{})
	if err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
	return applied
}

// dial opens one connection, for tests that must see exactly what was sent and answered.
func dial(t *testing.T, address string, version wire.Version) *client.Conn {
	t.Helper()
	conn, err := client.Dial(address, client.Options{Version: version})
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func query(t *testing.T, conn *client.Conn, statement string, params client.Params) *client.Result {
	t.Helper()
	result, err := conn.Query(statement, params)
	if err != nil {
		t.Fatalf("%.200s: %v", statement, err)
	}
	return result
}

func expectRefusal(t *testing.T, err error, code cqlerr.Code, words string) {
	t.Helper()
	if refusal, ok := errors.AsType[*cqlerr.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		t.Errorf("got %#v, want error %#x with %q", err, int(code), words)
	}
}
