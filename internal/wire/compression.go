package wire

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Compression is an algorithm that STARTUP can choose.
type Compression string

// The algorithms, by their names in STARTUP.
const (
	NoCompression Compression = ""
	LZ4           Compression = "lz4"
	Snappy        Compression = "snappy"
)

// minCompressed is the size below which bytes are sent as they are, as every version allows.
const minCompressed = 128

func parseCompression(name string, v Version) (Compression, error) {
	switch c := Compression(strings.ToLower(name)); {
	case c == Snappy && v >= V5:
		return "", cqlerr.Protocolf("Snappy compression is not supported in protocol V5")
	case c == Snappy || c == LZ4:
		return c, nil
	default:
		return "", cqlerr.Protocolf("Unknown compression algorithm: %s", string(c))
	}
}

// Framing is how frames travel once STARTUP has been answered. The zero value leaves them as
// they are, which is how they travel before.
type Framing struct {
	Version     Version
	Compression Compression
}

// Plain reports that Append would only copy.
func (f Framing) Plain() bool { return f.Version < V5 && f.Compression == NoCompression }

// Append appends whole, uncompressed frames in the form that goes on the network.
func (f Framing) Append(dst, frames []byte) []byte {
	if f.Version >= V5 {
		return appendSegments(dst, frames, f.Compression)
	}
	for h, frame := range Frames(frames) {
		if f.Plain() || h.Length < minCompressed {
			dst = append(dst, frame...)
			continue
		}
		start := len(dst)
		h.Flags |= FlagCompressed
		dst = EndFrame(f.Compression.appendBody(BeginFrame(dst, h), frame[HeaderSize:]), start)
	}
	return dst
}

// Compressed reports whether the body that follows h has to be expanded. In v5 it is segments that
// are compressed, and the flag means nothing.
func (f Framing) Compressed(h Header) bool {
	return h.Flags&FlagCompressed != 0 && f.Version < V5 && h.Length > 0
}

func (c Compression) appendBody(dst, body []byte) []byte {
	if c == LZ4 {
		return appendLZ4(appendInt(dst, len(body)), body)
	}
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(body)))
	return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], body))]
}

// ExpandedSize returns the size that a compressed body claims for its content.
func (c Compression) ExpandedSize(body []byte) (int64, error) {
	switch c {
	case LZ4:
		if len(body) >= 4 {
			return int64(binary.BigEndian.Uint32(body)), nil
		}
	case Snappy:
		if size, err := s2.DecodedLen(body); err == nil {
			return int64(size), nil
		}
	default:
		return 0, cqlerr.Protocolf("Received a compressed frame, but STARTUP chose no compression")
	}
	return 0, c.corrupt()
}

// Expand decompresses a body into buf, or a larger array. The caller has checked its ExpandedSize.
func (c Compression) Expand(buf, body []byte) ([]byte, error) {
	size, err := c.ExpandedSize(body)
	if err != nil {
		return nil, err
	}
	if c == LZ4 {
		return expandLZ4(buf, body[4:], int(size))
	}
	if buf, err = s2.Decode(buf[:cap(buf)], body); err != nil {
		return nil, c.corrupt()
	}
	return buf, nil
}

func (c Compression) corrupt() error {
	return cqlerr.Protocolf("Provided frame does not appear to be %s compressed", string(c))
}

func appendLZ4(dst, src []byte) []byte {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	n, _ := lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil) // It fails only for want of room.
	return dst[:len(dst)+n]
}

func expandLZ4(buf, block []byte, size int) ([]byte, error) {
	if size == 0 {
		return buf[:0], nil
	}
	buf = slices.Grow(buf[:0], size)[:size]
	if n, err := lz4.UncompressBlock(block, buf); err != nil || n != size {
		return nil, LZ4.corrupt()
	}
	return buf, nil
}
