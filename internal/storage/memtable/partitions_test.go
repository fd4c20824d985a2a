package memtable

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
)

// An ordered index on addresses of one network puts all its partitions under one token.
func TestPartitionsThatShareAToken(t *testing.T) {
	const count, token = 3 * maxUnsorted, 7
	key := func(n int) row.Key {
		return row.AppendPartition(nil, token, binary.BigEndian.AppendUint32(nil, uint32(n))).Row(nil)
	}
	table, encoded := New(), row.Encode(nil, []row.Cell{row.NewValue(row.MarkerColumn, nil, []byte{}, 1, 0, 0)})
	for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		if _, _, err := table.Put(commitlog.Position(i+1), key(n), encoded, new(bucket.Scheme)); err != nil {
			t.Fatal(err)
		}
	}
	if s := table.partitions.shardOf(token); len(s.members)-s.sorted > maxUnsorted {
		t.Errorf("%d partitions are left for a scan to sort", len(s.members)-s.sorted)
	}
	hashes := map[uint64]bool{}
	for n := range count {
		hashes[table.partitions.index.hash(key(n).Partition())] = true
	}
	if len(hashes) < count/2 {
		t.Errorf("%d partitions have %d hashes", count, len(hashes))
	}

	var c Cursor
	c.Open(table, count, row.Always)
	const from, to = 1000, 2000
	span := row.Span{Start: key(from), End: key(to)}
	for _, reverse := range []bool{false, true} {
		var got []row.Key
		for k := c.Seek(span, reverse); k != nil; k = c.Next() {
			got = append(got, k)
		}
		if reverse {
			slices.Reverse(got)
		}
		if len(got) != to-from || !bytes.Equal(got[0], key(from)) || !slices.IsSortedFunc(got, func(a, b row.Key) int { return bytes.Compare(a, b) }) {
			t.Errorf("reverse %t: got %d rows, want %d in order", reverse, len(got), to-from)
		}
	}
	c.span = span
	if start, end := c.within(table.partitions.shardOf(token).members, token, token); start != from || end > to+1 {
		t.Errorf("the scan looks at partitions %d to %d", start, end)
	}
}
