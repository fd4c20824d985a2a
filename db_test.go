package ebb_test

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"go.uber.org/goleak"

	"github.com/ebbdb/ebb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	keyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
	kv       = "CREATE TABLE kv (k int PRIMARY KEY, v text)"
	put      = "INSERT INTO kv (k, v) VALUES (?, ?)"
	get      = "SELECT v FROM kv WHERE k = ?"
)

// open returns a database in memory whose keyspace is ks.
func open(t testing.TB, opts *ebb.Options, schema ...string) *ebb.DB {
	t.Helper()
	opts = cmp.Or(opts, &ebb.Options{})
	opts.Keyspace = "ks"
	db, err := ebb.OpenInMemory(opts)
	return setUp(t, db, err, schema...)
}

func setUp(t testing.TB, db *ebb.DB, err error, schema ...string) *ebb.DB {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	for _, statement := range append([]string{keyspace}, schema...) {
		exec(t, db, statement)
	}
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t testing.TB, db *ebb.DB, cql string, values ...any) ebb.Result {
	t.Helper()
	result, err := db.Exec(t.Context(), cql, values...)
	must(t, err)
	return result
}

func scan(t testing.TB, db *ebb.DB, cql string, dest ...any) {
	t.Helper()
	must(t, db.QueryRow(t.Context(), cql).Scan(dest...))
}

func expectError(t testing.TB, err error, code ebb.Code, want string) {
	t.Helper()
	if e, ok := errors.AsType[*ebb.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, want) {
		t.Errorf("got %.300v, want code %#x with %q", err, code, want)
	}
}

func TestOpenRefuses(t *testing.T) {
	dir := t.TempDir()
	db, err := ebb.Open(dir, nil)
	setUp(t, db, err)
	for want, opts := range map[string]*ebb.Options{
		"cannot lock":        nil,
		"below the least":    {Memory: 1 << 20},
		"cannot be negative": {LikeCassandra: &ebb.Limits{TombstoneWarnThreshold: -1}},
		"no overflow policy": {LikeCassandra: &ebb.Limits{Overflow: 9}},
	} {
		if _, err := ebb.Open(dir, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	db := open(t, nil, kv)
	for _, test := range []struct {
		cql  string
		code ebb.Code
		want string
	}{
		{"SELEC", ebb.CodeSyntax, "no viable alternative"},
		{"SELECT * FROM missing", ebb.CodeInvalid, "table missing does not exist"},
		{put, ebb.CodeInvalid, "There were 2 markers(?) in CQL but 0 bound variables"},
		{"USE ks", ebb.CodeInvalid, "Options.Keyspace"},
		{kv, ebb.CodeAlreadyExists, "already existing table"},
		{"ALTER TABLE kv WITH gc_grace_seconds = -1", ebb.CodeConfig, "gc_grace_seconds"},
		{"SELECT 1 / (int) 0 FROM system.local", ebb.CodeFunction, "by zero"},
	} {
		_, err := db.Exec(t.Context(), test.cql)
		expectError(t, err, test.code, test.want)
		expectError(t, db.QueryRow(t.Context(), test.cql).Scan(), test.code, test.want)
	}
	if err := db.QueryRow(t.Context(), get, 1).Scan(nil); !errors.Is(err, ebb.ErrNoRows) {
		t.Errorf("got %v, want ErrNoRows", err)
	}
}

func TestNamesFitTheProtocol(t *testing.T) {
	longest := strings.Repeat("n", 65535)
	db := open(t, nil, "CREATE TABLE t ( k int PRIMARY KEY, "+longest+" int)",
		"CREATE TYPE u (a int)", "CREATE TABLE vectors (k int PRIMARY KEY, v vector<frozen<u>, 2>)")
	for _, cql := range []string{
		"ALTER TABLE t ADD %x int", `ALTER TABLE t RENAME k TO "%x"`, "CREATE TYPE %x (a int)", "CREATE TYPE v (%x int)",
		"ALTER TYPE u RENAME a TO %x", "CREATE INDEX %x ON t (k)", "CREATE INDEX ON t (%)", "ALTER TYPE u ADD % int",
		"SELECT k AS %x FROM t", "SELECT k FROM t WHERE k = :%x",
	} {
		_, err := db.Exec(t.Context(), strings.Replace(cql, "%", longest, 1))
		expectError(t, err, ebb.CodeInvalid, "more than 65535 bytes")
	}
}

func TestConditions(t *testing.T) {
	db := open(t, nil, kv)
	const acquire = put + " IF NOT EXISTS"
	if !exec(t, db, put, 0, "a").Applied || !exec(t, db, acquire, 1, "a").Applied || exec(t, db, acquire, 1, "b").Applied {
		t.Error("Applied is wrong")
	}
	for k, want := range map[int]string{1: "a", 2: ""} {
		var applied bool
		var holder string
		must(t, db.QueryRow(t.Context(), acquire, k, "b").Scan(&applied, nil, &holder))
		if applied != (want == "") || holder != want {
			t.Errorf("key %d: applied %v, held by %q", k, applied, holder)
		}
	}
}

func TestWarnings(t *testing.T) {
	const count = "SELECT count(*) FROM kv"
	db := open(t, nil, kv)
	rows, err := db.Query(t.Context(), count)
	must(t, err)
	rows.Close()
	for _, warnings := range [][]string{rows.Warnings(), exec(t, db, count).Warnings} {
		if len(warnings) != 1 || !strings.Contains(warnings[0], "without partition key") {
			t.Errorf("got %q", warnings)
		}
	}
}

func TestCloseBesideRunningCalls(t *testing.T) {
	dir, opts := t.TempDir(), &ebb.Options{Keyspace: "ks"}
	db, err := ebb.Open(dir, opts)
	setUp(t, db, err, kv)

	var started, stopped sync.WaitGroup
	var next atomic.Int32
	var acknowledged sync.Map
	for range 8 {
		started.Add(1)
		stopped.Go(func() {
			begun := sync.OnceFunc(started.Done)
			defer begun()
			for {
				k := next.Add(1)
				_, err := db.Exec(t.Context(), put, k, "v")
				if err == nil {
					acknowledged.Store(k, true)
					_, err = db.Exec(t.Context(), "SELECT * FROM kv")
				}
				if begun(); err != nil {
					if !errors.Is(err, ebb.ErrClosed) {
						t.Error(err)
					}
					return
				}
			}
		})
	}
	started.Wait()
	must(t, db.Close())
	stopped.Wait()

	again, err := ebb.Open(dir, opts)
	must(t, err)
	defer again.Close()
	for k := range acknowledged.Range {
		must(t, again.QueryRow(t.Context(), get, k).Scan(nil))
	}
}

func TestCancelledContextRunsNothing(t *testing.T) {
	db := open(t, nil, kv)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := db.Exec(ctx, put, 1, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := db.QueryRow(t.Context(), get, 1).Scan(nil); !errors.Is(err, ebb.ErrNoRows) {
		t.Errorf("got %v", err)
	}
}

type tableListener chan string

func (l tableListener) OnTableCreated(e gocql.OnTableCreatedEvent) { l <- e.Table.Name }
func (tableListener) OnTableUpdated(gocql.OnTableUpdatedEvent)     {}
func (tableListener) OnTableDropped(gocql.OnTableDroppedEvent)     {}

func TestDriversHearOfEmbeddedSchemaChanges(t *testing.T) {
	db := open(t, nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	served := make(chan error, 1)
	go func() { served <- db.Serve(listener) }()

	created := make(tableListener, 1)
	cluster := gocql.NewCluster(listener.Addr().String())
	cluster.Metadata.SchemaListener.TableChangeListener = created
	session, err := cluster.CreateSession()
	must(t, err)
	defer session.Close()

	exec(t, db, kv)
	select {
	case table := <-created:
		if table != "kv" {
			t.Errorf("heard of %q", table)
		}
	case <-time.After(30 * time.Second):
		t.Fatal("the driver heard nothing")
	}
	must(t, session.Query("INSERT INTO ks.kv (k, v) VALUES (1, 'from the driver')").Exec())
	session.Close()
	must(t, db.Shutdown(t.Context()))
	must(t, <-served)
	must(t, db.QueryRow(t.Context(), get, 1).Scan(nil))
}
