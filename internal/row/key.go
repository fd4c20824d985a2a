package row

import (
	"bytes"
	"encoding/binary"
)

// Token is the Murmur3 hash of a partition key, which orders partitions.
type Token int64

// Key names a row, in bytes that compare in CQL order:
//
//	token (8 bytes) | length of the partition key (uvarint) | partition key | region | clustering
//
// The first three parts are a partition's prefix. The region puts the partition's deletions
// first, then its static row, then its other rows. A prefix of a key is a Key too, as a bound.
type Key []byte

// TokenSize is the length of the token that starts each key.
const TokenSize = 8

const (
	regionDeletions = iota
	regionStatic
	regionRows
)

// AppendToken appends the bound that precedes every key with this token or a greater one.
func AppendToken(dst Key, token Token) Key {
	return binary.BigEndian.AppendUint64(dst, uint64(token)^(1<<63))
}

// AppendPartition appends the prefix of all keys of a partition, given its serialized key.
func AppendPartition(dst Key, token Token, partitionKey []byte) Key {
	return append(binary.AppendUvarint(AppendToken(dst, token), uint64(len(partitionKey))), partitionKey...)
}

// Deletions extends a partition's prefix, as append does, to the key of its deletions.
func (k Key) Deletions() Key { return append(k, regionDeletions) }

// Static extends a partition's prefix, as append does, to the key of its static row.
func (k Key) Static() Key { return append(k, regionStatic) }

// Row extends a partition's prefix, as append does, to the key of a row. The clustering bytes
// must compare in clustering order; with a prefix of them the result is a bound.
func (k Key) Row(clustering []byte) Key { return append(append(k, regionRows), clustering...) }

// PrefixEnd changes k in place to the least bound that follows every key that starts with it.
// It returns nil, which leaves a span open, if there is none.
func (k Key) PrefixEnd() Key {
	for i := len(k) - 1; i >= 0; i-- {
		if k[i] != 0xff {
			k[i]++
			return k[:i+1]
		}
	}
	return nil
}

// Token returns the token of a key or of a partition's prefix.
func (k Key) Token() Token { return Token(binary.BigEndian.Uint64(k) ^ (1 << 63)) }

// Partition returns the partition's prefix, with no room to append to.
func (k Key) Partition() Key {
	_, end := k.partitionKeyBounds()
	return k[:end:end]
}

// PartitionKey returns the serialized partition key.
func (k Key) PartitionKey() []byte {
	start, end := k.partitionKeyBounds()
	return k[start:end:end]
}

// Clustering returns what was passed to Row. It is empty for a static row.
func (k Key) Clustering() []byte {
	_, end := k.partitionKeyBounds()
	return k[end+1:]
}

// IsStatic reports whether k is the key of a static row.
func (k Key) IsStatic() bool { return k.region() == regionStatic }

// IsDeletions reports whether k is the key of a partition's deletions.
func (k Key) IsDeletions() bool { return k.region() == regionDeletions }

func (k Key) region() byte {
	_, end := k.partitionKeyBounds()
	return k[end]
}

func (k Key) partitionKeyBounds() (start, end int) {
	length, n := binary.Uvarint(k[TokenSize:])
	return TokenSize + n, TokenSize + n + int(length)
}

// Span is the keys from Start up to but not including End. A nil End leaves it open.
type Span struct {
	Start, End Key
}

// Contains reports whether key lies in the span.
func (s Span) Contains(key Key) bool {
	return bytes.Compare(key, s.Start) >= 0 && s.EndsAfter(key)
}

// EndsAfter reports whether key precedes the end of the span.
func (s Span) EndsAfter(key Key) bool { return s.End == nil || bytes.Compare(key, s.End) < 0 }

// Partition returns the prefix of the one partition that the span lies in, or nil if it may
// hold more than one.
func (s Span) Partition() Key {
	if len(s.Start) <= TokenSize {
		return nil
	}
	if _, end := s.Start.partitionKeyBounds(); end <= TokenSize || end > len(s.Start) {
		return nil
	}
	if partition := s.Start.Partition(); bytes.HasPrefix(s.End, partition) {
		return partition
	}
	return nil
}

// AllRows returns the span of a partition's static row and other rows, given its prefix.
func AllRows(partition Key) Span {
	return Span{Start: partition.Partition().Static(), End: partition.Partition().Row(nil).PrefixEnd()}
}
