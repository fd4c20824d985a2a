package index_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/storage"
)

const dataDir = "data"

// db is a database on the test clock, with a keyspace that statements need not name.
type db struct {
	testing.TB
	fs      vfs.FS
	engine  *storage.Engine
	backend *query.Backend
}

func open(t testing.TB, fs vfs.FS) *db {
	d := &db{TB: t, fs: fs}
	d.start()
	t.Cleanup(d.stop)
	d.exec("CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	return d
}

func (d *db) start() {
	var err error
	d.engine, err = storage.Open(storage.Options{Dir: dataDir, FS: d.fs, TestClock: true})
	d.check(err)
	d.backend, err = query.New(d.engine, query.Options{})
	d.check(err)
}

func (d *db) stop() {
	if engine := d.engine; engine != nil {
		d.engine = nil
		d.check(engine.Close())
	}
}

func (d *db) restart() {
	d.stop()
	d.start()
}

func (d *db) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// answer is the rows of all the pages of a result.
type answer struct {
	count int
	rows  []byte
}

func (d *db) try(req backend.Request, text string) (all answer, err error) {
	statement, err := d.backend.Prepare("ks", text)
	if err != nil {
		return all, fmt.Errorf("%.200s: %w", text, err)
	}
	req.Client, req.Consistency, req.SerialConsistency = &backend.Client{ProtocolVersion: 5}, backend.One, backend.Serial
	for {
		var res backend.Result
		if err := statement.Execute(&req, &res); err != nil {
			return all, fmt.Errorf("%.200s: %w", text, err)
		}
		all = answer{all.count + res.RowCount, append(all.rows, res.Rows...)}
		if req.PagingState = res.PagingState; len(res.PagingState) == 0 {
			return all, d.backend.WaitDurable(res.Position)
		}
	}
}

func (d *db) exec(format string, args ...any) answer {
	d.Helper()
	all, err := d.try(backend.Request{}, fmt.Sprintf(format, args...))
	d.check(err)
	return all
}

// prepare returns a function that runs a statement with int values, and does not wait for a sync.
func (d *db) prepare(text string) func(values ...int) {
	statement, err := d.backend.Prepare("ks", text)
	d.check(err)
	req := backend.Request{Client: &backend.Client{ProtocolVersion: 5}, Consistency: backend.One}
	var res backend.Result
	return func(values ...int) {
		req.Values = req.Values[:0]
		for _, v := range values {
			req.Values = append(req.Values, backend.Value{Bytes: []byte{byte(v >> 24), byte(v >> 16), byte(v >> 8), byte(v)}})
		}
		res.Reset()
		if err := statement.Execute(&req, &res); err != nil {
			d.Error(err)
		}
	}
}

func (d *db) wantRows(want int, format string, args ...any) {
	d.Helper()
	if got := d.exec(format, args...).count; got != want {
		d.Fatalf("%s: %d rows, want %d", fmt.Sprintf(format, args...), got, want)
	}
}

// wantSame checks that a clause selects the same from table t as from plain, which has no indexes.
func (d *db) wantSame(req backend.Request, where string) int {
	d.Helper()
	got, err := d.try(req, "SELECT * FROM t WHERE "+where+" ALLOW FILTERING")
	d.check(err)
	want, err := d.try(req, "SELECT * FROM plain WHERE "+where+" ALLOW FILTERING")
	d.check(err)
	if !bytes.Equal(got.rows, want.rows) {
		d.Fatalf("WHERE %s in pages of %d: the index gives %d rows, a scan %d or others", where, req.PageSize, got.count, want.count)
	}
	return got.count
}

// entries returns the number of live entries, and checks that each stands for a live cell.
func (d *db) entries() int {
	d.Helper()
	all, stale, err := index.CountEntries(d.engine)
	d.check(err)
	if stale > 0 {
		d.Fatalf("%d of %d entries are stale", stale, all)
	}
	return all
}
