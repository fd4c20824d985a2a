package plan

const (
	// arenaRoom is the least room that Buffer offers.
	arenaRoom = 256
	// maxArenaBlock bounds what an idle call holds on to.
	maxArenaBlock = 256 << 10
)

// Arena hands out short-lived bytes without allocating, once it has grown to fit its statements.
// The zero value is ready. It works with any function in the style of append:
//
//	value := arena.Keep(appendValue(arena.Buffer(), ...))
//
// Nothing else may use the arena between Buffer and Keep, and only what Keep returns is protected:
// not a slice taken part way through appends that may outgrow the buffer.
type Arena struct {
	block []byte // its length is what has been kept
	want  int    // the size of the next block
}

// Buffer returns an empty slice, never nil, to append to.
func (a *Arena) Buffer() []byte {
	if cap(a.block)-len(a.block) < arenaRoom {
		a.want = max(a.want, 2*cap(a.block), 16*arenaRoom)
		a.block = make([]byte, 0, min(a.want, maxArenaBlock))
	}
	return a.block[len(a.block):]
}

// Keep protects b, the result of appending to Buffer, from later use of the arena. Any other
// slice is returned as it is.
func (a *Arena) Keep(b []byte) []byte {
	free := a.block[len(a.block):cap(a.block)]
	switch {
	case len(b) == 0:
	case len(b) > len(free):
		a.want = max(a.want, 2*(len(a.block)+len(b)))
	case &b[0] == &free[0]:
		a.block = a.block[:len(a.block)+len(b)]
	}
	return b[:len(b):len(b)]
}

// Copy returns a copy of b. A copy of nil is nil.
func (a *Arena) Copy(b []byte) []byte {
	if b == nil {
		return nil
	}
	return a.Keep(append(a.Buffer(), b...))
}

// Mark is a point in the use of an arena.
type Mark struct{ block []byte }

// Mark returns the present point, for Release.
func (a *Arena) Mark() Mark { return Mark{a.block} }

// Release gives up what was kept since the mark, so that a loop over rows runs in bounded memory.
func (a *Arena) Release(m Mark) {
	if cap(m.block) > 0 && &m.block[:1][0] == &a.block[:1][0] {
		a.block = m.block
	} else {
		a.block = a.block[:0] // all of this block came after the mark
	}
}

func (a *Arena) reset() {
	a.block = a.block[:0]
	if min(a.want, maxArenaBlock) > cap(a.block) {
		a.block = nil
	}
}
