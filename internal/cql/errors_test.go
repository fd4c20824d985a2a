package cql

import (
	"errors"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func refusal(t *testing.T, text string) *cqlerr.Error {
	t.Helper()
	_, err := Parse(text)
	var refused *cqlerr.Error
	if !errors.As(err, &refused) {
		t.Fatalf("Parse(%.100q): got error %v", text, err)
	}
	return refused
}

var syntaxErrors = map[string]string{
	"":                             "line 1:0 no viable alternative at input '<EOF>'",
	"selec 1":                      "line 1:0 no viable alternative at input 'selec' ([selec]...)",
	"select key from a.local; x":   "line 1:25 mismatched input 'x' expecting EOF (... key from a.local; [x])",
	"SELECT 'é' a\nFROM t":         "line 1:11 mismatched input 'a' expecting K_FROM (SELECT 'é' [a]...)",
	"SELECT a\nFROM t\n LIMIT 1.0": "line 3:7 no viable alternative at input '1.0' (SELECT aFROM t LIMIT [1.0])",
	"CREATE TABLE x.t (token text PRIMARY KEY)": "line 1:18 no viable alternative at input 'token' (CREATE TABLE x.t ([token]...): " +
		`token is a reserved word; to use it as a name, put it in double quotes: "token"`,
	"USE ‘a’":    "line 1:4 no viable alternative at character '‘': this is a curly quote; a string takes straight single quotes (')",
	"USE \xff":   "line 1:4 no viable alternative at character '\ufffd'",
	"USE 'a''":   "line 1:8 mismatched character '<EOF>' expecting ''': the string that begins at line 1:4 does not end",
	"USE $$a$":   "line 1:8 mismatched character '<EOF>' expecting '$': the string that begins at line 1:4 does not end",
	`USE "a`:     `line 1:6 mismatched character '<EOF>' expecting '"': the quoted name that begins at line 1:4 does not end`,
	"USE a /*/":  "line 1:9 mismatched character '<EOF>' expecting '*': the comment that begins at line 1:6 does not end",
	"USE a -- b": "line 1:10 mismatched character '<EOF>' expecting a line break: the comment that begins at line 1:6 does not end",

	"TRUNCATE ?.t":                             "Bind variables cannot be used for keyspace names",
	"TRUNCATE ks.?":                            "Bind variables cannot be used for table names",
	"UPDATE t SET a = 1 + b WHERE k = 1":       "Only expressions of the form X = <value> + X are supported.",
	"UPDATE t SET a = b - 1 WHERE k = 1":       "Only expressions of the form X = X -<value> are supported.",
	"UPDATE t SET a = b -1 WHERE k = 1":        "Only expressions of the form X = X - <value> are supported.",
	"UPDATE t SET a += 1, a = 2 WHERE k = 1":   "Multiple incompatible setting of column a",
	"UPDATE t SET a.f = 1, a.f = 2 WHERE k =1": "Multiple incompatible setting of column a",
	"ALTER TABLE t WITH a = 1 AND A = 2":       "Multiple definitions for property 'a'",
	"ALTER TABLE t WITH a = {1: 1, '1': 2}":    "Multiple definition for property 1",
	"ALTER TABLE t WITH a = {[]: 1}":           "Invalid property name: []",
	"ALTER TABLE t WITH a = {'b': ?}":          "Invalid property value: ? for property: 'b' (bind variables are not supported in DDL queries)",
	"ALTER TABLE t ADD a frozen<int>":          "frozen<> is only allowed on collections, tuples, and user-defined types (got int)",
	"DROP TYPE byte":                           "Invalid (reserved) user type name byte",
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range syntaxErrors {
		if got := refusal(t, text); got.Code != cqlerr.Syntax || got.Message != want {
			t.Errorf("%s\n got %#x %s\nwant %s", text, got.Code, got.Message, want)
		}
	}
}

func TestUnsupportedFeatures(t *testing.T) {
	for text, feature := range map[string]string{
		"CREATE MATERIALIZED VIEW v AS SELECT * FROM t PRIMARY KEY (a)": "Materialized views",
		"CREATE OR REPLACE FUNCTION f() CALLED ON NULL INPUT":           "User-defined functions",
		"DROP AGGREGATE a":                                               "User-defined aggregates",
		"CREATE TRIGGER g ON t USING 'G'":                                "Triggers",
		"CREATE TABLE t (a int PRIMARY KEY) WITH COMPACT STORAGE":        "COMPACT STORAGE",
		"SELECT * FROM t ORDER BY v ANN OF [1.0] LIMIT 1":                "Vector searches",
		"CREATE TABLE t (a int PRIMARY KEY, b text MASKED WITH DEFAULT)": "Column masks",
		"ALTER TABLE t ALTER IF EXISTS b DROP MASKED":                    "Column masks",
		"ALTER USER u WITH PASSWORD 'p'":                                 "Roles",
		"GRANT SELECT ON t TO r":                                         "Roles",
		"LIST ROLES":                                                     "Roles",
	} {
		got := refusal(t, text)
		if got.Code != cqlerr.Invalid || !strings.HasPrefix(got.Message, feature) || !strings.Contains(got.Message, "not supported") {
			t.Errorf("%s: got %#x %s", text, got.Code, got.Message)
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	repeat := strings.Repeat
	for name, build := range map[string]func(n int) string{
		"lists":     func(n int) string { return "SELECT * FROM t WHERE k = " + repeat("[", n) + repeat("]", n) },
		"hints":     func(n int) string { return "SELECT * FROM t WHERE k = " + repeat("(int)", n) + "1" },
		"sums":      func(n int) string { return "SELECT * FROM t WHERE k = 1" + repeat(" + 1", n) },
		"relations": func(n int) string { return "SELECT * FROM t WHERE " + repeat("(", n) + "k = 1" + repeat(")", n) },
		"calls":     func(n int) string { return "SELECT " + repeat("f(", n) + repeat(")", n) + " FROM t" },
		"negations": func(n int) string { return "SELECT " + repeat("- ", n) + "a FROM t" },
		"fields":    func(n int) string { return "SELECT a" + repeat(".f", n) + " FROM t" },
		"types":     func(n int) string { return "ALTER TABLE t ADD a " + repeat("list<", n) + "int" + repeat(">", n) },
		"chains in chains": func(n int) string {
			return "SELECT " + repeat("(", n/10) + "1" + repeat(repeat(" * 1", 9)+")", n/10) + " FROM t"
		},
	} {
		mustParse(t, build(MaxDepth-10))
		if got := refusal(t, build(MaxDepth+10)); !strings.Contains(got.Message, "levels of nesting") {
			t.Errorf("%s: got %s", name, got.Message)
		}
	}
	mustParse(t, "SELECT * FROM t WHERE k = ["+repeat("[1 + 1], ", 10*MaxDepth)+"1]") // wide is not deep
}

func FuzzParse(f *testing.F) {
	for _, test := range statementTests {
		f.Add(test.text)
	}
	for text := range syntaxErrors {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			if code := refusal(t, text).Code; code != cqlerr.Syntax && code != cqlerr.Invalid {
				t.Errorf("code %#x", code)
			}
		} else if again := mustParse(t, "/* */ "+strings.TrimPrefix(text, "\ufeff")+" ;"); len(again.Markers) != len(parsed.Markers) {
			t.Errorf("%d markers, then %d", len(parsed.Markers), len(again.Markers))
		}
		if text == "" {
			return
		}
		quoted := "TRUNCATE " + types.QuoteIdentifier(text)
		if got := mustParse(t, quoted).Statement.(*Truncate).Table.Name; got != text {
			t.Errorf("%s names %q", quoted, got)
		}
	})
}
