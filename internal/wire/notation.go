package wire

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// This file has the specification's section "Notations": [short], [string], [bytes] and the rest.

// The lengths that stand for a value with no bytes.
const (
	nullLength  = -1
	unsetLength = -2
)

// decoder reads a message body. After its first error it returns zeros, so that a caller checks
// once at the end; a loop over a count from the input must check too.
type decoder struct {
	rest    []byte
	version Version
	err     error
}

func (d *decoder) failf(format string, args ...any) {
	if d.err == nil {
		d.err = cqlerr.Protocolf(format, args...)
	}
	d.rest = nil
}

// take returns the next n bytes, or nil after a failure.
func (d *decoder) take(n int) []byte {
	if uint(n) > uint(len(d.rest)) {
		d.failShort(n)
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) failShort(n int) {
	d.failf("Cannot read value of length %d, only %d bytes remaining in the message", n, len(d.rest))
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) short() int {
	if b := d.take(2); b != nil {
		return int(binary.BigEndian.Uint16(b))
	}
	return 0
}

func (d *decoder) int() int {
	if b := d.take(4); b != nil {
		return int(int32(binary.BigEndian.Uint32(b)))
	}
	return 0
}

func (d *decoder) long() int64 {
	if b := d.take(8); b != nil {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

func (d *decoder) shortBytes() []byte { return d.take(d.short()) }

func (d *decoder) bytes() []byte {
	if n := d.int(); n >= 0 {
		return d.take(n)
	}
	return nil
}

func (d *decoder) text(n int) []byte {
	b := d.take(n)
	if !utf8.Valid(b) {
		d.failf("Cannot decode string as UTF8: '%.64x'", b)
		return nil
	}
	return b
}

func (d *decoder) string() string { return string(d.text(d.short())) }

func (d *decoder) longString() []byte { return d.text(d.int()) }

func (d *decoder) stringList() []string {
	var list []string
	for n := d.short(); n > 0 && d.err == nil; n-- {
		list = append(list, d.string())
	}
	return list
}

func (d *decoder) value() backend.Value {
	switch n := d.int(); {
	case n >= 0:
		return backend.Value{Bytes: d.take(n)}
	case n == nullLength || d.version < V4:
	case n == unsetLength:
		return backend.Value{Unset: true}
	default:
		d.failf("Invalid ByteBuf length %d", n)
	}
	return backend.Value{}
}

func (d *decoder) consistency() backend.Consistency {
	// NODE_LOCAL, which follows LOCAL_ONE in Cassandra, is for its own use.
	c := backend.Consistency(d.short())
	if c > backend.LocalOne {
		d.failf("Unknown code %d for a consistency level", uint16(c))
		return 0
	}
	return c
}

// skipCustomPayload passes over a [bytes map]. It is for server plug-ins, and like Cassandra
// without one we have no use for it.
func (d *decoder) skipCustomPayload() {
	for n := d.short(); n > 0 && d.err == nil; n-- {
		d.shortBytes()
		d.bytes()
	}
}

func appendShort(dst []byte, n int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }

func appendInt(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

func appendShortBytes(dst, b []byte) []byte { return append(appendShort(dst, len(b)), b...) }

func appendBytes(dst, b []byte) []byte { return append(appendInt(dst, len(b)), b...) }

// appendString cuts a string that is too long, as a message that quotes a value can be.
func appendString(dst []byte, s string) []byte {
	if len(s) > math.MaxUint16 {
		end := math.MaxUint16
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end]
	}
	return append(appendShort(dst, len(s)), s...)
}

func appendStringList(dst []byte, list []string) []byte {
	list = list[:min(len(list), math.MaxUint16)]
	dst = appendShort(dst, len(list))
	for _, s := range list {
		dst = appendString(dst, s)
	}
	return dst
}

func appendValue(dst []byte, v backend.Value) []byte {
	switch {
	case v.Unset:
		return appendInt(dst, unsetLength)
	case v.Bytes == nil:
		return appendInt(dst, nullLength)
	}
	return appendBytes(dst, v.Bytes)
}
