package gen

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/types"
)

// changeSchema makes a change that should succeed, and follows it in the generator's own picture.
// If it is refused after all, later statements name what is not there, which is a test too.
func (g *generator) changeSchema(t *table) {
	switch g.rand.IntN(12) {
	case 0:
		g.addColumn(t, g.dataColumn(t, "v"))
	case 1, 2, 3:
		g.dropColumn(t)
	case 4:
		g.renameColumn(t)
	case 5:
		if options := g.tableOptions(t); len(options) > 0 {
			g.ddl("ALTER TABLE %s%s", t.name, clause(" WITH ", options))
		}
	case 6:
		g.alterType(pick(g, g.userTypes...))
	case 7, 8, 9:
		g.createIndex(t)
	case 10:
		if len(t.indexes) > 0 {
			g.ddl("DROP INDEX %s", t.indexes[0].name)
			t.indexes = t.indexes[1:]
		}
	default:
		g.add(Action{Step: script.Step{Text: "TRUNCATE " + t.name, Page: script.DefaultPage}, Kind: Truncate, Tables: []string{t.name}})
	}
}

func (g *generator) addColumn(t *table, c *column) {
	if c.static {
		t.static = append(t.static, c)
	} else {
		t.regular = append(t.regular, c)
		// Reads that were made to select every regular column no longer do: see everyColumn.
		g.reusable = slices.DeleteFunc(g.reusable, func(a Action) bool {
			return t.lapsing && a.Tables[0] == t.name && !strings.Contains(a.Text, "* FROM") && !strings.Contains(a.Text, c.name)
		})
	}
	g.ddl("ALTER TABLE %s ADD %s", t.name, t.definition(c))
}

// dropColumn drops one, and often adds it again.
func (g *generator) dropColumn(t *table) {
	c := pick(g, t.data()...)
	isColumn := func(other *column) bool { return other == c }
	indexed := slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.column == c })
	if indexed || len(t.regular) == 1 || c.typ.Kind == types.KindUser && !c.typ.Frozen {
		return
	}
	t.regular, t.static = slices.DeleteFunc(t.regular, isColumn), slices.DeleteFunc(t.static, isColumn)
	if t.stamping == byServer {
		g.ddl("ALTER TABLE %s DROP %s", t.name, c.name)
	} else {
		// Excluded: later writes stamped before the drop. Cassandra hides them; to Ebb the column is a new one.
		g.ddl("ALTER TABLE %s DROP %s USING TIMESTAMP %d", t.name, c.name, g.timestamp+1)
		g.timestamp += 2 * maxLag
	}
	if !t.counters && g.chance(70) {
		g.addColumn(t, c)
	}
}

func (g *generator) renameColumn(t *table) {
	c := pick(g, t.key()...)
	if !slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.column == c }) {
		old := c.name
		c.name = g.newName("k")
		g.ddl("ALTER TABLE %s RENAME %s TO %s", t.name, old, c.name)
	}
}

func (g *generator) alterType(old *types.Type) {
	// Excluded: a prepared statement that names the type itself, which Cassandra does not plan again.
	g.reusable = slices.DeleteFunc(g.reusable, func(a Action) bool { return strings.Contains(a.Text, old.Name) })
	name := g.newName("f")
	updated := types.User("", old.Name, slices.Clone(old.FieldNames), slices.Clone(old.Fields))
	if g.chance(50) {
		updated.FieldNames[0] = name
		g.ddl("ALTER TYPE %s RENAME %s TO %s", old.Name, old.FieldNames[0], name)
	} else {
		field := g.nativeType(true)
		updated.FieldNames, updated.Fields = append(updated.FieldNames, name), append(updated.Fields, field)
		g.ddl("ALTER TYPE %s ADD %s %s", old.Name, name, spell(field))
		if g.inPartitionKey(old) {
			return
		}
	}
	for i, t := range g.userTypes {
		g.userTypes[i] = t.WithUserType(updated)
	}
	for _, t := range g.tables {
		for _, c := range t.columns() {
			if c.typ.ReferencesUserType(old.Name) {
				c.typ = c.typ.WithUserType(updated)
				g.chooseUsual(c)
			}
		}
	}
}

func (g *generator) inPartitionKey(userType *types.Type) bool {
	return slices.ContainsFunc(g.tables, func(t *table) bool {
		return slices.ContainsFunc(t.partition, func(c *column) bool { return c.typ.ReferencesUserType(userType.Name) })
	})
}

// refusedSchemaChange makes a schema statement that is wrong or has nothing to do. These are cheap.
func (g *generator) refusedSchemaChange(t *table) {
	template := pick(g, g.refusedAlter, g.refusedAlter, g.refusedCreate, g.refusedOption)()
	g.ddl("%s", strings.NewReplacer(
		"<table>", t.name, "<key>", pick(g, t.key()...).name, "<partition>", t.partition[0].name, "<data>", pick(g, t.data()...).name,
		"<user>", pick(g, g.userTypes...).Name, "<type>", spell(g.anyType(2, false)), "<native>", spell(g.nativeType(true)),
	).Replace(template))
}

func (g *generator) refusedAlter() string {
	return pick(g,
		"ALTER TABLE <table> ADD <key> <type>", "ALTER TABLE <table> ADD IF NOT EXISTS <key> <native>", "ALTER TABLE <table> ADD x nope",
		"ALTER TABLE <table> ADD x list<list<<native>>>", "ALTER TABLE <table> ADD (x <native>, x <native>)", "ALTER TABLE <table> ADD x set<duration>",
		"ALTER TABLE <table> DROP <key>", "ALTER TABLE <table> DROP nope", "ALTER TABLE <table> DROP IF EXISTS nope",
		"ALTER TABLE <table> RENAME <data> TO x", "ALTER TABLE <table> RENAME <key> TO <partition>", "ALTER TABLE <table> RENAME nope TO x",
		"ALTER TABLE <table> RENAME IF EXISTS nope TO x", "ALTER TABLE <table> ALTER <data> TYPE <type>",
		"ALTER TABLE nope ADD x <type>", "ALTER TABLE IF EXISTS nope DROP x", "ALTER TABLE nowhere.<table> DROP x",
		"ALTER TYPE <user> ADD x counter", "ALTER TYPE <user> ADD x frozen<<user>>", "ALTER TYPE <user> RENAME nope TO x",
		"ALTER TYPE <user> ALTER f1 TYPE <native>", "ALTER TYPE nope ADD x <type>", "ALTER TYPE IF EXISTS nope ADD x int",
		"ALTER KEYSPACE $ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 'x'}", "ALTER KEYSPACE nowhere WITH durable_writes = true",
		"DROP TABLE nope", "DROP TABLE IF EXISTS nope", "DROP TYPE nope", "DROP TYPE IF EXISTS nope", "DROP INDEX nope", "DROP INDEX IF EXISTS nope",
		"DROP KEYSPACE nowhere", "DROP KEYSPACE IF EXISTS nowhere", "TRUNCATE nope", "USE nowhere",
	)
}

func (g *generator) refusedCreate() string {
	return pick(g,
		"CREATE TABLE <table> (k <native> PRIMARY KEY)", "CREATE TABLE IF NOT EXISTS <table> (k <native> PRIMARY KEY, v <type>)",
		"CREATE TABLE x (k <type>)", "CREATE TABLE x (k <type> PRIMARY KEY, j int PRIMARY KEY)", "CREATE TABLE x (k <type> PRIMARY KEY, k <type>)",
		"CREATE TABLE x (k <type>, PRIMARY KEY (k, c))", "CREATE TABLE x (k <type>, PRIMARY KEY (k, k))", "CREATE TABLE x (k <type> PRIMARY KEY, s int STATIC)",
		"CREATE TABLE x (k int, c <type> STATIC, PRIMARY KEY (k, c))", "CREATE TABLE x (k counter PRIMARY KEY)", "CREATE TABLE x (k duration PRIMARY KEY)",
		"CREATE TABLE x (k list<<native>> PRIMARY KEY)", "CREATE TABLE x (k <user> PRIMARY KEY)", "CREATE TABLE x (k int PRIMARY KEY, n counter, v <type>)",
		"CREATE TABLE x (k int PRIMARY KEY, v list<counter>)", "CREATE TABLE x (k int PRIMARY KEY, v map<duration, <type>>)",
		"CREATE TABLE x (k int PRIMARY KEY, v set<<user>>)", "CREATE TABLE x (k int PRIMARY KEY, v frozen<<native>>)",
		"CREATE TABLE x (k int PRIMARY KEY, v vector<<native>, 0>)", "CREATE TABLE x (k int PRIMARY KEY, v tuple<counter>)",
		"CREATE TABLE x (k int PRIMARY KEY, n counter) WITH default_time_to_live = 1", `CREATE TABLE "a-b" (k <native> PRIMARY KEY)`,
		"CREATE TABLE x (k int, c int, d int, PRIMARY KEY (k, c, d)) WITH CLUSTERING ORDER BY ("+pick(g, "d ASC", "d ASC, c ASC", "k DESC", "e ASC")+")",
		"CREATE TYPE <user> (a <native>)", "CREATE TYPE IF NOT EXISTS <user> (a <native>)", "CREATE TYPE x (a <type>, a int)",
		"CREATE TYPE x (a counter)", "CREATE TYPE x (a <user>)", "CREATE TYPE x (a nope)",
		"CREATE INDEX ON <table> (nope)", "CREATE INDEX ON nope (x)", "CREATE INDEX ON <table> (<data>, <key>)", "CREATE INDEX ON <table> (KEYS(<key>))",
		"CREATE CUSTOM INDEX ON <table> (<data>)", "CREATE INDEX ON <table> (nope) USING 'sai' WITH OPTIONS = {'nope': 'x'}",
		"CREATE KEYSPACE $ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE KEYSPACE IF NOT EXISTS $ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE KEYSPACE nowhere WITH replication = {'replication_factor': 1}", "CREATE KEYSPACE nowhere WITH durable_writes = true",
	)
}

func (g *generator) refusedOption() string {
	return pick(g, "ALTER TABLE <table> WITH ", "CREATE TABLE x (k int PRIMARY KEY) WITH ") + pick(g,
		"nope = 1", "default_time_to_live = -1", "default_time_to_live = 630720001", "default_time_to_live = 'x'", "gc_grace_seconds = -1",
		"gc_grace_seconds = 1.5", "bloom_filter_fp_chance = 0", "bloom_filter_fp_chance = 2", "crc_check_chance = 2", "min_index_interval = 0",
		"max_index_interval = 1", "memtable_flush_period_in_ms = -1", "speculative_retry = 'x'", "speculative_retry = '101p'", "read_repair = 'x'",
		"caching = {'keys': 'x'}", "caching = {'nope': 'ALL'}", "caching = 'ALL'", "comment = {'a': 'b'}", "comment = 'a' AND comment = 'b'",
		"compaction = {'min_threshold': 2}", "compaction = {'class': 'Nope'}", "compaction = {'class': 'LeveledCompactionStrategy', 'nope': 1}",
		"compaction = {'class': 'SizeTieredCompactionStrategy', "+pick(g, "'min_threshold': 1", "'max_threshold': 3", "'bucket_low': 2", "'tombstone_threshold': -1")+"}",
		"compaction = {'class': 'TimeWindowCompactionStrategy', "+pick(g, "'compaction_window_unit': 'WEEKS'", "'compaction_window_size': 0")+"}",
		"compaction = {'class': 'UnifiedCompactionStrategy', "+pick(g, "'scaling_parameters': 'X'", "'base_shard_count': 0", "'target_sstable_size': '1KiB'")+"}",
		"compression = {'class': 'Nope'}", "compression = {'chunk_length_in_kb': 4}", "compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 3}",
		"memtable = 'nope'",
	)
}

// describe reads the schema back, through DESCRIBE or system_schema.
//
// Excluded: WITH INTERNALS, table ids and the times of drops, which each server makes up, and
// whatever lists the keyspaces of others.
func (g *generator) describe(t *table) {
	where := " WHERE keyspace_name = '$ks'"
	choices := []string{
		"DESCRIBE TABLE " + t.name, "DESC $ks." + t.name, "DESCRIBE KEYSPACE", "DESCRIBE ONLY KEYSPACE $ks", "DESCRIBE TABLES", "DESCRIBE TYPES",
		"DESCRIBE TYPE " + pick(g, g.userTypes...).Name, "DESCRIBE " + pick(g, "TABLE", "TYPE", "INDEX", "KEYSPACE", "") + " nope",
		"SELECT * FROM system_schema.columns" + where + " AND table_name = " + quote(t.name),
		"SELECT * FROM system_schema." + pick(g, "types", "indexes", "keyspaces") + where,
		"SELECT table_name, column_name, kind, type FROM system_schema.dropped_columns" + where,
		"SELECT table_name, flags, caching, compaction, compression, comment, default_time_to_live, gc_grace_seconds, speculative_retry, " +
			"bloom_filter_fp_chance, crc_check_chance, read_repair, cdc, memtable, extensions FROM system_schema.tables" + where,
	}
	for _, ix := range t.indexes {
		choices = append(choices, "DESCRIBE INDEX "+ix.name)
	}
	g.add(Action{Step: script.Step{Text: pick(g, choices...), Page: pick(g, script.DefaultPage, 1, 3)}, Kind: Describe})
}
