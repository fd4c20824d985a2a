package ebb_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb"
)

func Example() {
	ctx := context.Background()
	db, err := ebb.OpenInMemory(&ebb.Options{Keyspace: "app"}) // or ebb.Open("data", ...)
	check(err)
	defer db.Close()

	_, err = db.Exec(ctx, "CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	check(err)
	_, err = db.Exec(ctx, "CREATE TABLE sessions (id text PRIMARY KEY, name text, scopes set<text>)")
	check(err)
	_, err = db.Exec(ctx, "INSERT INTO sessions (id, name, scopes) VALUES (?, ?, ?) USING TTL ?",
		"f3a9", "ann", []string{"read", "write"}, 30*time.Minute)
	check(err)

	var name string
	var scopes []string
	check(db.QueryRow(ctx, "SELECT name, scopes FROM sessions WHERE id = ?", "f3a9").Scan(&name, &scopes))
	fmt.Println(name, scopes)
	// Output: ann [read write]
}

func ExampleDB_Query() {
	ctx, db := context.Background(), openWith("CREATE TABLE readings (sensor text, n int, celsius double, PRIMARY KEY (sensor, n))")
	defer db.Close()
	for n, celsius := range []float64{20.5, 21, 21.25} {
		_, err := db.Exec(ctx, "INSERT INTO readings (sensor, n, celsius) VALUES ('attic', ?, ?) USING TTL ?", n, celsius, time.Hour)
		check(err)
		_, err = db.Exec(ctx, "ADVANCE CLOCK BY 25m")
		check(err)
	}

	rows, err := db.Query(ctx, "SELECT celsius, ttl(celsius) FROM readings WHERE sensor = ?", "attic")
	check(err)
	defer rows.Close()
	for rows.Next() {
		var celsius float64
		var left time.Duration
		check(rows.Scan(&celsius, &left))
		fmt.Println(celsius, "for another", left)
	}
	check(rows.Err())
	// Output:
	// 21 for another 10m0s
	// 21.25 for another 35m0s
}

func ExampleDB_Exec_conditional() {
	ctx, db := context.Background(), openWith("CREATE TABLE leases (name text PRIMARY KEY, owner text)")
	defer db.Close()

	const acquire = "INSERT INTO leases (name, owner) VALUES ('leader', ?) IF NOT EXISTS USING TTL ?"
	result, err := db.Exec(ctx, acquire, "ann", 10*time.Second)
	check(err)
	fmt.Println(result.Applied)

	// A query also returns the row that stood in the way.
	var applied bool
	var owner string
	check(db.QueryRow(ctx, acquire, "bob", 10*time.Second).Scan(&applied, nil, &owner))
	fmt.Println(applied, owner)
	// Output:
	// true
	// false ann
}

func ExampleDB_Serve() {
	db := openWith("CREATE TABLE greetings (text text PRIMARY KEY)", "INSERT INTO greetings (text) VALUES ('hello')")
	defer db.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check(db.Serve(listener)) }()

	session, err := gocql.NewCluster(listener.Addr().String()).CreateSession()
	check(err)
	defer session.Close()
	var greeting string
	check(session.Query("SELECT text FROM app.greetings").Scan(&greeting))
	fmt.Println(greeting)
	// Output: hello
}

func ExampleError() {
	db := openWith("CREATE TABLE t (k int PRIMARY KEY)")
	defer db.Close()

	_, err := db.Exec(context.Background(), "CREATE TABLE t (k int PRIMARY KEY)")
	if e, ok := errors.AsType[*ebb.Error](err); ok && e.Code == ebb.CodeAlreadyExists {
		fmt.Println(e.Message)
	}
	// Output: Cannot add already existing table "t" to keyspace "app"
}

// openWith returns a database with a test clock, and runs statements in its keyspace.
func openWith(statements ...string) *ebb.DB {
	db, err := ebb.OpenInMemory(&ebb.Options{Keyspace: "app", TestClock: true})
	check(err)
	const create = "CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
	for _, statement := range append([]string{create}, statements...) {
		_, err := db.Exec(context.Background(), statement)
		check(err)
	}
	return db
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
