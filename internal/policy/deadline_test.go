package policy_test

import (
	"testing"

	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema/schematest"
	"github.com/ebbdb/ebb/internal/types"
)

// The rules are tested from the outside, in test/rules. These are the times that its clock cannot reach.
func TestDeadlineRoundsDown(t *testing.T) {
	const day = 24 * 60 * 60
	for _, c := range []struct {
		typ   string
		value []byte
		want  row.Time
	}{
		{"timestamp", types.AppendBigint(nil, 1999), 11},
		{"timestamp", types.AppendBigint(nil, -1), 9},
		{"timestamp", types.AppendBigint(nil, -1000), 9},
		{"date", types.AppendDate(nil, 1000*(day+5)), day + 10},
		{"date", types.AppendDate(nil, -1000*day), -day + 10},
	} {
		catalog := schematest.New(t, "CREATE TABLE t (k int PRIMARY KEY, at "+c.typ+") WITH retention = {'column': 'at', 'after': 10}")
		rules := policy.For(catalog.Keyspace("ks").Table("t"))
		if got, err := rules.Deadline(c.value, 0); got != c.want || err != nil {
			t.Errorf("%s %x: got %d, %v; want %d", c.typ, c.value, got, err, c.want)
		}
	}
}
