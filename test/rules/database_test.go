package rules_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/storage/crashfs"
	"github.com/ebbdb/ebb/internal/types"
)

// database is the query back end, with the keyspace ks and a test clock.
type database struct {
	tb   testing.TB
	disk vfs.FS
	node *node.Node
}

func open(tb testing.TB, disk vfs.FS, schema ...string) *database {
	db := &database{tb: tb, disk: disk}
	db.start()
	tb.Cleanup(db.stop)
	db.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	for _, text := range schema {
		db.run(text)
	}
	return db
}

func (db *database) start() {
	var err error
	if db.node, err = node.Open(node.Config{Dir: "data", FS: db.disk, TestClock: true, Wall: wall}); err != nil {
		db.tb.Fatal(err)
	}
}

func (db *database) stop() {
	if err := db.node.Close(); err != nil {
		db.tb.Error(err)
	}
}

func (db *database) restart() {
	db.stop()
	db.start()
}

// losePower needs a database that was opened on a crashfs.FS.
func (db *database) losePower(rng *rand.Rand) {
	db.disk = db.disk.(*crashfs.FS).Crash(rng, rng.IntN(101))
	db.restart()
}

func request(values ...[]byte) *backend.Request {
	req := &backend.Request{Client: &backend.Client{ProtocolVersion: 5}, Consistency: backend.One, SerialConsistency: backend.Serial}
	for _, v := range values {
		req.Values = append(req.Values, backend.Value{Bytes: v})
	}
	return req
}

func (db *database) prepare(text string) backend.Statement {
	db.tb.Helper()
	s, err := db.node.Backend().Prepare("ks", text)
	if err != nil {
		db.tb.Fatalf("%s: %v", text, err)
	}
	return s
}

// send runs a statement, and does not wait for it to be durable.
func (db *database) send(text string) (*backend.Result, error) {
	res := new(backend.Result)
	return res, db.prepare(text).Execute(request(), res)
}

func (db *database) await(res *backend.Result) {
	if err := db.node.Backend().WaitDurable(res.Position); err != nil {
		db.tb.Fatal(err)
	}
}

func (db *database) run(text string) *backend.Result {
	db.tb.Helper()
	res, err := db.send(text)
	if err != nil {
		db.tb.Fatalf("%s: %v", text, err)
	}
	db.await(res)
	return res
}

// rows returns the answer to a query, each value as JSON without spaces.
func (db *database) rows(text string) (rows [][]string) {
	db.tb.Helper()
	res := db.run(text)
	columns := res.Columns.List
	packed := append(types.AppendCount(nil, res.RowCount*len(columns)), res.Rows...)
	for i, value := range types.List(types.Blob).Unpack(nil, packed) {
		if i%len(columns) == 0 {
			rows = append(rows, nil)
		}
		shown := "null"
		if value != nil {
			shown = strings.ReplaceAll(string(columns[i%len(columns)].Type.AppendJSON(nil, value)), " ", "")
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], shown)
	}
	return rows
}
