package read_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

// database is an engine in memory with the table ks.t. What CQL can show is tested by the scripts in
// testdata/cases; these tests are for pages, warnings, limits and costs.
type database struct {
	testing.TB
	backend backend.Backend
}

func open(t testing.TB, limits *plan.Limits) database {
	t.Helper()
	engine, err := storage.Open(storage.Options{Dir: "data", FS: vfs.NewMem(), TestClock: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	b, err := query.New(engine, query.Options{LikeCassandra: limits})
	if err != nil {
		t.Fatal(err)
	}
	db := database{t, b}
	db.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	db.run("CREATE TABLE t (k int, a int, b int, s int STATIC, v blob, PRIMARY KEY (k, a, b))")
	return db
}

func (db database) prepare(text string) backend.Statement {
	db.Helper()
	s, err := db.backend.Prepare("ks", text)
	if err != nil {
		db.Fatalf("%s: %v", text, err)
	}
	return s
}

func request(pageSize int, values ...[]byte) *backend.Request {
	req := &backend.Request{Client: &backend.Client{ProtocolVersion: 4}, Consistency: backend.One, PageSize: pageSize}
	for _, v := range values {
		req.Values = append(req.Values, backend.Value{Bytes: v})
	}
	return req
}

func (db database) execute(s backend.Statement, req *backend.Request) *backend.Result {
	db.Helper()
	res := new(backend.Result)
	if err := s.Execute(req, res); err != nil {
		db.Fatal(err)
	}
	return res
}

func (db database) run(format string, args ...any) *backend.Result {
	db.Helper()
	return db.execute(db.prepare(fmt.Sprintf(format, args...)), request(0))
}

// fill writes rows of one partition, with a from 0 and b = 0.
func (db database) fill(k, rows int, v []byte) {
	insert := db.prepare("INSERT INTO t (k, a, b, v) VALUES (?, ?, 0, ?)")
	for a := range rows {
		db.execute(insert, request(0, number(k), number(a), v))
	}
}

// pages returns every page of a query.
func (db database) pages(text string, size int) (pages []*backend.Result) {
	db.Helper()
	s, req := db.prepare(text), request(size)
	for {
		page := db.execute(s, req)
		if pages = append(pages, page); len(page.PagingState) == 0 {
			return pages
		}
		if page.RowCount == 0 {
			db.Fatalf("%s: page %d is empty, and not the last", text, len(pages))
		}
		req.PagingState = page.PagingState
	}
}

func number(n int) []byte { return types.AppendInt(nil, int32(n)) }

// numbers decodes a result of integers that are not null.
func numbers(res *backend.Result) (all []int64) {
	for rest := res.Rows; len(rest) > 0; {
		end := 4 + binary.BigEndian.Uint32(rest)
		all, rest = append(all, types.Int64(rest[4:end])), rest[end:]
	}
	return all
}
