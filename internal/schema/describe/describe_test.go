package describe_test

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/ddl"
	"github.com/ebbdb/ebb/internal/schema/describe"
	"github.com/ebbdb/ebb/internal/schema/schematest"
)

func parse(t *testing.T, text string) cql.Statement {
	t.Helper()
	parsed, err := cql.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed.Statement
}

func run(t *testing.T, c *schema.Catalog, text, keyspace string, req backend.Request) (backend.Result, error) {
	t.Helper()
	var res backend.Result
	err := describe.Run(c, parse(t, text).(*cql.Describe), describe.Env{Keyspace: keyspace, ClusterName: "Ebb", Tokens: []string{"0"}}, &req, &res)
	return res, err
}

// lastColumn returns the last value of each row, read in pages on a connection without a keyspace.
func lastColumn(t *testing.T, c *schema.Catalog, text string, pageSize int) []string {
	t.Helper()
	var values []string
	for req := (backend.Request{PageSize: pageSize}); ; {
		res, err := run(t, c, text, "", req)
		if err != nil || res.RowCount == 0 && req.PagingState != nil {
			t.Fatalf("%s: a page of %d rows; error %v", text, res.RowCount, err)
		}
		for i, rest := 1, res.Rows; len(rest) > 0; i++ {
			end := 4 + binary.BigEndian.Uint32(rest)
			if i%len(res.Columns.List) == 0 {
				values = append(values, string(rest[4:end]))
			}
			rest = rest[end:]
		}
		if req.PagingState = res.PagingState; len(req.PagingState) == 0 {
			return values
		}
	}
}

func TestOutputRecreatesTheSchema(t *testing.T) {
	original := schematest.Everything(t)
	for _, text := range []string{"DESCRIBE SCHEMA", "DESCRIBE SCHEMA WITH INTERNALS"} {
		want := lastColumn(t, original, text, 0)
		recreated := schematest.Apply(t, schema.NewCatalog(), strings.Split(strings.Join(want, "\n"), ";\n")...)
		if got := lastColumn(t, recreated, text, 0); !slices.Equal(got, want) {
			t.Errorf("%s:\n%s\nrecreates\n%s", text, strings.Join(want, "\n"), strings.Join(got, "\n"))
		}
		a, b := original.Table("ks", "Wide"), recreated.Table("ks", "Wide")
		sameColumn := func(x, y *schema.Column) bool {
			return x.Name == y.Name && x.Kind == y.Kind && x.Descending == y.Descending && x.Type.Equal(y.Type)
		}
		if !reflect.DeepEqual(a.Options, b.Options) || !slices.EqualFunc(a.Columns, b.Columns, sameColumn) || len(a.Indexes) != len(b.Indexes) {
			t.Errorf("%s leaves out part of the table:\n%s", text, strings.Join(want, "\n"))
		}
	}
}

func TestReplayingDefaultsDrawsNoWarning(t *testing.T) {
	for _, class := range []string{"SizeTiered", "Leveled", "TimeWindow", "Unified"} {
		c := schematest.New(t, "CREATE TABLE t (k int PRIMARY KEY) WITH compaction = {'class': '"+class+"CompactionStrategy'}")
		replayed := schema.NewCatalog()
		for _, text := range lastColumn(t, c, "DESCRIBE ks", 0) {
			out, err := ddl.Apply(replayed, parse(t, text), ddl.Env{LikeCassandra: true})
			if err != nil || len(out.Warnings) > 0 {
				t.Fatalf("%s: warnings %q, error %v", text, out.Warnings, err)
			}
			replayed = out.Catalog
		}
	}
}

func TestAcrossKeyspaces(t *testing.T) {
	system, err := ddl.SystemKeyspace("system", schema.SystemKeyspace, "CREATE TABLE local (key text PRIMARY KEY)")
	if err != nil {
		t.Fatal(err)
	}
	c := schematest.Everything(t)
	c = c.With(system, c.Version)
	for text, want := range map[string][]string{
		"DESCRIBE KEYSPACES": {"ks", `"Other"`, "system"},
		"DESCRIBE TABLES":    {`"Wide"`, "counts", "local"},
		"DESCRIBE TYPES":     {"line", "point"},
		"DESCRIBE FUNCTIONS": nil,
	} {
		for pageSize := range 4 {
			if got := lastColumn(t, c, text, pageSize); !slices.Equal(got, want) {
				t.Errorf("%s in pages of %d: got %q, want %q", text, pageSize, got, want)
			}
		}
	}
	if user, full := lastColumn(t, c, "DESCRIBE SCHEMA", 0), lastColumn(t, c, "DESCRIBE FULL SCHEMA", 0); len(full) != len(user)+2 {
		t.Errorf("FULL must add the system keyspace and its table: %d rows against %d", len(full), len(user))
	}
	for keyspace, want := range map[string]int{"": 3, "system": 3, "ks": 4} {
		if res, err := run(t, c, "DESCRIBE CLUSTER", keyspace, backend.Request{}); err != nil || len(res.Columns.List) != want {
			t.Errorf("DESCRIBE CLUSTER in %q: %+v, error %v; want %d columns", keyspace, res.Columns, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	c := schematest.Everything(t)
	first, err := run(t, c, "DESCRIBE SCHEMA", "", backend.Request{PageSize: 1})
	if err != nil {
		t.Fatal(err)
	}
	c = schematest.Apply(t, c, "CREATE TYPE later (a int)")
	for _, test := range []struct {
		text  string
		state []byte
		want  string
	}{
		{"DESCRIBE SCHEMA", first.PagingState, "The schema has changed"},
		{"DESCRIBE SCHEMA", []byte{1}, "Invalid paging state."},
		{"DESCRIBE KEYSPACE", nil, "No keyspace specified and no current keyspace"},
		{"DESCRIBE TABLE counts", nil, "No keyspace specified and no current keyspace"},
		{"DESCRIBE counts", nil, "'counts' not found in keyspaces"},
	} {
		if _, err := run(t, c, test.text, "", backend.Request{PagingState: test.state}); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.text, err, test.want)
		}
	}
}
