package ddl_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/ddl"
	"github.com/ebbdb/ebb/internal/schema/schematest"
)

// What Cassandra answers to schema statements is in testdata/cases. These tests cover what a
// client cannot see, and where Ebb differs.

const table = "CREATE TABLE t (k int PRIMARY KEY, v int)"

func apply(t *testing.T, c *schema.Catalog, text string, likeCassandra bool) (ddl.Outcome, error) {
	t.Helper()
	parsed, err := cql.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return ddl.Apply(c, parsed.Statement, ddl.Env{Keyspace: "ks", LikeCassandra: likeCassandra})
}

func TestChanges(t *testing.T) {
	c := schematest.New(t, table, "CREATE TYPE u (a int)", "CREATE INDEX i ON t (v)")
	before, _ := c.Encode()
	for text, want := range map[string]string{
		"CREATE KEYSPACE k2 WITH replication = {'class': 'SimpleStrategy'}": "CREATED KEYSPACE k2",
		"ALTER KEYSPACE ks WITH durable_writes = false":                     "UPDATED KEYSPACE ks",
		"DROP KEYSPACE ks":                             "DROPPED KEYSPACE ks",
		"CREATE TABLE t2 (k int PRIMARY KEY)":          "CREATED TABLE ks t2",
		"ALTER TABLE t ADD w int":                      "UPDATED TABLE ks t",
		"ALTER TABLE t RENAME k TO j":                  "UPDATED TABLE ks t",
		"ALTER TABLE t WITH comment = 'c'":             "UPDATED TABLE ks t",
		"DROP TABLE t":                                 "DROPPED TABLE ks t",
		"CREATE TYPE u2 (a int)":                       "CREATED TYPE ks u2",
		"ALTER TYPE u ADD b int":                       "UPDATED TYPE ks u",
		"DROP TYPE u":                                  "DROPPED TYPE ks u",
		"CREATE INDEX ON t (v) USING 'sai'":            "UPDATED TABLE ks t",
		"DROP INDEX i":                                 "UPDATED TABLE ks t",
		"ALTER KEYSPACE ks WITH durable_writes = true": "",
		"ALTER TABLE t WITH comment = ''":              "",
		"ALTER TABLE t ADD IF NOT EXISTS v int":        "",
		"ALTER TABLE t DROP IF EXISTS w":               "",
		"ALTER TYPE u RENAME a TO a":                   "",
		"CREATE INDEX IF NOT EXISTS ON t (v)":          "",
		"DROP TABLE IF EXISTS t2":                      "",
	} {
		out, err := apply(t, c, text, false)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got := describeChange(out.Change); got != want {
			t.Errorf("%s: change %q, want %q", text, got, want)
		}
		if changed := want != ""; (out.Catalog != c) != changed || (out.Catalog.Version != c.Version) != changed {
			t.Errorf("%s: the catalog and its version must be new exactly when something changed", text)
		}
		if after, _ := c.Encode(); !slices.Equal(before, after) {
			t.Fatalf("%s changed the catalog that it was given", text)
		}
	}
}

func describeChange(c backend.SchemaChange) string {
	return strings.TrimSpace(strings.Join([]string{c.Change, c.Target, c.Keyspace, c.Name}, " "))
}

func TestOnlyChangedTablesGoStale(t *testing.T) {
	c := schematest.New(t, table, "CREATE TYPE u (a int)", "CREATE TYPE outer (u frozen<u>)",
		"CREATE TABLE typed (k int PRIMARY KEY, o frozen<outer>)", "CREATE INDEX i ON typed (o)")
	plain, typed := c.Table("ks", "t"), c.Table("ks", "typed")

	next := schematest.Apply(t, c, "ALTER TYPE u ADD b int", "ALTER KEYSPACE ks WITH durable_writes = false")
	if !next.Holds(plain) || next.Holds(typed) {
		t.Errorf("holds the plain table: %t, the one with the altered type: %t", next.Holds(plain), next.Holds(typed))
	}
	typed = next.Table("ks", "typed")
	if o := typed.Column("o"); typed.Index("i").Column != o || len(o.Type.Fields[0].Fields) != 2 {
		t.Errorf("the column and its index did not follow the type")
	}
}

func TestIDsAreNotReused(t *testing.T) {
	create := []string{table + " WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18", "CREATE INDEX i ON t (v)"}
	c := schematest.New(t, create...)
	first := c.Table("ks", "t")

	second := schematest.Apply(t, schematest.Apply(t, c, "DROP TABLE t"), create...).Table("ks", "t")
	if second.ID != first.ID || second.StorageID == first.StorageID || second.Index("i").StorageID == first.Index("i").StorageID {
		t.Errorf("a table created again must keep the id that it asks for, and get new storage")
	}

	altered := schematest.Apply(t, c, "DROP INDEX i", "ALTER TABLE t DROP v", "ALTER TABLE t ADD v int",
		"ALTER TABLE t DROP v", "ALTER TABLE t ADD v int", "ALTER TABLE t RENAME k TO j").Table("ks", "t")
	ids := []int{int(altered.Dropped[0].ID), int(altered.Dropped[1].ID), int(altered.Column("v").ID)}
	if v := int(first.Column("v").ID); !slices.Equal(ids, []int{v, v + 1, v + 2}) {
		t.Errorf("column v had the IDs %v", ids)
	}
	if altered.Column("j").ID != first.Column("k").ID || altered.StorageID != first.StorageID {
		t.Errorf("ALTER must keep the IDs of the table and of a renamed column")
	}
}

func TestWarnings(t *testing.T) {
	c := schematest.New(t, table+" WITH retention = {'erase_within': 60}")
	const keyspace, alter = "ALTER KEYSPACE ks WITH ", "ALTER TABLE t WITH "
	compaction := func(class, rest string) string {
		return alter + "compaction = {'class': '" + class + "CompactionStrategy', " + rest + "}"
	}
	for _, test := range [][]string{ // a statement, then a part of each warning
		{keyspace + "replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"},
		{keyspace + "replication = {'class': 'SimpleStrategy', 'replication_factor': '3/1'}", "holds one copy"},
		{keyspace + "replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1, 'east': 2}", "datacenter east", "factor 3"},
		{keyspace + "durable_writes = false", "'durable_writes' has no effect"},
		{alter + "gc_grace_seconds = 0 AND comment = 'c' AND speculative_retry = '99PERCENTILE' AND extensions = {}"},
		{alter + "cdc = true AND read_repair = 'NONE' AND extensions = {'a': 0x00}", "'cdc'", "'read_repair'", "'extensions'"},
		{alter + "compression = {'class': 'ZstdCompressor', 'compression_level': 3}"},
		{alter + "compression = {'class': 'ZstdCompressor', 'compression_level': 9}", "'compression_level'"},
		{compaction("SizeTiered", "'min_threshold': 2, 'log_all': false")},
		{compaction("Leveled", "'min_threshold': 2"), "'min_threshold'"},
		{compaction("TimeWindow", "'unsafe_aggressive_sstable_expiration': true"), "'unsafe_aggressive_sstable_expiration'"},
		{compaction("Unified", "'scaling_parameters': 'T4, 2', 'min_sstable_size': '100MiB'")},
		{compaction("Unified", "'scaling_parameters': 'T4, L4', 'base_shard_count': 8"), "'scaling_parameters'", "'base_shard_count'"},
		{alter + "retention = {'erase_within': 10}"},
		{alter + "retention = {}", "'erase_within' (was 60) is removed"},
	} {
		out, err := apply(t, c, test[0], false)
		if err != nil || !slices.EqualFunc(out.Warnings, test[1:], strings.Contains) {
			t.Errorf("%s: warnings %q and error %v, want %q", test[0], out.Warnings, err, test[1:])
		}
	}
}

func TestRefusalsOfEbbsOwn(t *testing.T) {
	c := schematest.New(t, "CREATE TABLE t (k int, c int, v vector<float, 2>, PRIMARY KEY (k, c)) WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18")
	const alter = "ALTER TABLE t WITH "
	for _, test := range []struct {
		text          string
		likeCassandra bool
		code          cqlerr.Code
		message       string
	}{
		{alter + "retention = {'erase_after': 60}", false, cqlerr.Config, "'erase_after'"},
		{alter + "retention = {'erase_within': 9}", false, cqlerr.Config, "at least 10"},
		{alter + "retention = {'erase_within': 10.5}", false, cqlerr.Config, "whole number"},
		{alter + "retention = {'erase_within': 2147483648}", false, cqlerr.Config, "at most 2147483647"},
		{alter + "retention = 60", false, cqlerr.Syntax, "should be a map"},
		{alter + "retention = {'erase_within': 9}", true, cqlerr.Syntax, "Unknown property 'retention'"},
		{alter + "compaction = {'class': 'TimeWindowCompactionStrategy', 'unsafe_aggressive_sstable_expiration': true}", true, cqlerr.Config, "not allowed"},
		{alter + "bloom_filter_fp_chance = NaN", false, cqlerr.Config, "got NaN"},
		{alter + "read_repair = 'ASYNC'", false, cqlerr.Config, "'BLOCKING' and 'NONE'"},
		{"ALTER TABLE t RENAME k TO x AND c TO x", false, cqlerr.Invalid, "already exists"},
		{"CREATE TABLE t2 (k int PRIMARY KEY) WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18", false, cqlerr.AlreadyExists, "ks.t"},
		{"CREATE INDEX ON t (v) USING 'sai'", false, cqlerr.Invalid, "not supported"},
		{"CREATE CUSTOM INDEX ON t (c) USING 'org.apache.cassandra.index.sasi.SASIIndex'", false, cqlerr.Invalid, "not supported"},
	} {
		_, err := apply(t, c, test.text, test.likeCassandra)
		var refusal *cqlerr.Error
		if !errors.As(err, &refusal) || refusal.Code != test.code || !strings.Contains(refusal.Message, test.message) {
			t.Errorf("%s: got %v, want code %#x and %q", test.text, err, test.code, test.message)
		}
	}
}

func TestTypesCannotGrowExponentially(t *testing.T) {
	c := schematest.New(t, "CREATE TYPE u0 (a int)")
	double := func(n int) string { return fmt.Sprintf("CREATE TYPE u%d (a frozen<u%d>, b frozen<u%[2]d>)", n, n-1) }
	for n := 1; n <= 11; n++ {
		c = schematest.Apply(t, c, double(n))
	}
	for _, text := range []string{double(12), "ALTER TYPE u0 ADD b tuple<int, int>", "CREATE TABLE t (k int PRIMARY KEY, v tuple<u11, u11>)"} {
		if _, err := apply(t, c, text, false); err == nil || !strings.Contains(err.Error(), "at most 10000") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestSystemKeyspace(t *testing.T) {
	const script = "CREATE TABLE a (k int PRIMARY KEY); CREATE TABLE b (k int PRIMARY KEY);"
	ks, err := ddl.SystemKeyspace("system", schema.SystemKeyspace, script)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := ddl.SystemKeyspace("system", schema.SystemKeyspace, script)
	if ks.Table("a").ID != again.Table("a").ID || ks.Table("a").ID == ks.Table("b").ID {
		t.Errorf("system tables need distinct IDs that are the same on every run")
	}
	for _, text := range []string{"DROP KEYSPACE system", "ALTER KEYSPACE system WITH durable_writes = false", "DROP TABLE system.a"} {
		if _, err := apply(t, schema.NewCatalog(ks), text, false); err == nil || err.Error() != "system keyspace is not user-modifiable." {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
