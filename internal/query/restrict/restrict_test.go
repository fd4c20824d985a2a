package restrict

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// newTable returns a table with PRIMARY KEY (k, a, b, c). Each bit of descending reverses a column.
func newTable(descending int) *schema.Table {
	columns := []*schema.Column{{Name: "k", ID: row.FirstColumn, Kind: schema.PartitionKey, Type: types.Blob}}
	for i, name := range []string{"a", "b", "c"} {
		columns = append(columns, &schema.Column{
			Name: name, ID: row.FirstColumn + 1 + row.ColumnID(i), Kind: schema.Clustering, Position: i,
			Descending: descending>>i&1 == 1, Type: types.Tinyint,
		})
	}
	return schema.NewTable(schema.TableDefinition{Keyspace: "ks", Name: "t", Columns: columns})
}

func analyze(t *testing.T, table *schema.Table, where string) *Restrictions {
	t.Helper()
	parsed, err := cql.Parse("SELECT * FROM t WHERE " + where)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Analyze(term.NewScope(&plan.Env{}, "ks"), table, parsed.Statement.(*cql.Select).Where, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// comparison is (a, ...) operator (values...).
type comparison struct {
	operator string
	values   []byte
}

func randomComparison(random *rand.Rand, operator string) comparison {
	c := comparison{operator: operator + "="[:random.IntN(2)]}
	for range 1 + random.IntN(3) {
		c.values = append(c.values, byte(random.IntN(3)))
	}
	return c
}

func (c comparison) String() string {
	values := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", c.values), "[]"), " ", ",")
	return fmt.Sprintf("(%s) %s (%s)", "a,b,c"[:len(values)], c.operator, values)
}

func (c comparison) holds(clustering []byte) bool {
	return strings.Contains(c.operator, [...]string{"<", "=", ">"}[1+bytes.Compare(clustering[:len(c.values)], c.values)])
}

func TestSlicesHoldTheRowsThatTuplesAllow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 2000 {
		table, lower, upper := newTable(i%8), randomComparison(random, ">"), randomComparison(random, "<")
		where := fmt.Sprintf("k = 0x01 AND %s AND %s", lower, upper)
		all, err := analyze(t, table, where).Slices(new(plan.Call), new(Scratch))
		if err != nil {
			t.Fatal(err)
		}
		var bounds [][]byte
		for _, s := range all {
			bounds = append(bounds, s.Start, s.End)
		}
		if !slices.IsSortedFunc(bounds, bytes.Compare) {
			t.Fatalf("%s in order %03b: slices overlap or are out of order: %x", where, i%8, all)
		}
		for n := range byte(27) {
			v := []byte{n / 9, n / 3 % 3, n % 3}
			key := layout.AppendClustering(nil, table, v[:1], v[1:2], v[2:])
			got := slices.ContainsFunc(all, func(s Slice) bool { return row.Span{Start: s.Start, End: s.End}.Contains(key) })
			if want := lower.holds(v) && upper.holds(v); got != want {
				t.Fatalf("%s in order %03b: row %v selected: %t, want %t", where, i%8, v, got, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	numbers := make([]string, 100)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i)
	}
	hundred := "(" + strings.Join(numbers, ", ") + ")"
	keys := func(n int) string { return "k IN (0x01" + strings.Repeat(", 0x01", n) + ")" }
	const tooMany = "The IN restrictions on the primary key make more than 100000 combinations"
	for _, test := range []struct{ where, want string }{
		{"k = 0x01 AND a IN " + hundred + " AND b IN " + hundred + " AND c IN " + hundred, tooMany},
		{"k IN (0x01, 0x02) AND a IN " + hundred + " AND b IN " + hundred + " AND c IN (1, 2, 3, 4, 5, 6)", tooMany},
		{keys(MaxCombinations), tooMany},
		{"k = 0x" + strings.Repeat("00", 65536), "Key length of 65536 is longer than maximum of 65535"},
	} {
		r, call, s := analyze(t, newTable(0), test.where), new(plan.Call), new(Scratch)
		_, err := r.Partitions(call, s)
		if err == nil {
			_, err = r.Slices(call, s)
		}
		if err == nil || err.Error() != test.want {
			t.Errorf("%.60s: got %v, want %s", test.where, err, test.want)
		}
	}
}

func TestBindingOneKeyAllocatesNothing(t *testing.T) {
	one := backend.Value{Bytes: []byte{1}}
	call, s := &plan.Call{Values: []backend.Value{one, one, one, one}}, new(Scratch)
	point := analyze(t, newTable(0), "k = ? AND a = ? AND b = ? AND c = ?")
	slice := analyze(t, newTable(2), "k = ? AND a = ? AND b > ? AND b <= ?")
	allocations := testing.AllocsPerRun(100, func() {
		defer call.Arena.Release(call.Arena.Mark())
		partitions, _ := point.Partitions(call, s)
		rows, _ := point.Clusterings(call, s)
		if _, err := slice.Slices(call, s); err != nil || len(partitions) != 1 || len(rows) != 1 {
			t.Fatalf("%d partitions, %d rows, %v", len(partitions), len(rows), err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
