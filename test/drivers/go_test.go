// Package drivers_test connects real drivers to Ebb, on their default settings and with their schema
// metadata on. The Apache Go driver needs nothing installed; the others run with the build tag interop.
package drivers_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/apache/cassandra-gocql-driver/v2/lz4"
	"github.com/apache/cassandra-gocql-driver/v2/snappy"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

func TestGo(t *testing.T) { testGo(t, ebbtest.Start(t, ebbtest.RealClock()).Addr()) }

func testGo(t *testing.T, address string) {
	for name, configure := range map[string]func(*gocql.ClusterConfig){
		"defaults":  func(*gocql.ClusterConfig) {},
		"v5 lz4":    func(c *gocql.ClusterConfig) { c.ProtoVersion, c.Compressor = 5, lz4.LZ4Compressor{} },
		"v4 snappy": func(c *gocql.ClusterConfig) { c.ProtoVersion, c.Compressor = 4, snappy.SnappyCompressor{} },
		"v3":        func(c *gocql.ClusterConfig) { c.ProtoVersion = 3 },
	} {
		t.Run(name, func(t *testing.T) {
			cluster := gocql.NewCluster(address)
			configure(cluster)
			session, err := cluster.CreateSession()
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			c := goClient{t, session, script.NewKeyspace()}
			c.exec("CREATE KEYSPACE %s WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
			c.exec("CREATE TYPE %s.place (city text, zip int)")
			c.exec(`CREATE TABLE %s.visits (who text, n int, at timestamp, id timeuuid, tags set<text>, scores map<text, double>,
				home frozen<place>, note text, PRIMARY KEY (who, n)) WITH CLUSTERING ORDER BY (n DESC)`)
			c.roundTrip()
			c.batchAndPaging()
			c.conditions()
			c.schemaChange()
			c.errorCodes()
			c.exec("DROP KEYSPACE %s")
		})
	}
}

type goClient struct {
	*testing.T
	session  *gocql.Session
	keyspace string
}

func (c goClient) query(format string, values ...any) *gocql.Query {
	return c.session.Query(fmt.Sprintf(format, c.keyspace), values...)
}

func (c goClient) exec(format string, values ...any) {
	c.Helper()
	c.check(c.query(format, values...).Exec())
}

func (c goClient) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c goClient) equal(got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("got %#v, want %#v", got, want)
	}
}

func (c goClient) roundTrip() {
	type place struct {
		City string `cql:"city"`
		Zip  int    `cql:"zip"`
	}
	type visit struct {
		at     time.Time
		id     gocql.UUID
		tags   []string
		scores map[string]float64
		home   place
	}
	want := visit{time.UnixMilli(1700000000123).UTC(), gocql.TimeUUID(), []string{"a", "b"}, map[string]float64{"x": 0.5}, place{"Zürich", 8001}}
	c.exec("INSERT INTO %s.visits (who, n, at, id, tags, scores, home) VALUES ('ann', 1, ?, ?, ?, ?, ?) USING TTL ?",
		want.at, want.id, want.tags, want.scores, want.home, 3600)
	var got visit
	var ttl int
	c.check(c.query("SELECT at, id, tags, scores, home, TTL(at) FROM %s.visits WHERE who = ?", "ann").
		Scan(&got.at, &got.id, &got.tags, &got.scores, &got.home, &ttl))
	c.equal(got, want)
	c.equal(ttl > 3000 && ttl <= 3600, true)
}

func (c goClient) batchAndPaging() {
	batch := c.session.Batch(gocql.LoggedBatch)
	var got, want []int
	for n := 25; n > 0; n-- {
		batch.Query(fmt.Sprintf("INSERT INTO %s.visits (who, n) VALUES (?, ?)", c.keyspace), "bob", n)
		want = append(want, n)
	}
	c.check(batch.Exec())
	rows := c.query("SELECT n FROM %s.visits WHERE who = ?", "bob").PageSize(4).Iter()
	for n := 0; rows.Scan(&n); {
		got = append(got, n)
	}
	c.check(rows.Close())
	c.equal(got, want)
}

func (c goClient) conditions() {
	for _, first := range []bool{true, false} {
		old := map[string]any{}
		applied, err := c.query("INSERT INTO %s.visits (who, n, note) VALUES (?, 1, 'mine') IF NOT EXISTS", "cy").MapScanCAS(old)
		c.check(err)
		c.equal(applied, first)
		c.equal(old["note"] == "mine", !first)
	}
}

// schemaChange reads through a statement prepared before the change, and then the driver's metadata.
func (c goClient) schemaChange() {
	const read = "SELECT * FROM %s.visits WHERE who = ? AND n = 1"
	c.exec(read, "cy")
	c.exec("ALTER TABLE %s.visits ADD extra int")
	c.exec("UPDATE %s.visits SET extra = 7 WHERE who = 'cy' AND n = 1")
	row := map[string]any{}
	c.check(c.query(read, "cy").MapScan(row))
	c.equal([]any{row["extra"], row["note"]}, []any{7, "mine"})

	keyspace, err := c.session.KeyspaceMetadata(c.keyspace)
	// The driver refreshes its metadata when the server's event has reached it.
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if err == nil && keyspace.Tables["visits"] != nil && keyspace.Tables["visits"].Columns["extra"] != nil {
			break
		}
		keyspace, err = c.session.KeyspaceMetadata(c.keyspace)
	}
	c.check(err)
	table := keyspace.Tables["visits"]
	c.equal(table.PartitionKey[0].Name, "who")
	c.equal(table.ClusteringColumns[0].Order, gocql.DESC)
	c.equal(table.Columns["extra"].Type.Type(), gocql.TypeInt)
	c.equal(keyspace.UserTypes["place"].FieldNames, []string{"city", "zip"})
}

func (c goClient) errorCodes() {
	for statement, code := range map[string]int{
		"SELECT nope FROM %s.visits":                 gocql.ErrCodeInvalid,
		"SELECT FROM %s.visits":                      gocql.ErrCodeSyntax,
		"CREATE TABLE %s.visits (k int PRIMARY KEY)": gocql.ErrCodeAlreadyExists,
	} {
		var refusal gocql.RequestError
		if err := c.query(statement).Exec(); !errors.As(err, &refusal) || refusal.Code() != code {
			c.Errorf("%s: got %v, want code %#x", statement, err, code)
		}
	}
}
