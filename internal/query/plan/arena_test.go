package plan

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestArenaProtectsWhatIsKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var arena Arena
	for range 20 {
		var kept, want [][]byte
		for i := range 200 {
			value := bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(15)))
			mark := arena.Mark()
			if copied := arena.Copy(value); random.IntN(3) == 0 {
				arena.Release(mark)
			} else {
				kept, want = append(kept, copied), append(want, value)
			}
		}
		for i := range kept {
			if kept[i] == nil || !bytes.Equal(kept[i], want[i]) {
				t.Fatalf("value %d of %d bytes was changed", i, len(want[i]))
			}
		}
		arena.reset()
	}
}

func TestArenaStopsAllocating(t *testing.T) {
	var arena Arena
	value := make([]byte, 10_000)
	use := func() {
		for range 5 {
			arena.Copy(value)
		}
		arena.reset()
	}
	for range 5 {
		use()
	}
	if n := testing.AllocsPerRun(10, use); n != 0 {
		t.Errorf("%v allocations once warm", n)
	}
}
