package row

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestLargeRowsMergeInPlaceAsSmallOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		m    Merger
		want []Cell
	)
	for _, count := range []int{10, 3 * largeBuffer, 1, largeBuffer, 5 * largeBuffer, 0, 100} {
		version := []Cell{NewTombstone(FirstColumn, nil, Timestamp(random.IntN(20)), 0)}
		for range count {
			path := binary.BigEndian.AppendUint32(nil, random.Uint32N(8*largeBuffer))
			version = append(version, NewValue(FirstColumn, path, path, Timestamp(random.IntN(100)), 0, 0))
		}
		version = Normalize(version)
		want = Merge(nil, want, version)
		if err := m.Add(Encode(nil, version)); err != nil || !bytes.Equal(Encode(nil, m.Cells), Encode(nil, want)) {
			t.Fatalf("after a version of %d cells: %d cells, want %d: %v", count, len(m.Cells), len(want), err)
		}
	}
}

func TestReleasedMergerKeepsNoLargeBuffer(t *testing.T) {
	const elements = 4 * largeBuffer
	var halves [2][]Cell
	for n := range elements {
		halves[n%2] = append(halves[n%2], NewValue(FirstColumn, binary.BigEndian.AppendUint64(nil, uint64(n)), []byte{}, 1, 0, 0))
	}
	var m Merger
	for range 2 { // the second time, with buffers that were released
		for _, half := range halves {
			if err := m.Add(Encode(nil, half)); err != nil {
				t.Fatal(err)
			}
		}
		if len(m.Cells) != elements || !isPlainRow(m.Cells) {
			t.Fatalf("merged %d cells, want %d in order", len(m.Cells), elements)
		}
		if m.Release(); cap(m.Cells)+cap(m.added)+cap(m.spare) > largeBuffer {
			t.Error("a large buffer was kept")
		}
	}
}
