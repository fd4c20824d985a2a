package cql

import (
	"reflect"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/types"
)

func mustParse(t testing.TB, text string) Parsed {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return parsed
}

func integer(text string) *Constant { return &Constant{IntegerConstant, text} }
func native(name string) *Type      { return &Type{Name: Name{Name: name}} }

var (
	tableT = Name{Name: "t"}
	kIs1   = Where{Relations: []Relation{{Column: "k", Value: integer("1")}}}
)

var statementTests = []struct {
	text string
	want Statement
}{
	{"\ufeffUSE /* a */ \"Ks\" -- b\n // c\r;;", &Use{"Ks"}},
	{`TRUNCATE COLUMNFAMILY Ks."a""b"`, &Truncate{Name{"ks", `a"b`}}},
	{"FLUSH;", &Flush{}},
	{"flush flush.compact", &Flush{Scope{"flush", "compact"}}},
	{"COMPACT ks", &Compact{Scope{Keyspace: "ks"}}},
	{"ADVANCE CLOCK BY 90", &AdvanceClock{integer("90")}},
	{"ADVANCE CLOCK BY 31m", &AdvanceClock{&Constant{DurationConstant, "31m"}}},

	{"SELECT JSON DISTINCT * FROM t", &Select{Table: tableT, JSON: true, Distinct: true}},
	{"SELECT json AS clock, distinct FROM t", &Select{Table: tableT, Selectors: []Selector{
		{&SelectColumn{Name: "json"}, "clock"}, {&SelectColumn{Name: "distinct"}, ""},
	}}},
	{
		`SELECT * FROM t WHERE k = 1 GROUP BY "K" ORDER BY a ASC, b DESC, c PER PARTITION LIMIT ? LIMIT :n ALLOW FILTERING`,
		&Select{
			Table: tableT, Where: kIs1, GroupBy: []Selectable{&SelectColumn{"K", true}},
			OrderBy:           []Ordering{{"a", false}, {"b", true}, {"c", false}},
			PerPartitionLimit: &Marker{0, ""}, Limit: &Marker{1, "n"}, AllowFiltering: true,
		},
	},
	{"SELECT * FROM t WHERE expr(i, 2) AND ((k = 1))", &Select{Table: tableT, Where: Where{kIs1.Relations, []IndexExpression{{"i", integer("2")}}}}},

	{"INSERT INTO t (a, b) VALUES (1, null) IF NOT EXISTS USING TTL 2 AND TIMESTAMP -3", &Insert{
		Table: tableT, Columns: []string{"a", "b"}, Values: []Term{integer("1"), &Null{}},
		IfNotExists: true, Using: Using{Timestamp: integer("-3"), TTL: integer("2")},
	}},
	{"INSERT INTO t JSON ? DEFAULT UNSET", &Insert{Table: tableT, JSON: &Marker{}, DefaultUnset: true}},
	{"INSERT INTO t JSON '{}' DEFAULT NULL", &Insert{Table: tableT, JSON: &Constant{StringConstant, "{}"}}},
	{"UPDATE t SET a = 1, b[2] = 3, c.f = 4, d = d + 5, d += 6, d = d - 7, d -= 8, d = d -9, e = 10 + e WHERE k = 1 IF EXISTS", &Update{
		Table: tableT, Where: kIs1, IfExists: true, Assignments: []Assignment{
			{Target{Column: "a"}, SetValue, integer("1")},
			{Target{Column: "b", Key: integer("2")}, SetElement, integer("3")},
			{Target{Column: "c", Field: "f"}, SetField, integer("4")},
			{Target{Column: "d"}, Add, integer("5")},
			{Target{Column: "d"}, Add, integer("6")},
			{Target{Column: "d"}, Subtract, integer("7")},
			{Target{Column: "d"}, Subtract, integer("8")},
			{Target{Column: "d"}, Add, integer("-9")},
			{Target{Column: "e"}, Prepend, integer("10")},
		},
	}},
	{"DELETE a, b[1], c.f FROM t USING TIMESTAMP 2 WHERE k = 1 IF exists != 3 AND b[4] IN ? AND c.f IN (5) AND d CONTAINS KEY 6", &Delete{
		Table: tableT, Where: kIs1, Using: Using{Timestamp: integer("2")},
		Targets: []Target{{Column: "a"}, {Column: "b", Key: integer("1")}, {Column: "c", Field: "f"}},
		Conditions: []Condition{
			{Target{Column: "exists"}, NotEqual, integer("3"), nil},
			{Target{Column: "b", Key: integer("4")}, In, &Marker{}, nil},
			{Target{Column: "c", Field: "f"}, In, nil, []Term{integer("5")}},
			{Target{Column: "d"}, ContainsKey, integer("6"), nil},
		},
	}},
	{"BEGIN COUNTER BATCH USING TIMESTAMP ? INSERT INTO t JSON ? DELETE FROM t WHERE k = 1; APPLY BATCH", &Batch{
		Kind: CounterBatch, Using: Using{Timestamp: &Marker{}},
		Statements: []Statement{&Insert{Table: tableT, JSON: &Marker{Index: 1}}, &Delete{Table: tableT, Where: kIs1}},
	}},

	{"CREATE SCHEMA IF NOT EXISTS ks WITH a = {'b': 1} AND c = {} AND d = TRUE AND e = All", &CreateKeyspace{
		Keyspace: "ks", IfNotExists: true, Properties: []Property{
			{Name: "a", Map: map[string]string{"b": "1"}}, {Name: "c", Map: map[string]string{}}, {Name: "d", Value: "TRUE"}, {Name: "e", Value: "All"},
		},
	}},
	{"ALTER KEYSPACE IF EXISTS ks WITH a = 'b'", &AlterKeyspace{Keyspace: "ks", IfExists: true, Properties: []Property{{Name: "a", Value: "b"}}}},
	{"DROP KEYSPACE IF EXISTS ks", &DropKeyspace{Keyspace: "ks", IfExists: true}},
	{"CREATE TABLE t (a int PRIMARY KEY,, b text STATIC, PRIMARY KEY ((a, b), c),) WITH CLUSTERING ORDER BY (c DESC) AND compact = 1", &CreateTable{
		Table:           tableT,
		Columns:         []ColumnDefinition{{"a", native("int"), false}, {"b", native("text"), true}},
		PrimaryKeys:     []PrimaryKey{{Partition: []string{"a"}}, {[]string{"a", "b"}, []string{"c"}}},
		ClusteringOrder: []Ordering{{"c", true}},
		Properties:      []Property{{Name: "compact", Value: "1"}},
	}},
	{"ALTER TABLE IF EXISTS t ADD IF NOT EXISTS (a int, b int STATIC)", &AlterTable{
		Table: tableT, IfExists: true, Lenient: true, Columns: []ColumnDefinition{{"a", native("int"), false}, {"b", native("int"), true}},
	}},
	{"ALTER TABLE t DROP compact USING TIMESTAMP 7", &AlterTable{Table: tableT, Kind: AlterDrop, Drops: []string{"compact"}, Timestamp: new(int64(7))}},
	{"ALTER TABLE t DROP COMPACT STORAGE", &AlterTable{Table: tableT, Kind: AlterDropCompactStorage}},
	{"ALTER TABLE t RENAME a TO b AND c TO d", &AlterTable{Table: tableT, Kind: AlterRename, Renames: []Rename{{"a", "b"}, {"c", "d"}}}},
	{"ALTER TABLE t ALTER a TYPE int", &AlterTable{Table: tableT, Kind: AlterRetype, Columns: []ColumnDefinition{{"a", native("int"), false}}}},
	{"ALTER TABLE t WITH a = 0.5", &AlterTable{Table: tableT, Kind: AlterOptions, Properties: []Property{{Name: "a", Value: "0.5"}}}},
	{"DROP TABLE t", &DropTable{Table: tableT}},
	{"CREATE TYPE t (a int,)", &CreateType{Type: tableT, Fields: []FieldDefinition{{"a", native("int")}}}},
	{"ALTER TYPE t ADD a int", &AlterType{Type: tableT, Field: FieldDefinition{"a", native("int")}}},
	{"ALTER TYPE t RENAME IF EXISTS a TO b", &AlterType{Type: tableT, Kind: AlterRename, Lenient: true, Renames: []Rename{{"a", "b"}}}},
	{"DROP TYPE IF EXISTS ks.t", &DropType{Type: Name{"ks", "t"}, IfExists: true}},
	{"CREATE INDEX ON t (keys)", &CreateIndex{Table: tableT, Targets: []IndexTarget{{IndexSimple, "keys"}}}},
	{"CREATE CUSTOM INDEX i ON t (KEYS(a), VALUES(b), ENTRIES(c), FULL(d)) USING 'sai'", &CreateIndex{
		Index: "i", Table: tableT, Custom: true, Class: new("sai"),
		Targets: []IndexTarget{{IndexKeys, "a"}, {IndexValues, "b"}, {IndexEntries, "c"}, {IndexFull, "d"}},
	}},
	{"DROP INDEX ks.i", &DropIndex{Index: Name{"ks", "i"}}},

	{"DESC FULL SCHEMA WITH INTERNALS", &Describe{Kind: DescribeSchema, Full: true, Internals: true}},
	{"DESCRIBE SCHEMA", &Describe{Kind: DescribeSchema}},
	{"DESCRIBE KEYSPACE", &Describe{Kind: DescribeKeyspace}},
	{"DESCRIBE ONLY KEYSPACE ks", &Describe{Kind: DescribeKeyspace, Name: Name{Keyspace: "ks"}, Only: true}},
	{"DESCRIBE COLUMNFAMILIES", &Describe{Kind: DescribeTables}},
	{"DESCRIBE TYPE t", &Describe{Kind: DescribeType, Name: tableT}},
	{"DESCRIBE type", &Describe{Kind: DescribeAny, Name: Name{Name: "type"}}},
	{"DESCRIBE only.t", &Describe{Kind: DescribeAny, Name: Name{"only", "t"}}},
}

func TestStatements(t *testing.T) {
	for _, test := range statementTests {
		if got := mustParse(t, test.text).Statement; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s\n got %+v\nwant %+v", test.text, got, test.want)
		}
	}
}

func parseTermText(t *testing.T, text string) Term {
	t.Helper()
	return mustParse(t, "UPDATE t SET a = "+text+" WHERE k = 1").Statement.(*Update).Assignments[0].Value
}

func TestConstants(t *testing.T) {
	for kind, texts := range map[ConstantKind][]string{
		IntegerConstant:  {"0", "-12", "99999999999999999999"},
		FloatConstant:    {"1.", "-1.5", "1e5", "1.E-5", "NaN", "Infinity", "-Infinity"},
		BooleanConstant:  {"true", "FALSE"},
		HexConstant:      {"0x", "0XaB1"},
		UUIDConstant:     {"12345678-1234-1234-1234-123456789abc", "ABCDEF12-1234-1234-1234-123456789e12"},
		DurationConstant: {"1d", "-1y2MO3w4h5m6s7ms8us9µs1ns", "P1Y2D", "-PT1H", "P2W", "P1DT2M", "P0001-02-03T04:05:06"},
	} {
		for _, text := range texts {
			if got := parseTermText(t, text); !reflect.DeepEqual(got, &Constant{kind, text}) {
				t.Errorf("%s: got %#v, want a %s", text, got, kind)
			}
		}
	}
}

// An empty want means that the text prints as it is.
func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"'it''s'":                    "'it's'",
		"$$a$'b$$":                   "'a$'b'",
		"-nan":                       "NaN",
		"[[], {}, {1, 2}, {1: (2)}]": "",
		"{a: 1, \"B\": 2, a: 3}":     "{a: 3, B: 2}",
		"{f(): ?, ks.g(1): NULL}":    "",
		"{1 :a()}":                   "{1: a()}",
		"{(int) :x}":                 "{(int)?}",
		"{('a'): f()}":               "",
		"TOKEN(1, :x)":               "token(1, ?)",
		"P1Dx()":                     "p1dx()",
		"(frozen<list<ks.u>>)[]":     "",
		"(int)(u)-1":                 "",
		"('a') / 1":                  `system."_divide"(('a'), 1)`,
		"1 + 2 * 3 % - 4":            `system."_add"(1, system."_modulo"(system."_multiply"(2, 3), system."_negate"(4)))`,
		"1 + 2 + 3":                  `system."_add"(system."_add"(1, 2), 3)`,
		"CAST(1 AS Text)":            "system.cast_as_text(1)",
	} {
		if want == "" {
			want = text
		}
		if got := parseTermText(t, text).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSelectors(t *testing.T) {
	for _, text := range []string{
		"a.b.c", "a[1]['x'].f", "a[1..2]", "a[1...2.]", "a[..?]", "a['x'..]", "ttl(a[1])", "writetime(a.f)", "maxwritetime(a)", "ttl", "cast",
		"cast(a + 1 as int)", "count(1)", "ks.f(a, 1).g", "token(a)", "(a + b) * -c", "(a) - 1", "(int)?", "(a, b)", "[a]", "{}", "{a, b}", "{a: b}",
	} {
		s := mustParse(t, "SELECT "+text+" AS x FROM t").Statement.(*Select).Selectors[0]
		if got := s.Selectable.String(); got != text || s.Alias != "x" {
			t.Errorf("%s: got %s AS %s", text, got, s.Alias)
		}
	}
	got := mustParse(t, "SELECT COUNT(*) FROM t").Statement.(*Select).Selectors[0].Selectable
	if want := (&SelectCall{Function: Name{"system", CountRowsFunction}}); !reflect.DeepEqual(got, want) || got.String() != "count" {
		t.Errorf("COUNT(*): got %#v", got)
	}
}

func TestRelations(t *testing.T) {
	for _, text := range []string{
		`"A" <= 1`, `"" > 1`, "a != 1", "a[1] = 2", "a IN ()", "a IN (1, ?)", "a IN ?", "a CONTAINS 1", "a CONTAINS KEY 1", "a LIKE 'x%'",
		"a IS NOT NULL", "token(a, b) >= token(1, 2)", "(a) < (1)", "(a, b) = ?", "(a, b) IN ((1, 2), (3, 4))", "(a, b) IN (?, ?)", "(a, b) IN ?",
	} {
		if got := mustParse(t, "SELECT * FROM t WHERE "+text).Statement.(*Select).Where.Relations[0].String(); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
	}
}

func TestMarkersAreInTheOrderWritten(t *testing.T) {
	var names []string
	for i, marker := range mustParse(t, `UPDATE t USING TTL :A SET b[:b] = :"C" WHERE k = ? IF d = :d`).Markers {
		if marker.Index != i {
			t.Errorf("marker %d has index %d", i, marker.Index)
		}
		names = append(names, marker.Name)
	}
	if want := []string{"a", "b", "C", "", "d"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestParseType(t *testing.T) {
	for _, text := range []string{
		"varchar", "list", "date.u", "map<text, frozen<set<int>>>", "tuple<int, ks.u>", "vector<float, 3>", "frozen<u>", "'a.B'",
	} {
		if got, err := ParseType(text); err != nil || got.String() != text {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestQuoteIdentifier(t *testing.T) {
	for name, want := range map[string]string{
		"a_1": "a_1", "key": "key", "token": `"token"`, "true": `"true"`, "A": `"A"`, "1a": `"1a"`, "_a": `"_a"`, `a"`: `"a"""`, "": `""`,
	} {
		if got := types.QuoteIdentifier(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"insert": "INSERT INTO app.sessions (id, user_id, data) VALUES ('5f2b8c1e9a7d4e36', 1234567, 'some session data') USING TTL 1800",
		"select": "SELECT user_id, data FROM app.sessions WHERE id = '5f2b8c1e9a7d4e36'",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
