package row

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// A row is encoded the same way in the log, the memtable and the files, as its cells in order:
//
//	header | column step (uvarint)? | stamp? | path? | value?
//
// The header's low two bits give the form, and the next two say whether a stamp and a path follow.
// Its high four bits hold the step from the previous cell's column, or 15 if that follows too.
// A cell with no stamp shares the previous one's. A stamp is
//
//	0 | timestamp (8 bytes)                                          for a permanent value, or
//	TTL+1 (uvarint) | write time (varint) | timestamp less the write time in µs (varint)
//
// so the timestamp of an ordinary expiring write takes three bytes. A path or value is preceded
// by its length (uvarint).
const (
	formValue = iota
	formEmptyValue
	formStub
	formTombstone

	formMask  = 0b0011
	hasStamp  = 0b0100
	hasPath   = 0b1000
	stepShift = 4
	longStep  = 15

	microseconds = 1_000_000

	// maxGuess is the most cells that Decode makes room for before it has seen them.
	maxGuess = 1 << 16
)

// ErrMalformed is the error of Decode for bytes that Encode did not write.
var ErrMalformed = errors.New("malformed row")

// Encode appends a row to dst.
func Encode(dst []byte, cells []Cell) []byte {
	var previous *Cell
	for i := range cells {
		c := &cells[i]
		header, step := form(c), c.Column
		if previous != nil {
			step -= previous.Column
		}
		if previous == nil || c.Timestamp != previous.Timestamp || c.Expiry != previous.Expiry || c.TTL != previous.TTL {
			header |= hasStamp
		}
		if len(c.Path) > 0 {
			header |= hasPath
		}
		dst = append(dst, header|byte(min(step, longStep))<<stepShift)
		if step >= longStep {
			dst = binary.AppendUvarint(dst, uint64(step))
		}
		if header&hasStamp != 0 {
			dst = appendStamp(dst, c)
		}
		if header&hasPath != 0 {
			dst = AppendBytes(dst, c.Path)
		}
		if header&formMask == formValue {
			dst = AppendBytes(dst, c.Value)
		}
		previous = c
	}
	return dst
}

func form(c *Cell) byte {
	switch {
	case c.Kind == Tombstone:
		return formTombstone
	case c.Kind == Stub:
		return formStub
	case len(c.Value) == 0:
		return formEmptyValue
	}
	return formValue
}

func appendStamp(dst []byte, c *Cell) []byte {
	if c.Permanent() {
		return binary.BigEndian.AppendUint64(append(dst, 0), uint64(c.Timestamp))
	}
	written := int64(c.WriteTime())
	dst = binary.AppendUvarint(dst, uint64(c.TTL)+1)
	dst = binary.AppendVarint(dst, written)
	return binary.AppendVarint(dst, int64(c.Timestamp)-written*microseconds) // may wrap, and wraps back
}

// Decode appends to dst the cells of an encoded row. Their paths and values point into data.
func Decode(dst []Cell, data []byte) ([]Cell, error) {
	var (
		column    ColumnID
		timestamp Timestamp
		expiry    Time
		ttl       int32
	)
	if len(data) > 0 && data[0]&hasStamp == 0 {
		return dst, ErrMalformed
	}
	for first, size := len(dst), len(data); len(data) > 0; {
		if len(dst) == cap(dst) && len(dst)-first >= largeBuffer/4 {
			// Room for the rest at the rate so far: append's small steps would leave five times as much garbage.
			rest := int64(len(dst)-first) * int64(len(data)) / int64(size-len(data))
			dst = slices.Grow(dst, int(min(rest+1, maxGuess)))
		}
		header := data[0]
		step, rest := uint64(header>>stepShift), data[1:]
		if step == longStep {
			step, rest = cutUvarint(rest)
		}
		column += ColumnID(step)
		if header&hasStamp != 0 {
			timestamp, expiry, ttl, rest = cutStamp(rest)
		}
		dst = append(dst, Cell{Timestamp: timestamp, Expiry: expiry, TTL: ttl, Column: column})
		c := &dst[len(dst)-1]
		if header&hasPath != 0 {
			c.Path, rest = CutBytes(rest)
		}
		switch header & formMask {
		case formValue:
			c.Value, rest = CutBytes(rest)
		case formEmptyValue:
			c.Value = data[:0:0]
		case formStub:
			c.Kind = Stub
		case formTombstone:
			c.Kind = Tombstone
		}
		if rest == nil {
			return dst, ErrMalformed
		}
		data = rest
	}
	return dst, nil
}

// The cut functions return a nil rest for malformed data, and for nil data, so that a decoder
// reads straight down and checks once.

func cutStamp(data []byte) (timestamp Timestamp, expiry Time, ttl int32, rest []byte) {
	if len(data) >= 9 && data[0] == 0 {
		return Timestamp(binary.BigEndian.Uint64(data[1:])), Never, 0, data[9:]
	}
	ttlPlusOne, rest := cutUvarint(data)
	written, rest := cutVarint(rest)
	offset, rest := cutVarint(rest)
	if ttlPlusOne-1 > math.MaxInt32 {
		return 0, 0, 0, nil
	}
	ttl = int32(ttlPlusOne - 1)
	return Timestamp(offset + written*microseconds), Time(written) + Time(ttl), ttl, rest
}

func cutUvarint(data []byte) (value uint64, rest []byte) {
	value, n := binary.Uvarint(data)
	if n <= 0 {
		return 0, nil
	}
	return value, data[n:]
}

func cutVarint(data []byte) (value int64, rest []byte) {
	value, n := binary.Varint(data)
	if n <= 0 {
		return 0, nil
	}
	return value, data[n:]
}

// AppendBytes appends b after its length.
func AppendBytes(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// CutBytes reads what AppendBytes wrote. The rest is nil if data is malformed.
func CutBytes(data []byte) (b, rest []byte) {
	length, n := binary.Uvarint(data)
	if n <= 0 || length > uint64(len(data)-n) {
		return nil, nil
	}
	end := n + int(length)
	return data[n:end:end], data[end:]
}
