package memtable

import (
	"hash/maphash"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/hugepage"
)

// index finds partitions by their prefixes. It is a flat table with linear probing, where a lookup costs
// one cache miss; Go's map costs two or three, which was a fifth of a write.
type index struct {
	// A slot holds a hash of the prefix in its high half, and the partition's number in its low.
	slots []uint64
	// seed is secret, so that clients cannot choose keys that crowd together.
	seed maphash.Seed
}

const (
	minSlots   = 16
	numberBits = 32
)

// hash takes the whole prefix, because in an ordered index any number of partitions share a token.
func (x *index) hash(prefix row.Key) uint64 { return maphash.Bytes(x.seed, prefix) >> numberBits }

// home is where the search for a hash starts. It rises with the hash, so growth copies in order.
func (x *index) home(hash uint64) int { return int(hash * uint64(len(x.slots)) >> numberBits) }

// find returns the first partition that may have the prefix and passes a test, or zero.
func (x *index) find(prefix row.Key, is func(number int32) bool) int32 {
	if len(x.slots) == 0 {
		return 0
	}
	hash := x.hash(prefix)
	for i := x.home(hash); x.slots[i] != 0; i = (i + 1) & (len(x.slots) - 1) {
		if slot := x.slots[i]; slot>>numberBits == hash && is(int32(slot)) {
			return int32(slot)
		}
	}
	return 0
}

// add enters a partition. They are numbered in turn, so the number is also how many there are.
func (x *index) add(prefix row.Key, number int32) {
	if 2*int(number) > len(x.slots) {
		old := x.slots
		if old == nil {
			x.seed = maphash.MakeSeed()
		}
		x.slots = hugepage.Make[uint64](max(minSlots, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				x.put(slot)
			}
		}
	}
	x.put(x.hash(prefix)<<numberBits | uint64(number))
}

func (x *index) put(slot uint64) {
	i := x.home(slot >> numberBits)
	for x.slots[i] != 0 {
		i = (i + 1) & (len(x.slots) - 1)
	}
	x.slots[i] = slot
}
