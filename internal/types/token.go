package types

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Token returns the Murmur3 token of a partition key, as packed by AppendPartitionKey. The least
// int64 is the start of the ring: only the empty key, which no partition can have, is given it.
func Token(partitionKey []byte) int64 {
	if len(partitionKey) == 0 {
		return math.MinInt64
	}
	if token := int64(murmur3(partitionKey)); token != math.MinInt64 {
		return token
	}
	return math.MaxInt64
}

// murmur3 returns the first half of MurmurHash3 x64 128 with seed 0, except that the bytes after
// the last whole block are sign-extended, as Cassandra has always had it.
func murmur3(data []byte) uint64 {
	var h1, h2 uint64
	size := uint64(len(data))
	for ; len(data) >= 16; data = data[16:] {
		h1 ^= scrambleLow(binary.LittleEndian.Uint64(data))
		h1 = (bits.RotateLeft64(h1, 27)+h2)*5 + 0x52DCE729
		h2 ^= scrambleHigh(binary.LittleEndian.Uint64(data[8:]))
		h2 = (bits.RotateLeft64(h2, 31)+h1)*5 + 0x38495AB5
	}
	var tail [2]uint64
	for i, b := range data {
		tail[i>>3&1] ^= uint64(int8(b)) << (8 * (i & 7))
	}
	h1 ^= scrambleLow(tail[0]) ^ size
	h2 ^= scrambleHigh(tail[1]) ^ size
	h1 += h2
	h2 += h1
	return avalanche(h1) + avalanche(h2)
}

const murmurC1, murmurC2 = 0x87C37B91114253D5, 0x4CF5AD432745937F

func scrambleLow(k uint64) uint64  { return bits.RotateLeft64(k*murmurC1, 31) * murmurC2 }
func scrambleHigh(k uint64) uint64 { return bits.RotateLeft64(k*murmurC2, 33) * murmurC1 }

func avalanche(k uint64) uint64 {
	k = (k ^ k>>33) * 0xFF51AFD7ED558CCD
	k = (k ^ k>>33) * 0xC4CEB9FE1A85EC53
	return k ^ k>>33
}

// AppendPartitionKey appends the key made of the values of the partition key's columns: a single
// value as it is, several in Cassandra's composite form. The caller checks that each is at most 65535 bytes.
func AppendPartitionKey(dst []byte, components ...[]byte) []byte {
	if len(components) == 1 {
		return append(dst, components[0]...)
	}
	for _, component := range components {
		dst = AppendComponent(dst, component)
	}
	return dst
}

// AppendComponent appends one value of a partition key that has several columns.
func AppendComponent(dst, component []byte) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(component)))
	return append(append(dst, component...), 0)
}

// SplitPartitionKey appends to dst the values of the n columns in a partition key. They alias key.
// Those that a malformed key lacks are null.
func SplitPartitionKey(dst [][]byte, key []byte, n int) [][]byte {
	if n == 1 {
		return append(dst, key)
	}
	for range n {
		var component []byte
		if len(key) > 2 {
			if end := 2 + int(binary.BigEndian.Uint16(key)); end < len(key) {
				component, key = key[2:end:end], key[end+1:]
			}
		}
		dst = append(dst, component)
	}
	return dst
}
