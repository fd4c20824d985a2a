package ebb_test

import (
	"fmt"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"

	"github.com/ebbdb/ebb"
)

type place struct {
	CityName string
	Code     *int `cql:"zip"`
	Ignored  bool `cql:"-"`
}

type pair struct {
	N int
	S string
}

const someUUID = "8e14e760-7fa8-11eb-bc66-000000000001"

var (
	huge     = new(big.Int).Lsh(big.NewInt(-3), 100)
	someDay  = time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC)
	someTime = someDay.Add(20*time.Hour + 17*time.Millisecond)
)

// valueTables makes tables whose column v has a given type.
type valueTables struct {
	db     *ebb.DB
	byType map[string]string
}

func newValueTables(t *testing.T) valueTables {
	return valueTables{open(t, nil, "CREATE TYPE place (city_name text, zip int)"), map[string]string{}}
}

func (v valueTables) write(t *testing.T, cqlType string, value any) (table string, err error) {
	if table = v.byType[cqlType]; table == "" {
		table = fmt.Sprint("t", len(v.byType))
		v.byType[cqlType] = table
		exec(t, v.db, "CREATE TABLE "+table+" (k int PRIMARY KEY, v "+cqlType+")")
	}
	_, err = v.db.Exec(t.Context(), "INSERT INTO "+table+" (k, v) VALUES (0, ?)", value)
	return table, err
}

// Each value is compared with its JSON too, so that two mistakes cannot cancel out.
func TestValuesRoundTrip(t *testing.T) {
	type name string
	tables := newValueTables(t)
	for _, test := range []struct {
		cqlType string
		value   any
		json    string
		natural any // in an interface, if that is not value
	}{
		{"text", "Zürich", `"Zürich"`, nil},
		{"text", "", `""`, nil},
		{"text", new(name("a")), `"a"`, "a"},
		{"ascii", []byte("a"), `"a"`, "a"},
		{"blob", []byte{}, `"0x"`, nil},
		{"blob", [2]byte{1, 2}, `"0x0102"`, []byte{1, 2}},
		{"boolean", true, `true`, nil},
		{"tinyint", -128, `-128`, int8(-128)},
		{"smallint", uint8(255), `255`, int16(255)},
		{"int", math.MinInt32, `-2147483648`, int32(math.MinInt32)},
		{"bigint", big.NewInt(7), `7`, int64(7)},
		{"varint", huge, huge.String(), nil},
		{"varint", uint64(math.MaxUint64), `18446744073709551615`, new(big.Int).SetUint64(math.MaxUint64)},
		{"varint", -1, `-1`, big.NewInt(-1)},
		{"float", float32(0.1), `0.1`, nil},
		{"float", 0.5, `0.5`, float32(0.5)},
		{"double", math.Pi, `3.141592653589793`, nil},
		{"decimal", "-1.50", `-1.50`, nil},
		{"decimal", apd.New(125, -2), `1.25`, "1.25"},
		{"timestamp", someTime, `"1969-07-20 20:00:00.017Z"`, nil},
		{"timestamp", int64(1), `"1970-01-01 00:00:00.001Z"`, time.UnixMilli(1).UTC()},
		{"date", someDay, `"1969-07-20"`, nil},
		{"date", "1969-07-20", `"1969-07-20"`, someDay},
		{"time", time.Hour + 1, `"01:00:00.000000001"`, nil},
		{"time", "01:00:00.000000001", `"01:00:00.000000001"`, time.Hour + 1},
		{"duration", -90 * time.Minute, `"-1h30m"`, "-1h30m"},
		{"duration", "1mo2d", `"1mo2d"`, nil},
		{"uuid", someUUID, `"` + someUUID + `"`, nil},
		{"timeuuid", uuid.MustParse(someUUID), `"` + someUUID + `"`, someUUID},
		{"inet", netip.MustParseAddr("::1"), `"0:0:0:0:0:0:0:1"`, nil},
		{"inet", net.ParseIP("10.0.0.1"), `"10.0.0.1"`, netip.MustParseAddr("10.0.0.1")},
		{"list<int>", []int{2, 1}, `[2, 1]`, []int32{2, 1}},
		{"frozen<list<text>>", []string{}, `[]`, nil},
		{"set<text>", map[string]struct{}{"b": {}, "a": {}}, `["a", "b"]`, []string{"a", "b"}},
		{"map<text, frozen<list<double>>>", map[string][]float64{"b": {1}, "": {}}, `{"": [], "b": [1.0]}`, nil},
		{"map<int, text>", []pair{{1, "a"}}, `{"1": "a"}`, map[int32]string{1: "a"}},
		{"map<blob, text>", [][]any{{[]byte{1}, "a"}}, `{"0x01": "a"}`, nil},
		{"vector<float, 2>", [2]float32{1, 2}, `[1.0, 2.0]`, []float32{1, 2}},
		{"vector<text, 2>", []string{"a", "bc"}, `["a", "bc"]`, nil},
		{"tuple<int, text>", []any{nil, "a"}, `[null, "a"]`, nil},
		{"tuple<int, text>", pair{1, "a"}, `[1, "a"]`, []any{int32(1), "a"}},
		{"place", place{CityName: "Bern"}, `{"city_name": "Bern", "zip": null}`, map[string]any{"city_name": "Bern", "zip": nil}},
		{"frozen<place>", map[string]any{"city_name": nil, "zip": int32(3)}, `{"city_name": null, "zip": 3}`, nil},
	} {
		table, err := tables.write(t, test.cqlType, test.value)
		same, json, natural := reflect.New(reflect.TypeOf(test.value)), "", any(nil)
		if err == nil {
			err = tables.db.QueryRow(t.Context(), "SELECT v, toJson(v), v FROM "+table).Scan(same.Interface(), &json, &natural)
		}
		if test.natural == nil {
			test.natural = test.value
		}
		if got := same.Elem().Interface(); err != nil || !reflect.DeepEqual(got, test.value) || json != test.json || !reflect.DeepEqual(natural, test.natural) {
			t.Errorf("%#v as %s: got %#v, %s and %#v, error %v", test.value, test.cqlType, got, json, natural, err)
		}
	}
}

func TestValuesThatDoNotBind(t *testing.T) {
	var cycle any
	cycle = &cycle
	tables := newValueTables(t)
	for _, test := range []struct {
		cqlType string
		value   any
		want    string
	}{
		{"int", int64(1 << 31), "value 1, for v: 2147483648 does not fit in int"},
		{"int", uint32(math.MaxUint32), "does not fit"},
		{"int", 1.5, "no conversion between Go's float64 and CQL's int"},
		{"int", "1", "no conversion"},
		{"int", time.Minute, "except in USING TTL"},
		{"int", cycle, "too many pointers"},
		{"tinyint", -129, "does not fit"},
		{"bigint", uint64(1 << 63), "does not fit"},
		{"bigint", huge, "does not fit"},
		{"float", math.Pi, "convert it to float32"},
		{"float", 1e300, "does not fit"},
		{"float", 1<<24 + 1, "does not fit"},
		{"double", int64(1<<53 + 1), "does not fit"},
		{"decimal", 0.1, "no conversion"},
		{"text", 1, "no conversion"},
		{"text", "\xff", "String didn't validate"},
		{"ascii", "é", "Invalid byte for ascii"},
		{"date", someTime, "not at midnight"},
		{"time", 24 * time.Hour, "does not fit"},
		{"timestamp", time.Unix(1<<60, 0), "does not fit"},
		{"uuid", "", "use nil for null"},
		{"uuid", [15]byte{}, "no conversion"},
		{"timeuuid", uuid.Max, "version"},
		{"inet", netip.Addr{}, "use nil for null"},
		{"list<int>", []any{1, nil}, "element 1: a collection or vector cannot hold null"},
		{"list<int>", []any{ebb.Unset}, "only a whole value can be unset"},
		{"map<int, text>", map[int]int{7: 1}, "entry 7: no conversion"},
		{"vector<float, 2>", []float32{1}, "cannot be made of 1 elements"},
		{"tuple<int, text>", struct{ N int }{}, "has 2 fields"},
		{"place", pair{}, "place has no field for ebb_test.pair.N"},
		{"place", map[string]int{"zap": 1}, `no field "zap"`},
		{"place", map[string]string{"zip": "1"}, "field zip: no conversion"},
	} {
		_, err := tables.write(t, test.cqlType, test.value)
		expectError(t, err, ebb.CodeInvalid, test.want)
	}
}

func TestValuesThatDoNotScan(t *testing.T) {
	tables := newValueTables(t)
	for _, test := range []struct {
		cqlType     string
		value, dest any
		want        string
	}{
		{"int", 300, new(int8), "scan column v: 300 does not fit in int8"},
		{"int", -1, new(uint), "does not fit"},
		{"int", 1, new(string), "no conversion"},
		{"int", 1, new(time.Duration), "no conversion"},
		{"int", 1, 0, "must be a pointer"},
		{"int", 1, (*int)(nil), "must be a pointer"},
		{"varint", huge, new(int64), "does not fit"},
		{"double", math.Pi, new(float32), "does not fit"},
		{"decimal", "1.5", new(int), "no conversion"},
		{"duration", "1d", new(time.Duration), "use a string"},
		{"blob", "abc", new([2]byte), "cannot fill"},
		{"list<int>", []int{1, 300}, new([]int8), "element 1: 300 does not fit"},
		{"list<int>", []int{1}, new([2]int), "cannot fill"},
		{"map<blob, int>", map[string]int{"a": 1}, new(map[any]int), "cannot be the key"},
		{"place", place{}, new(time.Time), "no conversion"},
	} {
		table, err := tables.write(t, test.cqlType, test.value)
		if err == nil {
			err = tables.db.QueryRow(t.Context(), "SELECT v FROM "+table).Scan(test.dest)
		}
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s into %T: got %v, want %q", test.cqlType, test.dest, err, test.want)
		}
	}
}

func TestNullAndUnset(t *testing.T) {
	db := open(t, nil, kv)
	for _, null := range []any{nil, (*string)(nil), []byte(nil)} {
		exec(t, db, put, 1, "kept")
		exec(t, db, put, 1, ebb.Unset)
		var pointer *string
		if scan(t, db, "SELECT v FROM kv", &pointer); pointer == nil || *pointer != "kept" {
			t.Fatalf("Unset left %v", pointer)
		}
		exec(t, db, put, 1, null)
		plain := "stale"
		if scan(t, db, "SELECT v, v FROM kv", &pointer, &plain); pointer != nil || plain != "" {
			t.Errorf("%#v scanned as %v and %q", null, pointer, plain)
		}
	}
}

func TestCounter(t *testing.T) {
	db := open(t, nil, "CREATE TABLE hits (k int PRIMARY KEY, n counter)")
	exec(t, db, "UPDATE hits SET n = n - ? WHERE k = 0", 3)
	var n any
	if scan(t, db, "SELECT n FROM hits", &n); n != int64(-3) {
		t.Errorf("got %#v", n)
	}
}

func TestTTLAndTimestamp(t *testing.T) {
	db := open(t, &ebb.Options{TestClock: true}, kv)
	written := someTime.Add(time.Microsecond)
	exec(t, db, put+" USING TTL ? AND TIMESTAMP ?", 1, "a", time.Hour, written)
	exec(t, db, "ADVANCE CLOCK BY 15m")
	var left time.Duration
	var at time.Time
	if scan(t, db, "SELECT ttl(v), writetime(v) FROM kv", &left, &at); left != 45*time.Minute || !at.Equal(written) {
		t.Errorf("got %v and %v", left, at)
	}
	left, at = 0, time.Time{}
	if scan(t, db, "SELECT row_ttl(), row_writetime() FROM kv", &left, &at); left != 45*time.Minute || !at.Equal(written) {
		t.Errorf("of the marker, got %v and %v", left, at)
	}
	for ttl, want := range map[time.Duration]string{
		500 * time.Millisecond:  "a TTL is in whole seconds, and 500ms is not",
		-time.Second:            "A TTL must be greater or equal to 0",
		(1 << 32) * time.Second: "does not fit",
	} {
		_, err := db.Exec(t.Context(), put+" USING TTL ?", 1, "a", ttl)
		expectError(t, err, ebb.CodeInvalid, want)
	}
}
