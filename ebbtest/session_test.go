package ebbtest_test

import (
	"errors"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/ebbtest"
)

func TestSessionExpires(t *testing.T) {
	server := ebbtest.Start(t, ebbtest.Keyspace("app"),
		ebbtest.Schema("CREATE TABLE sessions (id text PRIMARY KEY, name text)"))
	session, err := gocql.NewCluster(server.Addr()).CreateSession()
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	err = session.Query("INSERT INTO app.sessions (id, name) VALUES ('f3a9', 'ann') USING TTL 1800").Exec()
	if err != nil {
		t.Fatal(err)
	}
	find := session.Query("SELECT name FROM app.sessions WHERE id = 'f3a9'")
	var name string

	server.Advance(29 * time.Minute)
	if err := find.Scan(&name); err != nil {
		t.Fatalf("after 29 minutes: %v", err)
	}
	server.Advance(2 * time.Minute)
	if err := find.Scan(&name); !errors.Is(err, gocql.ErrNotFound) {
		t.Fatalf("after 31 minutes: got %v, want no row", err)
	}
}
