package row

import (
	"slices"
	"sync"
)

// Merger accumulates the versions of one row, reusing its buffers from row to row.
type Merger struct {
	// Cells is the row so far. Its paths and values point into what was added.
	Cells []Cell

	added, spare []Cell
}

// Reset starts another row.
func (m *Merger) Reset() { m.Cells = m.Cells[:0] }

// Add merges in an encoded version of the row.
func (m *Merger) Add(encoded []byte) (err error) {
	if len(m.Cells) == 0 {
		m.Cells, err = Decode(emptied(m.Cells, len(encoded) > largeEncoding), encoded)
		return err
	}
	if m.added, err = Decode(emptied(m.added, len(encoded) > largeEncoding), encoded); err == nil {
		m.AddCells(m.added)
	}
	return err
}

// AddCells merges in a version of the row.
func (m *Merger) AddCells(cells []Cell) {
	size := len(m.Cells) + len(cells)
	if size <= largeBuffer {
		m.Cells, m.spare = Merge(m.spare[:0], m.Cells, cells), m.Cells
		return
	}
	// A large row is moved up and merged in place, which spares a second buffer of its size.
	// The merge writes no more cells than it has read, so it never overtakes those that were moved.
	room := slices.Grow(emptied(m.Cells, true), size)[:size]
	moved := room[len(cells):]
	copy(moved, m.Cells)
	m.Cells = Merge(room[:0], moved, cells)
}

// Release ends the row, and gives up any buffer that a large collection has grown. Otherwise each
// pooled reader that ever met one would keep megabytes for as long as it was in use.
func (m *Merger) Release() {
	if m.Reset(); max(cap(m.Cells), cap(m.added), cap(m.spare)) > largeBuffer {
		m.Cells, m.added, m.spare = released(m.Cells), released(m.added), released(m.spare)
	}
}

const (
	largeBuffer   = 4096     // cells
	largeEncoding = 64 << 10 // bytes that may well hold that many
)

// largeBuffers serves the few mergers that need one at a time.
var largeBuffers sync.Pool

// emptied returns a buffer with no cells: a large one if that is wanted and one is at hand.
func emptied(buffer []Cell, large bool) []Cell {
	if large && cap(buffer) <= largeBuffer {
		return takeLarge(buffer)
	}
	return buffer[:0]
}

func takeLarge(otherwise []Cell) []Cell {
	if b, ok := largeBuffers.Get().(*[]Cell); ok {
		return *b
	}
	return otherwise[:0]
}

func released(buffer []Cell) []Cell {
	if cap(buffer) <= largeBuffer {
		return buffer[:0]
	}
	largeBuffers.Put(new(buffer[:0]))
	return nil
}
