package cql_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cql"
)

func TestShapes(t *testing.T) {
	for text, want := range map[string][]string{
		"\ufeffINSERT INTO t (a, \"B\") VALUES ('it''s', $$x$$) -- secret\n USING TTL 5;": {`INSERT INTO t (a, "B") VALUES (?, ?) USING TTL ?`},
		"update t set a=[-1.5e3,NaN,-Infinity], b={0xff:TRUE}, c=1h30m, d=P1D, e=null, f=:name where k=123e4567-e89b-12d3-a456-426614174000": {
			"update t set a=[?,?,?], b={?:?}, c=?, d=?, e=null, f=:name where k=?",
		},
		"BEGIN BATCH USING TIMESTAMP 1 DELETE FROM t WHERE k = 'update' INSERT INTO t JSON '{}'; APPLY BATCH": {
			"DELETE FROM t WHERE k = ?", "INSERT INTO t JSON ?",
		},
		"DELETE " + strings.Repeat("a", 2*cql.MaxShape): {"DELETE " + strings.Repeat("a", cql.MaxShape-len("DELETE ")) + "..."},
	} {
		if got := cql.Shapes(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
