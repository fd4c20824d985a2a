package layout

import (
	"bytes"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

func parse(t *testing.T, typ *types.Type, text string) []byte {
	t.Helper()
	value, err := typ.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func testTable() *schema.Table {
	columns := []*schema.Column{
		{Name: "k1", Kind: schema.PartitionKey, Position: 0, Type: types.Text},
		{Name: "k2", Kind: schema.PartitionKey, Position: 1, Type: types.Int},
		{Name: "c1", Kind: schema.Clustering, Position: 0, Type: types.Text, Descending: true},
		{Name: "c2", Kind: schema.Clustering, Position: 1, Type: types.Decimal},
		{Name: "l", Kind: schema.Regular, Position: -1, Type: types.List(types.Text)},
		{Name: "m", Kind: schema.Regular, Position: -1, Type: types.Map(types.Decimal, types.Text)},
		{Name: "null", Kind: schema.Regular, Position: -1, Type: types.Set(types.Int)},
		{Name: "s", Kind: schema.Regular, Position: -1, Type: types.Set(types.Text)},
		{Name: "u", Kind: schema.Regular, Position: -1, Type: types.User("ks", "u", []string{"a", "b"}, []*types.Type{types.Int, types.Text})},
		{Name: "v", Kind: schema.Regular, Position: -1, Type: types.Text},
	}
	for i, c := range columns {
		c.ID = row.FirstColumn + row.ColumnID(len(columns)-i)
	}
	return schema.NewTable(schema.TableDefinition{Keyspace: "ks", Name: "t", Columns: columns})
}

func TestEveryValueComesBack(t *testing.T) {
	table := testTable()
	pack := func(column string, elements ...[]byte) []byte { return table.Column(column).Type.Pack(nil, elements) }
	a, b, empty := []byte("a"), []byte("b"), []byte{}
	values := [][]byte{
		bytes.Repeat(a, 300), parse(t, types.Int, "7"), empty, parse(t, types.Decimal, "1.500"),
		pack("l", b, a, empty, b),
		pack("m", parse(t, types.Decimal, "2.0"), empty, parse(t, types.Decimal, "10.00"), a),
		nil, pack("s", empty, a, b), pack("u", nil, b), empty,
	}
	key, cells := FromValues(table, values)
	r := Row{Table: table, Key: key, Cells: cells}
	buf := make([]byte, 0, 256)
	for i, c := range table.Columns {
		if got := r.Value(buf, c); !bytes.Equal(got, values[i]) || (got == nil) != (values[i] == nil) {
			t.Errorf("%s is %#v, want %#v", c, got, values[i])
		}
		if allocs := testing.AllocsPerRun(1, func() { r.Value(buf, c) }); allocs != 0 {
			t.Errorf("reading %s allocates %v times", c, allocs)
		}
	}
	if want := types.Token(types.AppendPartitionKey(nil, values[:2]...)); key.Token() != row.Token(want) {
		t.Errorf("token %d, want %d", key.Token(), want)
	}
}

func TestKeysAreInClusteringOrder(t *testing.T) {
	table := testTable()
	partition := AppendPartition(nil, []byte("k"), parse(t, types.Int, "1")).Partition()
	keys := []row.Key{partition.Static()}
	for _, c := range [][2]string{{"b", "2"}, {"b", "10"}, {"ab", "-1"}, {"a", "0"}} {
		key := AppendRow(partition, table, []byte(c[0]), parse(t, types.Decimal, c[1]))
		if got, want := ClusteringPrefix(table, key, 1), AppendRow(partition, table, []byte(c[0])); !bytes.Equal(got, want) {
			t.Errorf("prefix of %v is %x, want %x", c, got, want)
		}
		keys = append(keys, key)
	}
	if !slices.IsSortedFunc(keys, func(a, b row.Key) int { return bytes.Compare(a, b) }) {
		t.Errorf("out of order: %x", keys)
	}
	for _, key := range keys {
		for n := range len(key) + 1 {
			if IsRowKey(table, key[:n]) != (n == len(key)) {
				t.Errorf("IsRowKey is wrong about the first %d bytes of %x", n, key)
			}
		}
	}
}

func TestShortLivedSpellingLeavesTheLongLivedOne(t *testing.T) {
	table := testTable()
	long, short := parse(t, types.Decimal, "1.0"), parse(t, types.Decimal, "1.00")
	first, _ := Spelling(nil, table, [][]byte{{}, long}, Stamp{Timestamp: 1, Expiry: row.Never})
	second, _ := Spelling(nil, table, [][]byte{{}, short}, Stamp{Timestamp: 2, TTL: 10, Expiry: 10})
	marker := Stamp{Timestamp: 1, Expiry: row.Never}.Cell(row.MarkerColumn, nil, []byte{})
	key := AppendRow(AppendPartition(nil, []byte{}, []byte{}), table, []byte{}, long)
	for now, want := range map[row.Time][]byte{9: short, 10: long} {
		r := Row{Table: table, Key: key, Cells: row.KeepLive(row.Normalize([]row.Cell{marker, first, second}), now)}
		if got := r.Value([]byte{}, table.Column("c2")); !bytes.Equal(got, want) {
			t.Errorf("at %d: %x, want %x", now, got, want)
		}
	}
}
