package row

import (
	"encoding/binary"
	"testing"
)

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
