package write_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/types"
)

// database is a node in memory whose clock stands at the start of 2030. What Cassandra can be asked
// is tested by the scripts in testdata/cases; these tests are for the rest.
type database struct {
	tb     testing.TB
	config node.Config
	node   *node.Node
}

func open(tb testing.TB, limits *plan.Limits, schema ...string) *database {
	tb.Helper()
	wall := func() time.Time { return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) }
	db := &database{tb: tb, config: node.Config{Dir: "data", FS: vfs.NewMem(), TestClock: true, Wall: wall, LikeCassandra: limits}}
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
	if db.node, err = node.Open(db.config); err != nil {
		db.tb.Fatal(err)
	}
}

func (db *database) stop() {
	if err := db.node.Close(); err != nil {
		db.tb.Error(err)
	}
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
		db.tb.Fatalf("%.100s: %v", text, err)
	}
	return s
}

func (db *database) try(text string, values ...[]byte) (*backend.Result, error) {
	res := new(backend.Result)
	s, err := db.node.Backend().Prepare("ks", text)
	if err != nil {
		return res, err
	}
	return res, s.Execute(request(values...), res)
}

func (db *database) run(text string, values ...[]byte) *backend.Result {
	db.tb.Helper()
	res, err := db.try(text, values...)
	if err != nil {
		db.tb.Errorf("%.100s: %v", text, err)
	}
	return res
}

// values returns those of all rows in turn.
func values(res *backend.Result) [][]byte {
	var all [][]byte
	for rest := res.Rows; len(rest) > 0; {
		length := int(int32(binary.BigEndian.Uint32(rest)))
		if rest = rest[4:]; length < 0 {
			all = append(all, nil)
		} else {
			all, rest = append(all, rest[:length]), rest[length:]
		}
	}
	return all
}

// expect compares the values of a result, as JSON with spaces between them.
func (db *database) expect(text, want string) {
	db.tb.Helper()
	res := db.run(text)
	var got []string
	for i, v := range values(res) {
		got = append(got, string(res.Columns.List[i%len(res.Columns.List)].Type.AppendJSON(nil, v)))
	}
	if got := strings.Join(got, " "); got != want {
		db.tb.Errorf("%.100s: got %s, want %s", text, got, want)
	}
}

func (db *database) expectRefusal(want, text string, values ...[]byte) {
	db.tb.Helper()
	if _, err := db.try(text, values...); err == nil || !strings.Contains(err.Error(), want) {
		db.tb.Errorf("%.100s: got error %v, want %q", text, err, want)
	}
}

func (db *database) expectWarning(want, text string, values ...[]byte) {
	db.tb.Helper()
	got := strings.Join(db.run(text, values...).Warnings, "\n")
	if !strings.Contains(got, want) || want == "" && got != "" {
		db.tb.Errorf("%.100s: got warnings %q, want %q", text, got, want)
	}
}

func integer(n int) []byte { return types.AppendInt(nil, int32(n)) }
