package types

import "math/bits"

// Cassandra's variable-length integer: the leading one bits of the first byte count the bytes that
// follow, and the remaining bits are the number, most significant first. Signed numbers are zigzagged.

func appendUvint(dst []byte, n uint64) []byte {
	extra := min((bits.Len64(n|1)-1)/7, 8)
	dst = append(dst, ^byte(0xFF>>extra)|byte(n>>(8*extra)))
	return appendLowBytes(dst, n, extra)
}

func readUvint(v []byte) (n uint64, rest []byte, ok bool) {
	if len(v) == 0 {
		return 0, nil, false
	}
	extra := bits.LeadingZeros8(^v[0])
	if len(v) <= extra {
		return 0, nil, false
	}
	n = uint64(v[0] & (0xFF >> extra))
	for _, b := range v[1 : 1+extra] {
		n = n<<8 | uint64(b)
	}
	return n, v[1+extra:], true
}

func appendVint(dst []byte, n int64) []byte { return appendUvint(dst, uint64(n<<1^n>>63)) }

func readVint(v []byte) (n int64, rest []byte, ok bool) {
	u, rest, ok := readUvint(v)
	return int64(u>>1) ^ -int64(u&1), rest, ok
}

// appendLowBytes appends the count least significant bytes of n, most significant first.
func appendLowBytes(dst []byte, n uint64, count int) []byte {
	for shift := 8 * (count - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}
