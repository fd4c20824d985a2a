package wire

import (
	"io"
	"slices"
)

// A read buffer starts at minBuffer, and doubles up to maxBuffer while reads fill it. It grows
// further only to hold one frame, and then only as that frame's bytes arrive.
const (
	minBuffer = 512
	maxBuffer = 128 << 10
)

// Reader splits a connection's bytes into frames. It reads from its source only when it has no
// whole frame left, and then takes as much as has arrived.
type Reader struct {
	in       buffer
	segments *segmentReader // nil until UseSegments
}

// NewReader returns a Reader of the frames in src.
func NewReader(src io.Reader) *Reader { return &Reader{in: buffer{src: src, ahead: maxBuffer}} }

// UseSegments makes r expect v5 segments after the last frame that it returned.
func (r *Reader) UseSegments(c Compression) {
	r.segments = &segmentReader{in: r.in, compression: c}
	r.in = buffer{src: r.segments, ahead: r.in.ahead}
}

// LimitReadAhead keeps buffers from growing past n bytes, but to hold one frame or segment.
// The source may call it from Read.
func (r *Reader) LimitReadAhead(n int) {
	r.in.ahead = min(max(n, minBuffer), maxBuffer)
	if r.segments != nil {
		r.segments.in.ahead = r.in.ahead
	}
}

// Header reads the next frame's header; Body or Skip must follow. After an error of the source's,
// such as a timeout, it can be called again. A corrupt segment is a cqlerr error.
//
// A header of version 1 or 2, which is shorter, has only its Version and Stream set.
func (r *Reader) Header() (Header, error) {
	b, err := r.in.peek(HeaderSize - 1)
	if err != nil {
		return Header{}, err
	}
	if v := Version(b[0] &^ responseBit); v < V3 {
		return Header{Version: v, Stream: int16(int8(b[2]))}, nil
	}
	if b, err = r.in.next(HeaderSize); err != nil {
		return Header{}, err
	}
	return parseHeader(b), nil
}

// Body reads the body that follows h, whose Length the caller has checked. It is valid until the
// next call of any method.
func (r *Reader) Body(h Header) ([]byte, error) {
	body, err := r.in.next(int(h.Length))
	r.dropLargeBuffer()
	return body, err
}

// Await returns when the first n bytes of the body have arrived. Body or Skip must still follow.
func (r *Reader) Await(n int) error {
	_, err := r.in.peek(n)
	return err
}

// Skip discards the body that follows h, without holding it in memory.
func (r *Reader) Skip(h Header) error {
	for left := h.Length; left > 0; {
		n := min(left, uint32(r.in.ahead))
		if _, err := r.in.next(int(n)); err != nil {
			return err
		}
		left -= n
	}
	r.dropLargeBuffer()
	return nil
}

func (r *Reader) dropLargeBuffer() {
	if len(r.in.data) > 2*r.in.ahead {
		r.in.release()
	}
}

// Release gives up the memory that holds no unread input.
func (r *Reader) Release() {
	r.in.release()
	if r.segments != nil {
		r.segments.release()
	}
}

// buffer is a bufio.Reader whose size follows the load.
type buffer struct {
	src        io.Reader
	data       []byte
	start, end int // of the unread bytes
	ahead      int // the size up to which data grows unasked
}

// peek returns the next n bytes and leaves them unread.
func (b *buffer) peek(n int) ([]byte, error) {
	if b.end-b.start < n {
		if err := b.fill(n); err != nil {
			return nil, err
		}
	}
	return b.data[b.start : b.start+n], nil
}

func (b *buffer) next(n int) ([]byte, error) {
	p, err := b.peek(n)
	b.start += len(p)
	return p, err
}

func (b *buffer) fill(n int) error {
	for b.end-b.start < n {
		b.makeRoom(n)
		read, err := b.src.Read(b.data[b.end:])
		b.end += read
		if read == 0 && err != nil {
			return err
		}
	}
	return nil
}

// makeRoom moves the unread bytes to the front, of a larger array if the last read filled this one.
func (b *buffer) makeRoom(need int) {
	unread := b.data[b.start:b.end]
	if size := len(b.data); b.end == size && size < max(need, b.ahead) {
		b.data = make([]byte, min(max(2*size, minBuffer), max(need, b.ahead)))
	} else if b.start == 0 {
		return
	}
	b.start, b.end = 0, copy(b.data, unread)
}

func (b *buffer) release() {
	unread := b.data[b.start:b.end]
	b.data, b.start, b.end = nil, 0, len(unread)
	if len(unread) > 0 {
		b.data = slices.Clone(unread)
	}
}
