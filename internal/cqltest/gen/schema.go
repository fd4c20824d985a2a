package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/types"
)

// stamping says where the timestamps of a table's writes come from.
//
// Excluded: a mix of the server's timestamps and a client's in one table, and WRITETIME of the
// server's. No two servers give the same ones.
type stamping int

const (
	byServer stamping = iota // which conditional writes need
	rising                   // from the client, each above the last
	tied                     // from the client, often equal or out of order
)

type table struct {
	name       string
	stamping   stamping
	counters   bool
	ageless    bool // nothing in it expires: see limitable
	lapsing    bool // its row markers may expire: see everyColumn
	partition  []*column
	clustering []*column
	static     []*column
	regular    []*column
	indexes    []index
}

type column struct {
	name                                      string // as a statement spells it
	typ                                       *types.Type
	usual                                     []value
	partition, clustering, descending, static bool
}

// opaque reports whether the column may only be compared and selected whole.
//
// Excluded: the parts of a descending collection, tuple or user type, and functions of one.
// Cassandra mostly fails to see through the descending order to the type, and refuses.
func (c *column) opaque() bool { return c.descending && !c.typ.IsNative() }

type index struct {
	name   string
	column *column
	target string // KEYS, VALUES, ENTRIES, FULL or empty
	sai    bool
}

func (t *table) key() []*column     { return slices.Concat(t.partition, t.clustering) }
func (t *table) data() []*column    { return slices.Concat(t.regular, t.static) }
func (t *table) columns() []*column { return slices.Concat(t.key(), t.data()) }

func names(columns []*column) []string {
	return each(columns, func(c *column) string { return c.name })
}

// spell returns a type as CQL. A user type's names are kept as they are spelled.
func spell(t *types.Type) string {
	name := t.Kind.String()
	switch {
	case t.Kind == types.KindVector:
		return fmt.Sprintf("vector<%s, %d>", spell(t.Elem), t.Dimension)
	case t.Kind == types.KindUser:
		name = t.Name
	case !t.IsNative():
		name += "<" + commas(each(t.Subtypes(), spell)) + ">"
	}
	if t.Frozen && t.Kind != types.KindTuple {
		return "frozen<" + name + ">"
	}
	return name
}

func (g *generator) nativeType(ordered bool) *types.Type {
	for {
		t := pick(g, types.Natives()...)
		if g.chance(25) {
			t = pick(g, types.Int, types.Text)
		}
		if t != types.Counter && (!ordered || t != types.Duration) {
			return t
		}
	}
}

// anyType returns a type nested no deeper than depth. An ordered one holds no duration.
func (g *generator) anyType(depth int, ordered bool) *types.Type {
	if depth == 0 || g.chance(45) {
		return g.nativeType(ordered)
	}
	inner := func(ordered bool) *types.Type {
		if g.chance(60) {
			return g.nativeType(ordered)
		}
		return g.anyType(depth-1, ordered).Freeze()
	}
	switch n := g.rand.IntN(20); {
	case n < 4:
		return types.List(inner(ordered))
	case n < 8:
		return types.Set(inner(true))
	case n < 13:
		return types.Map(inner(true), inner(ordered))
	case n < 15:
		return types.Tuple(repeat(g.between(1, 3), func() *types.Type { return inner(ordered) })...)
	case n < 16:
		return types.Vector(pick(g, types.Float, types.Float, types.Int, types.Text), g.between(1, 3))
	case len(g.userTypes) > 0:
		if t := pick(g, g.userTypes...); !ordered || !t.ReferencesDuration() {
			return t
		}
	}
	return g.nativeType(ordered)
}

func (g *generator) newColumn(prefix string, t *types.Type) *column {
	name := g.newName(prefix)
	if g.chance(8) {
		name = `"` + strings.ToUpper(name) + pick(g, "", " x") + `"`
	}
	c := &column{name: name, typ: t, partition: prefix == "p", clustering: prefix == "c", static: prefix == "s"}
	g.chooseUsual(c)
	return c
}

func (g *generator) keyColumn(prefix string) *column {
	if g.chance(75) {
		return g.newColumn(prefix, g.nativeType(true))
	}
	return g.newColumn(prefix, g.anyType(2, true).Freeze())
}

func (g *generator) dataColumn(t *table, prefix string) *column {
	if t.counters {
		return g.newColumn(prefix, types.Counter)
	}
	typ := g.anyType(2, false)
	if g.chance(20) {
		typ = typ.Freeze()
	}
	return g.newColumn(prefix, typ)
}

func (g *generator) ddl(format string, args ...any) {
	g.add(Action{Step: script.Step{Text: fmt.Sprintf(format, args...), Page: script.DefaultPage}, Kind: Schema})
}

func (g *generator) createSchema() {
	for range 2 {
		g.createType()
	}
	for _, s := range []stamping{byServer, pick(g, byServer, rising), rising, tied} {
		n := g.rand.IntN(100)
		g.createTable(&table{stamping: s, lapsing: n < 50, ageless: n >= 75})
	}
	if g.chance(40) {
		g.createTable(&table{stamping: rising, counters: true})
	}
	for range g.between(0, 5) {
		g.createIndex(pick(g, g.tables[:2]...))
	}
}

func (g *generator) createType() {
	fields := repeat(g.between(1, 3), func() *types.Type { return g.anyType(1, false).Freeze() })
	fieldNames := []string{"f1", pick(g, "f2", `"F2"`), "f3"}[:len(fields)]
	var definitions []string
	for i, field := range fields {
		definitions = append(definitions, fieldNames[i]+" "+spell(field))
	}
	t := types.User("", g.newName("u"), fieldNames, fields)
	g.userTypes = append(g.userTypes, t)
	g.ddl("CREATE TYPE %s (%s)", t.Name, commas(definitions))
}

func (g *generator) createTable(t *table) {
	t.name = g.newName("t")
	t.partition = repeat(pick(g, 1, 1, 1, 2), func() *column { return g.keyColumn("p") })
	t.clustering = repeat(pick(g, 0, 1, 1, 2, 2, 3), func() *column { return g.keyColumn("c") })
	t.regular = repeat(pick(g, 1, 2, 3, 4, 5, 6), func() *column { return g.dataColumn(t, "v") })
	if len(t.clustering) > 0 {
		t.static = repeat(pick(g, 0, 0, 1, 2), func() *column { return g.dataColumn(t, "s") })
	}
	var definitions []string
	for _, c := range shuffled(g, t.columns()) {
		definitions = append(definitions, t.definition(c))
	}
	key := append([]string{"(" + commas(names(t.partition)) + ")"}, names(t.clustering)...)
	options := g.tableOptions(t)
	if len(t.clustering) > 0 && g.chance(55) {
		order := each(t.clustering, func(c *column) string {
			if c.descending = g.chance(50); c.descending {
				g.chooseUsual(c)
				return c.name + " DESC"
			}
			return c.name + " ASC"
		})
		options = append(options, "CLUSTERING ORDER BY ("+commas(order)+")")
	}
	g.tables = append(g.tables, t)
	g.ddl("CREATE TABLE %s (%s, PRIMARY KEY (%s))%s", t.name, commas(definitions), commas(key), clause(" WITH ", options))
}

func (t *table) definition(c *column) string {
	if c.static {
		return c.name + " " + spell(c.typ) + " STATIC"
	}
	return c.name + " " + spell(c.typ)
}

// clause joins the parts with AND after the keyword, or is empty if there are none.
func clause(keyword string, parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return keyword + strings.Join(parts, " AND ")
}

func (g *generator) tableOptions(t *table) []string {
	var options []string
	if t.lapsing && g.chance(45) {
		options = append(options, "default_time_to_live = "+pick(g, "0", "20", "100", "86400"))
	}
	// Excluded: a short grace where timestamps go back, for the reason given at seconds.
	if t.stamping != tied && g.chance(50) {
		options = append(options, "gc_grace_seconds = "+pick(g, "0", "5", "100"))
	}
	others := []string{
		"comment = " + pick(g, "'plain'", "'it''s'", "''"),
		"bloom_filter_fp_chance = " + pick(g, "0.1", "1", "0.001"),
		"caching = " + pick(g, "{'keys': 'NONE'}", "{'keys': 'ALL', 'rows_per_partition': 10}"),
		"compression = " + pick(g, "{'enabled': false}", "{'class': 'DeflateCompressor'}", "{'class': 'LZ4Compressor', 'chunk_length_in_kb': 4}"),
		"compaction = " + pick(g, "{'class': 'LeveledCompactionStrategy'}", "{'class': 'SizeTieredCompactionStrategy', 'min_threshold': 2}",
			"{'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'MINUTES', 'compaction_window_size': 1}",
			"{'class': 'UnifiedCompactionStrategy', 'scaling_parameters': 'L4'}"),
		"speculative_retry = " + pick(g, "'NONE'", "'ALWAYS'", "'95PERCENTILE'", "'50ms'", "'MAX(99p,10ms)'"),
		"additional_write_policy = " + pick(g, "'NEVER'", "'90p'"),
		"read_repair = " + pick(g, "'NONE'", "'blocking'"),
		"crc_check_chance = 0.5", "min_index_interval = 64", "max_index_interval = 4096", "memtable = 'default'",
		"memtable_flush_period_in_ms = 3600000", "allow_auto_snapshot = false", "incremental_backups = false", "cdc = false",
	}
	return append(options, shuffled(g, others)[:g.between(0, 3)]...)
}

// createIndex asks for an index, which may be one that Cassandra refuses.
//
// Excluded: indexes where timestamps go back. Cassandra deletes a stale entry at the timestamp of
// its cell, so that it misses the row if the value is written again with one no higher.
func (g *generator) createIndex(t *table) {
	if t.stamping == tied {
		return
	}
	c := pick(g, pick(g, t.columns()...), pick(g, t.data()...))
	if c.opaque() {
		return
	}
	ix := index{name: g.newName("i"), column: c, sai: g.chance(50)}
	// Excluded: vector search, which Ebb refuses; and a storage-attached index on a descending column,
	// where Cassandra offers ranges that it refuses for the same type ascending.
	ix.sai = ix.sai && !holds(c.typ, types.KindVector) && !c.descending
	// Excluded: where data expires, the older kind of index on a key column and the newer on a static
	// one or one of several parts. These go by the wall clock and not by now_in_seconds.
	if !t.ageless && (!ix.sai && (c.partition || c.clustering) || ix.sai && (c.static || !c.typ.IsNative())) {
		return
	}
	// Excluded: the older kind of index on a partition key column beside static columns. Cassandra does
	// not index a static row that comes to life while its memtable has a tombstone there, and so misses it.
	if !ix.sai && c.partition && len(t.static) > 0 {
		return
	}
	// Excluded: a storage-attached index on varints with leading zeros. It misses 127 / 1 when asked for 127.
	if ix.sai && c.typ == types.Varint && g.padded {
		return
	}
	// Excluded: a storage-attached index on inet. It orders an IPv4 address as its IPv6 form, and Ebb does not.
	if ix.sai && c.typ == types.Inet {
		return
	}
	// Excluded: an index that goes by bytes on numbers with several spellings. It misses 1.0 when asked for 1.
	if (!ix.sai || !c.typ.IsNative()) && (holds(c.typ, types.KindDecimal) || holds(c.typ, types.KindVarint)) {
		return
	}
	switch {
	case c.typ.IsCollection() && c.typ.Frozen:
		ix.target = "FULL"
	case c.typ.Kind == types.KindMap:
		ix.target = pick(g, "KEYS", "VALUES", "ENTRIES", "")
	}
	target := c.name
	if ix.target != "" {
		target = ix.target + "(" + c.name + ")"
	}
	t.indexes = append(t.indexes, ix)
	if ix.sai || c.static {
		g.reusable = nil // some would now meet what is excluded for such an index
	}
	switch {
	case !ix.sai:
		g.ddl("CREATE INDEX %s ON %s (%s)", ix.name, t.name, target)
	case g.chance(50):
		g.ddl("CREATE INDEX %s ON %s (%s) USING 'sai'", ix.name, t.name, target)
	default:
		g.ddl("CREATE CUSTOM INDEX %s ON %s (%s) USING 'StorageAttachedIndex'", ix.name, t.name, target)
	}
}
