package memtable

import (
	"math/bits"
	"math/rand/v2"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/hugepage"
)

// index finds partitions by token. It is a flat table with linear probing, where a lookup costs
// one cache miss; Go's map costs two or three, which was a fifth of a write.
type index struct {
	// A slot holds a hash of the token in its high half, and the partition's number in its low.
	slots []uint64
	// multiplier is secret, so that clients cannot choose keys that crowd together.
	multiplier uint64
}

const (
	minSlots   = 16
	numberBits = 32
)

func (x *index) hash(token row.Token) uint64 {
	high, low := bits.Mul64(uint64(token), x.multiplier)
	return (high ^ low) * x.multiplier >> numberBits
}

// home is where the search for a hash starts. It rises with the hash, so growth copies in order.
func (x *index) home(hash uint64) int { return int(hash * uint64(len(x.slots)) >> numberBits) }

// find returns the first partition that may have the token and passes a test, or zero.
func (x *index) find(token row.Token, is func(number int32) bool) int32 {
	if len(x.slots) == 0 {
		return 0
	}
	hash := x.hash(token)
	for i := x.home(hash); x.slots[i] != 0; i = (i + 1) & (len(x.slots) - 1) {
		if slot := x.slots[i]; slot>>numberBits == hash && is(int32(slot)) {
			return int32(slot)
		}
	}
	return 0
}

// add enters a partition. They are numbered in turn, so the number is also how many there are.
func (x *index) add(token row.Token, number int32) {
	if 2*int(number) > len(x.slots) {
		old := x.slots
		if old == nil {
			x.multiplier = rand.Uint64() | 1
		}
		x.slots = hugepage.Make[uint64](max(minSlots, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				x.put(slot)
			}
		}
	}
	x.put(x.hash(token)<<numberBits | uint64(number))
}

func (x *index) put(slot uint64) {
	i := x.home(slot >> numberBits)
	for x.slots[i] != 0 {
		i = (i + 1) & (len(x.slots) - 1)
	}
	x.slots[i] = slot
}
