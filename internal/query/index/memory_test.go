package index

import (
	"encoding/binary"
	"testing"

	"github.com/ebbdb/ebb/internal/quota"
	"github.com/ebbdb/ebb/internal/row"
)

func TestLargeRowsKeepToTheirMemoryButForTheLatest(t *testing.T) {
	rows := largeRows{memory: 1000}
	for i, size := range []int{400, 400, 400, 5000} {
		rows.put([]*largeRow{{key: binary.BigEndian.AppendUint32(row.Key{}, uint32(i)), size: size}})
		if want := []int{1, 2, 2, 1}[i]; len(rows.rows) != want || rows.rows[want-1].size != size {
			t.Fatalf("after row %d, %d are remembered, want %d", i, len(rows.rows), want)
		}
	}
}

func TestRangesShareAQuota(t *testing.T) {
	memory := quota.New(1 << 20)
	holding := func(size int) *rangePostings {
		p := &rangePostings{memory: quota.Claim{Quota: memory}}
		p.memory.Set(size)
		return p
	}
	first, second, small := holding(600<<10), holding(600<<10), holding(1<<10)
	if !second.tooLarge() || small.tooLarge() {
		t.Error("over the quota, a large range must be given up and a small one kept")
	}
	(&Cursor{ranges: []*rangePostings{first, small}}).Close()
	if second.tooLarge() || memory.Used() != second.memory.Size() {
		t.Errorf("a closed cursor left %d bytes claimed", memory.Used()-second.memory.Size())
	}
}
