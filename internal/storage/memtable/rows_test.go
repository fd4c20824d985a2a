package memtable

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
)

// TestWidePartition fills a tree several levels deep, in order and at random, and compares
// slices of it with a plain array of expiries.
func TestWidePartition(t *testing.T) {
	const rows = 30_000
	rng, table := rand.New(rand.NewPCG(1, 2)), New()
	partition := slices.Clip(row.AppendPartition(nil, 7, []byte("p")))
	key := func(i int) row.Key { return partition.Row(binary.BigEndian.AppendUint32(nil, uint32(i))) }
	var expiry [rows]row.Time
	var p commitlog.Position
	put := func(i int, ttl int32) {
		p, expiry[i] = p+1, row.Time(ttl)
		encoded := row.Encode(nil, []row.Cell{row.NewValue(row.MarkerColumn, nil, nil, row.Timestamp(p), ttl, 0)})
		if _, _, err := table.Put(p, key(i), encoded, &bucket.Scheme{}); err != nil {
			t.Fatal(err)
		}
	}
	for i := rows / 2; i < rows; i += 2 {
		put(i, 10)
	}
	for range 2 * rows {
		put(rng.IntN(rows), 1+rng.Int32N(1000))
	}

	var c Cursor
	for range 60 {
		from, now, reverse := rng.IntN(rows), []row.Time{0, 500, 995}[rng.IntN(3)], rng.IntN(2) == 0
		to := from + rng.IntN(rows-from)
		var got, want []int
		for i := from; i < to; i++ {
			if expiry[i] > now {
				want = append(want, i)
			}
		}
		c.Open(table, p, now)
		for k := c.Seek(row.Span{Start: key(from), End: key(to)}, reverse); k != nil; k = c.Next() {
			got = append(got, int(binary.BigEndian.Uint32(k.Clustering())))
		}
		if reverse {
			slices.Reverse(got)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("rows %d to %d at %d, reverse %t: got %d rows, want %d", from, to, now, reverse, len(got), len(want))
		}
		if found, err := table.Get(key(from), p, new(row.Merger)); err != nil || found != (expiry[from] > 0) {
			t.Fatalf("row %d: found %t, error %v", from, found, err)
		}
	}
}
