package row

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func value(text string, ts Timestamp, ttl int32, written Time) Cell {
	return NewValue(FirstColumn, nil, []byte(text), ts, ttl, written)
}

func TestBeats(t *testing.T) {
	stub := Cell{Kind: Stub, Column: FirstColumn, Timestamp: 5, TTL: 10, Expiry: 110}
	for name, c := range map[string][2]Cell{
		"higher timestamp":                {value("a", 6, 0, 100), NewTombstone(FirstColumn, nil, 5, 100)},
		"expiring over permanent":         {value("a", 5, 10, 100), value("z", 5, 0, 100)},
		"tombstone over expiring":         {NewTombstone(FirstColumn, nil, 5, 100), value("z", 5, 10, 100)},
		"later expiry":                    {value("a", 5, 11, 100), value("z", 5, 10, 100)},
		"later delete":                    {NewTombstone(FirstColumn, nil, 5, 101), NewTombstone(FirstColumn, nil, 5, 100)},
		"lower TTL":                       {value("a", 5, 9, 101), value("z", 5, 10, 100)},
		"greater unsigned bytes":          {value("\xff", 5, 0, 100), value("\x01", 5, 0, 100)},
		"stub over its own value":         {stub, value("z", 5, 10, 100)},
		"longer-lived rewrite over stub":  {value("a", 5, 11, 100), stub},
		"stub over permanent of its time": {stub, value("z", 5, 0, 100)},
	} {
		if !c[0].Beats(&c[1]) || c[1].Beats(&c[0]) {
			t.Errorf("%s does not decide", name)
		}
	}
}

func anyCell(t *rapid.T) Cell {
	column := rapid.SampledFrom([]ColumnID{DeletionColumn, MarkerColumn, FirstColumn, FirstColumn + 1, 500}).Draw(t, "column")
	ts := rapid.SampledFrom([]Timestamp{1, 2, 3, math.MinInt64 + 1, math.MaxInt64}).Draw(t, "timestamp")
	now := rapid.SampledFrom([]Time{-5, 100, 101, 1 << 40}).Draw(t, "now")
	var path []byte
	if column == 500 {
		path = rapid.SampledFrom([][]byte{nil, {0}, {1}}).Draw(t, "path")
	}
	if column == DeletionColumn || column == 500 && path == nil || column != MarkerColumn && rapid.Bool().Draw(t, "deleted") {
		return NewTombstone(column, path, ts, now)
	}
	text := rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "value")
	return NewValue(column, path, append([]byte{}, text...), ts, rapid.Int32Range(0, 2).Draw(t, "ttl"), now)
}

func anyRow(t *rapid.T) []Cell {
	return Normalize(rapid.SliceOfN(rapid.Custom(anyCell), 1, 6).Draw(t, "row"))
}

func TestMergeIgnoresOrderAndRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := anyRow(t), anyRow(t), anyRow(t)
		if Replaces(a, b) && !bytes.Equal(Encode(nil, Merge(nil, a, b)), Encode(nil, a)) {
			t.Fatal("a row that replaces another is not their merge")
		}
		want := Encode(nil, Normalize(slices.Concat(a, b, c)))
		for _, got := range [][]Cell{Merge(nil, Merge(nil, a, b), c), Merge(nil, Merge(nil, c, a), Merge(nil, b, a))} {
			if !bytes.Equal(Encode(nil, got), want) {
				t.Fatalf("got %+v", got)
			}
		}
	})
}

func TestEncodingRoundTripsAndRefusesTruncation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := anyRow(t)
		encoded := Encode(nil, cells)
		if got, err := Decode(nil, encoded); err != nil || !reflect.DeepEqual(got, cells) {
			t.Fatalf("got %+v, error %v", got, err)
		}
		if got, err := Decode(nil, encoded[:len(encoded)-1]); err == nil && len(got) == len(cells) {
			t.Fatal("a row that lacks its last byte decodes whole")
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(nil, []Cell{NewTombstone(DeletionColumn, nil, 1, 2), value("text", 5, 10, 100)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if cells, _ := Decode(nil, data); len(cells) > len(data) {
			t.Fatalf("%d cells from %d bytes", len(cells), len(data))
		}
	})
}

func TestPurge(t *testing.T) {
	nothing := func(*Cell) bool { return false }
	marker := NewValue(MarkerColumn, nil, nil, 1, 50, 100)
	const gone = Kind(99)
	for name, c := range map[string]struct {
		cell Cell
		rule Reclaim
		gate Gate
		want Kind
	}{
		"permanent":                 {value("v", 1, 0, 100), Reclaim{Now: 1 << 50}, nothing, Value},
		"live past its grace":       {value("v", 1, 50, 100), Reclaim{Now: 149, Grace: 10}, nothing, Value},
		"expired past its grace":    {value("v", 1, 50, 100), Reclaim{Now: 150, Grace: 10}, nothing, gone},
		"expired within its grace":  {value("v", 1, 50, 100), Reclaim{Now: 199, Grace: 100}, nothing, Stub},
		"grace runs from the write": {value("v", 1, 50, 100), Reclaim{Now: 200, Grace: 100}, nothing, gone},
		"hides something":           {value("v", 1, 50, 100), Reclaim{Now: 900}, KeepAll, Stub},
		"tombstone within grace":    {NewTombstone(FirstColumn, nil, 1, 100), Reclaim{Now: 109, Grace: 10}, nothing, Tombstone},
		"tombstone past grace":      {NewTombstone(FirstColumn, nil, 1, 100), Reclaim{Now: 110, Grace: 10}, nothing, gone},
		"marker":                    {marker, Reclaim{Now: 150, Grace: 10}, nothing, gone},
		"marker as in Cassandra":    {marker, Reclaim{Now: 159, Grace: 10, KeepMarkers: true}, nothing, Stub},
	} {
		got := gone
		if kept := c.rule.Purge([]Cell{c.cell}, c.gate); len(kept) > 0 {
			got = kept[0].Kind
		}
		if got != c.want {
			t.Errorf("%s: kind %d, want %d", name, got, c.want)
		}
	}
}

func TestDeletionsFindTheNewestCover(t *testing.T) {
	partition := slices.Clip(AppendPartition(nil, -1, []byte("p")))
	rapid.Check(t, func(t *rapid.T) {
		var want [20]Timestamp
		var cells []Cell
		for range rapid.IntRange(0, 12).Draw(t, "ranges") {
			from, to := rapid.ByteMax(19).Draw(t, "from"), rapid.ByteMax(20).Draw(t, "to")
			ts := Timestamp(rapid.IntRange(1, 5).Draw(t, "timestamp"))
			cells = append(cells, NewRangeDeletion(Span{partition.Row([]byte{from}), partition.Row([]byte{to})}, ts, 0))
			for i := from; i < to; i++ {
				want[i] = max(want[i], ts)
			}
		}
		for _, d := range []Deletions{NewDeletions(cells), NewDeletions(DropSuperseded(slices.Clone(cells)))} {
			for i := range want {
				if got := max(d.Covering(partition.Row([]byte{byte(i)})), 0); got != want[i] {
					t.Fatalf("row %d is covered at %d, want %d", i, got, want[i])
				}
			}
		}
	})
}
