package storage

import (
	"math"
	"math/bits"

	"github.com/ebbdb/ebb/internal/row"
)

const lockStripes = 256

// LockSet names partitions to lock. The zero value is empty.
//
// Every write holds the locks of its partitions while it is applied, and a conditional one from
// before its read, which makes the two atomic. No lock is held across a sync.
type LockSet struct {
	stripes [lockStripes / 64]uint64
}

// Add includes the partitions with a token, in every table.
func (s *LockSet) Add(token row.Token) {
	stripe := uint64(token) % lockStripes
	s.stripes[stripe/64] |= 1 << (stripe % 64)
}

// AddAll includes every partition.
func (s *LockSet) AddAll() {
	for i := range s.stripes {
		s.stripes[i] = math.MaxUint64
	}
}

// each visits the stripes in rising order, so that two writers cannot deadlock.
func (s *LockSet) each(visit func(stripe int)) {
	for i, word := range s.stripes {
		for ; word != 0; word &= word - 1 {
			visit(i*64 + bits.TrailingZeros64(word))
		}
	}
}

// Lock takes the locks of a set. The caller holds no others.
func (e *Engine) Lock(s *LockSet) { s.each(func(i int) { e.partitionLocks[i].Lock() }) }

// Unlock releases them.
func (e *Engine) Unlock(s *LockSet) { s.each(func(i int) { e.partitionLocks[i].Unlock() }) }
