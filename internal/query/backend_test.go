package query_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

// database is a back end on a disk in memory. Its statements run in the keyspace ks.
type database struct {
	t       testing.TB
	backend *query.Backend
	close   func() error
	client  backend.Client
}

func open(t testing.TB, storageOpts storage.Options, opts query.Options) *database {
	t.Helper()
	storageOpts.Dir = "data"
	if storageOpts.FS == nil {
		storageOpts.FS = vfs.NewMem()
	}
	engine, err := storage.Open(storageOpts)
	if err != nil {
		t.Fatal(err)
	}
	db := &database{t: t, close: sync.OnceValue(engine.Close), client: backend.Client{ProtocolVersion: 5}}
	t.Cleanup(func() {
		if err := db.close(); err != nil {
			t.Error(err)
		}
	})
	if db.backend, err = query.New(engine, opts); err != nil {
		t.Fatal(err)
	}
	db.run("CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	return db
}

func (db *database) prepare(text string) backend.Statement {
	db.t.Helper()
	statement, err := db.backend.Prepare("ks", text)
	if err != nil {
		db.t.Fatalf("%s: %v", text, err)
	}
	return statement
}

func (db *database) execute(statement backend.Statement, values ...backend.Value) (*backend.Result, error) {
	res := &backend.Result{}
	req := &backend.Request{Client: &db.client, Values: values, Consistency: backend.One, SerialConsistency: backend.Serial}
	if err := statement.Execute(req, res); err != nil {
		return nil, err
	}
	return res, db.backend.WaitDurable(res.Position)
}

// run runs statements that must succeed, and returns the result of the last.
func (db *database) run(texts ...string) (res *backend.Result) {
	db.t.Helper()
	for _, text := range texts {
		var err error
		if res, err = db.execute(db.prepare(text)); err != nil {
			db.t.Fatalf("%s: %v", text, err)
		}
	}
	return res
}

// values returns the values of all the rows of a query, as CQL literals.
func (db *database) values(text string) []string {
	db.t.Helper()
	res := db.run(text)
	columns := res.Columns.List
	var values []string
	packed := append(types.AppendCount(nil, res.RowCount*len(columns)), res.Rows...)
	for i, value := range types.List(types.Blob).Unpack(nil, packed) {
		values = append(values, columns[i%len(columns)].Type.Literal(value))
	}
	return values
}

func (db *database) expect(text string, want ...string) {
	db.t.Helper()
	if got := db.values(text); !slices.Equal(got, want) {
		db.t.Errorf("%s: got %q, want %q", text, got, want)
	}
}

func (db *database) refuses(text, part string) {
	db.t.Helper()
	statement, err := db.backend.Prepare("ks", text)
	if err == nil {
		_, err = db.execute(statement)
	}
	expectInvalid(db.t, err, part)
}

func expectInvalid(t testing.TB, err error, part string) {
	t.Helper()
	var refusal *cqlerr.Error
	if !errors.As(err, &refusal) || refusal.Code != cqlerr.Invalid || !strings.Contains(refusal.Message, part) {
		t.Errorf("got error %v, want an Invalid one with %q", err, part)
	}
}

func TestPlansGoStaleOnlyWhenWhatTheyUseChanges(t *testing.T) {
	for change, stale := range map[string]bool{
		"ALTER TABLE t ADD w int":            true,
		"ALTER TABLE t WITH comment = 'new'": true,
		"CREATE INDEX ON t (v)":              true,
		"ALTER TYPE held ADD b int":          true,
		"ALTER TYPE hinted ADD b int":        true,
		"DROP TYPE hinted":                   true,
		"DROP TABLE t":                       true,
		"DROP KEYSPACE ks":                   true,

		"TRUNCATE t":                                    false,
		"ALTER TABLE other ADD w int":                   false,
		"ALTER TYPE unused ADD b int":                   false,
		"CREATE TABLE third (k int PRIMARY KEY)":        false,
		"ALTER KEYSPACE ks WITH durable_writes = true;": false,
	} {
		db := open(t, storage.Options{}, query.Options{})
		db.run("CREATE TYPE held (a int)", "CREATE TYPE hinted (a int)", "CREATE TYPE unused (a int)",
			"CREATE TABLE t (k int PRIMARY KEY, v text, h held)", "CREATE TABLE other (k int PRIMARY KEY)")
		plans := []backend.Statement{
			db.prepare("SELECT (hinted){a: k} FROM t"),
			db.prepare("BEGIN BATCH UPDATE t SET v = 'a' WHERE k = 1 UPDATE t SET v = blob_as_text(text_as_blob('b')) WHERE k = 2 APPLY BATCH"),
		}
		db.run(change)
		if plans[0].Stale() != stale || plans[1].Stale() != (stale && !strings.Contains(change, "hinted")) {
			t.Errorf("after %s: the read is stale: %v, the write: %v", change, plans[0].Stale(), plans[1].Stale())
		}
	}
}

func TestSchemaAndIndexesSurviveRestart(t *testing.T) {
	disk := storage.Options{FS: vfs.NewMem()}
	db := open(t, disk, query.Options{})
	db.run("CREATE TABLE t (k int PRIMARY KEY, v int)", "INSERT INTO t (k, v) VALUES (1, 7)", "CREATE INDEX ON t (v)")
	const identity = "SELECT host_id, schema_version FROM system.local"
	before := db.values(identity)
	if err := db.close(); err != nil {
		t.Fatal(err)
	}

	db = open(t, disk, query.Options{})
	db.expect(identity, before...)
	db.run("INSERT INTO t (k, v) VALUES (2, 7)")
	db.expect("SELECT k FROM t WHERE v = 7", "1", "2")
	db.run("DROP TABLE t", "CREATE TABLE t (k int PRIMARY KEY, v int)")
	db.expect("SELECT k FROM t")
	if after := db.values(identity); after[0] != before[0] || after[1] == before[1] {
		t.Errorf("host and schema version went from %s to %s", before, after)
	}
}

func TestNoWriteSlipsPastANewIndex(t *testing.T) {
	db := open(t, storage.Options{}, query.Options{})
	db.run("CREATE TABLE t (k int PRIMARY KEY, v int)")
	insert := db.prepare("INSERT INTO t (k, v) VALUES (?, 7)") // and never prepared again
	const rows = 3000
	underWay := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for k := range int32(rows) {
			if k == rows/3 {
				close(underWay)
			}
			if _, err := db.execute(insert, backend.Value{Bytes: types.AppendInt(nil, k)}); err != nil {
				t.Error(err)
			}
		}
	})
	<-underWay
	db.run("CREATE INDEX ON t (v)")
	writer.Wait()
	db.expect("SELECT count(*) FROM t WHERE v = 7", fmt.Sprint(rows))
}

func TestStorageErrorsReachClientsAsInvalid(t *testing.T) {
	db := open(t, storage.Options{}, query.Options{})
	db.run("CREATE TABLE t (k int PRIMARY KEY, v blob)")
	insert := db.prepare("INSERT INTO t (k, v) VALUES (1, ?)")
	_, err := db.execute(insert, backend.Value{Bytes: make([]byte, storage.MaxMutationSize+1)})
	expectInvalid(t, err, "oversized mutation")

	db.run("DROP TABLE t")
	_, err = db.execute(insert, backend.Value{})
	expectInvalid(t, err, "dropped")
	db.refuses("ADVANCE CLOCK BY 1", "--test-clock")
}

func TestLimitsOnMarkersAndBatches(t *testing.T) {
	db := open(t, storage.Options{}, query.Options{})
	db.refuses("SELECT * FROM system.local WHERE key IN (?"+strings.Repeat(",?", 65535)+")", "Too many markers(?). 65536 markers")
	_, err := db.execute(db.prepare("USE ks"), backend.Value{})
	expectInvalid(t, err, "Invalid amount of bind variables")
	for _, text := range []string{"USE ks", "SELECT * FROM system.local"} {
		entries := []backend.BatchEntry{{Statement: db.prepare(text)}}
		err := db.backend.Batch(backend.LoggedBatch, entries, &backend.Request{Client: &db.client}, &backend.Result{})
		expectInvalid(t, err, "Invalid statement in batch")
	}
}

func TestAdvanceClock(t *testing.T) {
	db := open(t, storage.Options{TestClock: true}, query.Options{})
	db.run("CREATE TABLE t (k int PRIMARY KEY, v int)", "INSERT INTO t (k, v) VALUES (1, 1) USING TTL 100000")
	for by, part := range map[string]string{
		"-1": "only moves forward", "-1d": "only moves forward", "1mo": "use days", "1y": "use days",
		"36501d": "the limit is", "9000000000": "the limit is", "99999999999999999999": "Cannot advance",
	} {
		db.refuses("ADVANCE CLOCK BY "+by, part)
	}
	db.run("ADVANCE CLOCK BY 0", "ADVANCE CLOCK BY 90", "ADVANCE CLOCK BY 1d31m")
	db.expect("SELECT ttl(v) FROM t", fmt.Sprint(100000-90-86400-31*60))
	db.run("ADVANCE CLOCK BY 4h")
	db.expect("SELECT k FROM t")
}

func TestFlushAndCompactKeepToTheirScope(t *testing.T) {
	db := open(t, storage.Options{}, query.Options{})
	db.run("CREATE TABLE a (k int PRIMARY KEY, v int)", "CREATE INDEX i ON a (v)", "CREATE TABLE b (k int PRIMARY KEY)",
		"INSERT INTO a (k, v) VALUES (1, 1)", "INSERT INTO b (k) VALUES (1)")
	const files = "SELECT table_name, files FROM system_ebb.tables WHERE keyspace_name = 'ks'"
	db.run("FLUSH system", "COMPACT system.local")
	db.expect(files, "'a'", "0", "'a.i'", "0", "'b'", "0")
	db.run("FLUSH ks.a")
	db.expect(files, "'a'", "1", "'a.i'", "1", "'b'", "0")
	db.run("INSERT INTO a (k, v) VALUES (2, 2)", "FLUSH")
	db.expect(files, "'a'", "2", "'a.i'", "2", "'b'", "1")
	db.run("COMPACT ks")
	db.expect(files, "'a'", "1", "'a.i'", "1", "'b'", "1")
	db.expect("SELECT mebibytes FROM system_views.disk_usage WHERE keyspace_name = 'ks' AND table_name = 'b'", "1")

	db.refuses("FLUSH a", "Keyspace 'a' does not exist")
	db.refuses("COMPACT ks.c", "table c does not exist")
}

func TestSystemTablesAreReadOnly(t *testing.T) {
	db := open(t, storage.Options{}, query.Options{})
	db.refuses("UPDATE system.local SET rack = 'a' WHERE key = 'local'", "Modification is not supported by table system.local")
	db.refuses("TRUNCATE system_schema.tables", "Truncation is not supported by table system_schema.tables")
}

func TestAdvertisedAddress(t *testing.T) {
	for _, test := range []struct {
		advertise  netip.AddrPort
		host, port string
	}{
		{netip.AddrPort{}, "'192.0.2.1'", "9042"},
		{netip.MustParseAddrPort("192.0.2.2:0"), "'192.0.2.2'", "9042"},
		{netip.MustParseAddrPort("192.0.2.2:19042"), "'192.0.2.2'", "19042"},
	} {
		db := open(t, storage.Options{}, query.Options{Advertise: test.advertise})
		db.client.Local = netip.MustParseAddrPort("[::ffff:192.0.2.1]:9042")
		db.expect("SELECT rpc_address, rpc_port FROM system.local", test.host, test.port)
	}
}

func BenchmarkUnprepared(b *testing.B) {
	db := open(b, storage.Options{}, query.Options{})
	db.run("CREATE TABLE sessions (id text PRIMARY KEY, user_id bigint, data text)")
	for _, text := range []string{
		"INSERT INTO sessions (id, user_id, data) VALUES ('5f2b8c1e9a7d4e36', 1234567, 'some session data') USING TTL 1800",
		"SELECT user_id, data FROM sessions WHERE id = '5f2b8c1e9a7d4e36'",
	} {
		b.Run(strings.Fields(text)[0], func(b *testing.B) {
			req, res := &backend.Request{Client: &db.client, Consistency: backend.One, SerialConsistency: backend.Serial}, &backend.Result{}
			b.ReportAllocs()
			for b.Loop() {
				res.Reset()
				statement, err := db.backend.Prepare("ks", text)
				if err == nil {
					err = statement.Execute(req, res)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
