// Package schematest builds catalogs for tests from CQL.
package schematest

import (
	"testing"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/ddl"
)

// New returns a catalog with the keyspace ks, after the statements.
func New(t testing.TB, statements ...string) *schema.Catalog {
	t.Helper()
	c := Apply(t, schema.NewCatalog(), "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy'}")
	return Apply(t, c, statements...)
}

// Apply returns c after the statements, run in the keyspace ks. The same statements give the same IDs.
func Apply(t testing.TB, c *schema.Catalog, statements ...string) *schema.Catalog {
	t.Helper()
	last := c.Version
	env := ddl.Env{Keyspace: "ks", Timestamp: 1000, NewID: func() uuid.UUID {
		last = uuid.NewMD5(last, nil)
		return last
	}}
	for _, text := range statements {
		parsed, err := cql.Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		outcome, err := ddl.Apply(c, parsed.Statement, env)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		c = outcome.Catalog
	}
	return c
}

// Everything returns a catalog that uses every kind of type, column, index and option.
func Everything(t testing.TB) *schema.Catalog {
	t.Helper()
	return New(t,
		`CREATE KEYSPACE "Other" WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3, 'west': 2} AND durable_writes = false`,
		`CREATE TABLE "Other".counts (k text PRIMARY KEY, n counter, gone counter) WITH compression = {'enabled': false}`,
		`ALTER TABLE "Other".counts DROP gone`,
		`CREATE TYPE point (x int, "select" text)`,
		`CREATE TYPE line (ends list<frozen<point>>)`,
		`CREATE TYPE gone (a int)`,
		`CREATE TABLE "Wide" (a int, "b""" uuid, c timestamp, d frozen<point>, s set<text> STATIC, p point, l frozen<line>,
			m map<text, frozen<list<int>>>, t tuple<int, point>, v vector<float, 3>, old frozen<gone>, again ascii,
			PRIMARY KEY ((a, "b"""), c, d)) WITH CLUSTERING ORDER BY (c DESC)
			AND comment = 'it''s' AND default_time_to_live = 60 AND gc_grace_seconds = 0 AND bloom_filter_fp_chance = 0.0001
			AND retention = {'erase_within': 3600} AND caching = {'rows_per_partition': 5} AND speculative_retry = 'min(5ms, 99p)'
			AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS'}
			AND compression = {'class': 'ZstdCompressor', 'chunk_length_in_kb': 64}`,
		`ALTER TABLE "Wide" DROP (old, again)`,
		`ALTER TABLE "Wide" ADD again text`,
		`DROP TYPE gone`,
		`ALTER TYPE point ADD z decimal`,
		`CREATE INDEX ON "Wide" (KEYS(m))`,
		`CREATE INDEX ON "Wide" (s)`,
		`CREATE INDEX "ByText" ON "Wide" (again) USING 'sai' WITH options = {'case_sensitive': false}`,
	)
}
