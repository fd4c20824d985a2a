package ebbtest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ebbdb/ebb/ebbtest"
)

func Example() {
	t := new(exampleT) // in a test, its *testing.T
	defer t.end()

	server := ebbtest.Start(t, ebbtest.Keyspace("app"), ebbtest.Schema("CREATE TABLE sessions (id text PRIMARY KEY)"))
	// A driver would connect to server.Addr().
	server.Exec("INSERT INTO sessions (id) VALUES (?) USING TTL ?", "f3a9", 30*time.Minute)
	find := func() error {
		return server.DB().QueryRow(context.Background(), "SELECT id FROM sessions").Scan(new(string))
	}

	fmt.Println(find())
	server.Advance(31 * time.Minute)
	fmt.Println(find())
	// Output:
	// <nil>
	// ebb: no rows
}

// exampleT stands in for the *testing.T that an example lacks.
type exampleT struct{ cleanups []func() }

func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }
func (*exampleT) Helper()                           {}
func (*exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

func (t *exampleT) end() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}
