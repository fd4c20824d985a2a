package wire

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// A segment (v5 specification, section 2) is a header, its CRC24, a payload and its CRC32, all
// little-endian. The header has 17 bits of payload length; if the connection is compressed, 17 bits
// of length before compression, or zero for a payload sent as it is; and a bit which says that the
// payload is whole frames and not a piece of a large one.
const (
	lengthBits = 17
	maxPayload = 1<<lengthBits - 1
	crc24Size  = 3
	crc32Size  = 4

	// crc32Seed is the CRC32 of FA 2D 55 CA, which Cassandra feeds in ahead of each payload.
	crc32Seed = 0x44777ED3
)

func segmentHeaderSize(c Compression) int {
	if c == NoCompression {
		return 3
	}
	return 5
}

func crc24(b []byte) uint64 {
	const seed, polynomial = 0x875060, 0x1974F0B
	crc := uint64(seed)
	for _, x := range b {
		crc ^= uint64(x) << 16
		for range 8 {
			crc <<= 1
			crc ^= polynomial * (crc >> 24)
		}
	}
	return crc
}

func payloadCRC(b []byte) uint32 { return crc32.Update(crc32Seed, crc32.IEEETable, b) }

func littleEndian(b []byte) uint64 {
	var word [8]byte
	copy(word[:], b)
	return binary.LittleEndian.Uint64(word[:])
}

func putLittleEndian(b []byte, n uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], n)
	copy(b, word[:])
}

// appendSegments packs as many whole frames into each segment as fit, and splits larger ones.
func appendSegments(dst, frames []byte, c Compression) []byte {
	start, end := 0, 0 // the frames waiting for a segment
	for _, frame := range Frames(frames) {
		if end > start && end-start+len(frame) > maxPayload {
			dst = appendSegment(dst, frames[start:end], true, c)
			start = end
		}
		end += len(frame)
		if len(frame) > maxPayload {
			for ; start < end; start = min(start+maxPayload, end) {
				dst = appendSegment(dst, frames[start:min(start+maxPayload, end)], false, c)
			}
		}
	}
	if end > start {
		dst = appendSegment(dst, frames[start:end], true, c)
	}
	return dst
}

func appendSegment(dst, payload []byte, selfContained bool, c Compression) []byte {
	headerAt, size := len(dst), segmentHeaderSize(c)
	dst = append(dst, make([]byte, size+crc24Size)...)
	payloadAt := len(dst)

	var header uint64
	if c != NoCompression && len(payload) >= minCompressed {
		if dst = appendLZ4(dst, payload); len(dst)-payloadAt < len(payload) {
			header = uint64(len(payload)) << lengthBits
		}
	}
	if header == 0 {
		dst = append(dst[:payloadAt], payload...)
	}
	header |= uint64(len(dst) - payloadAt)
	if selfContained && c == NoCompression {
		header |= 1 << lengthBits
	} else if selfContained {
		header |= 1 << (2 * lengthBits)
	}
	putLittleEndian(dst[headerAt:headerAt+size], header)
	putLittleEndian(dst[headerAt+size:payloadAt], crc24(dst[headerAt:headerAt+size]))
	return binary.LittleEndian.AppendUint32(dst, payloadCRC(dst[payloadAt:]))
}

// segmentReader reads the payloads of segments as one stream. Frames carry their own lengths, so
// it need not know where they start.
type segmentReader struct {
	in          buffer
	compression Compression
	payload     []byte // unread, in in or in expanded
	expanded    []byte
}

func (s *segmentReader) Read(p []byte) (int, error) {
	for len(s.payload) == 0 {
		if err := s.readSegment(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.payload)
	s.payload = s.payload[n:]
	return n, nil
}

func (s *segmentReader) readSegment() error {
	size := segmentHeaderSize(s.compression)
	b, err := s.in.peek(size + crc24Size)
	if err != nil {
		return err
	}
	header := littleEndian(b[:size])
	if read, computed := littleEndian(b[size:]), crc24(b[:size]); read != computed {
		return cqlerr.Protocolf("CRC mismatch in frame header (read %d, computed %d)", read, computed)
	}
	if b, err = s.in.next(size + crc24Size + int(header&maxPayload) + crc32Size); err != nil {
		return err
	}
	payload, trailer := b[size+crc24Size:len(b)-crc32Size], b[len(b)-crc32Size:]
	if read, computed := binary.LittleEndian.Uint32(trailer), payloadCRC(payload); read != computed {
		return cqlerr.Protocolf("CRC mismatch in frame body (read %d, computed %d)", read, computed)
	}
	if length := int(header >> lengthBits & maxPayload); s.compression != NoCompression && length > 0 {
		if s.expanded, err = expandLZ4(s.expanded, payload, length); err != nil {
			return err
		}
		payload = s.expanded
	}
	s.payload = payload
	return nil
}

func (s *segmentReader) release() {
	s.in.release()
	s.expanded = nil
	if len(s.payload) == 0 {
		s.payload = nil
	}
}
