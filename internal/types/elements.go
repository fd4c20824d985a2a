package types

import (
	"encoding/binary"
	"math"
	"slices"
)

// lengthSize is the size of a collection's count and of the length before each element.
const lengthSize = 4

// AppendCount starts a list, set or map of n elements or entries. Each element, or key then value,
// follows by AppendElement. A tuple or user type is its fields by AppendElement, with no count.
func AppendCount(dst []byte, n int) []byte { return AppendInt(dst, int32(n)) }

// PutCount overwrites the count at the start of a collection, for a writer that learns it last.
func PutCount(collection []byte, n int) { binary.BigEndian.PutUint32(collection, uint32(n)) }

// Count returns the number of elements of a list or set, or of entries of a map; 0 for null.
func Count(collection []byte) int {
	if len(collection) < lengthSize {
		return 0
	}
	return int(int32(binary.BigEndian.Uint32(collection)))
}

// AppendElement appends an element of a collection or a field of a tuple or user type; nil is null.
func AppendElement(dst, v []byte) []byte {
	if v == nil {
		return AppendInt(dst, -1)
	}
	return append(AppendInt(dst, int32(len(v))), v...)
}

// Pack appends the list, set, map, tuple, user type or vector made of the elements, which for a map
// are keys and values in turn. Sets and maps are sorted and freed of duplicates (a map keeps the last value).
// It leaves elements unchanged.
func (t *Type) Pack(dst []byte, elements [][]byte) []byte {
	if t.isSorted() && !t.inOrder(elements) {
		elements = t.sort(elements)
	}
	if t.IsCollection() {
		dst = AppendCount(dst, len(elements)/t.entrySize())
	}
	for _, element := range elements {
		switch {
		case t.Kind != KindVector:
			dst = AppendElement(dst, element)
		case t.Elem.fixedSize() > 0:
			dst = append(dst, element...)
		default:
			dst = append(appendUvint(dst, uint64(len(element))), element...)
		}
	}
	return dst
}

func (t *Type) isSorted() bool { return t.Kind == KindSet || t.Kind == KindMap }

// entrySize returns how many elements make one entry of a collection.
func (t *Type) entrySize() int {
	if t.Kind == KindMap {
		return 2
	}
	return 1
}

// inOrder reports whether the entries of a set or map rise strictly.
func (t *Type) inOrder(elements [][]byte) bool {
	key, step := t.PathType(), t.entrySize()
	for i := step; i < len(elements); i += step {
		if key.Compare(elements[i-step], elements[i]) >= 0 {
			return false
		}
	}
	return true
}

// sort orders the entries of a set or map. Of equal ones it keeps the first key and the last value.
func (t *Type) sort(elements [][]byte) [][]byte {
	key, step := t.PathType(), t.entrySize()
	entries := slices.Collect(slices.Chunk(elements, step))
	slices.SortStableFunc(entries, func(a, b [][]byte) int { return key.Compare(a[0], b[0]) })
	sorted := make([][]byte, 0, len(elements))
	for _, entry := range entries {
		if last := len(sorted) - step; last >= 0 && key.Compare(sorted[last], entry[0]) == 0 {
			copy(sorted[last+1:], entry[1:])
		} else {
			sorted = append(sorted, entry...)
		}
	}
	return sorted
}

// Unpack appends to dst the elements of v, as Elements yields them.
func (t *Type) Unpack(dst [][]byte, v []byte) [][]byte {
	for it := t.Elements(v); it.Next(); {
		dst = append(dst, it.Value())
	}
	return dst
}

// Iterator walks the elements of a value without allocating. They alias the value.
type Iterator struct {
	rest  []byte
	value []byte
	left  int // how many more elements the type or the count allows
	size  int // of each element, or how it is given
}

// How the size of an element is given, where it is not fixed.
const (
	sizeByInt  = 0
	sizeByVint = -1
)

// Elements iterates over a list, set or vector; over a map's keys and values in turn; or over the
// fields present in a tuple or user type, which may be fewer than it declares. Null has no elements.
//
//	for it := t.Elements(v); it.Next(); {
//		use(it.Value())
//	}
func (t *Type) Elements(v []byte) Iterator {
	switch {
	case t.hasFields():
		return Iterator{rest: v, left: len(t.Fields)}
	case t.Kind == KindVector:
		size := t.Elem.fixedSize()
		if size == 0 {
			size = sizeByVint
		}
		return Iterator{rest: v, left: t.Dimension, size: size}
	case t.IsCollection() && len(v) >= lengthSize:
		return Iterator{rest: v[lengthSize:], left: Count(v) * t.entrySize()}
	default:
		return Iterator{}
	}
}

// Next moves to the next element and reports whether there is one.
func (it *Iterator) Next() bool {
	if it.left <= 0 {
		return false
	}
	size, rest := it.size, it.rest
	switch size {
	case sizeByInt:
		if len(rest) < lengthSize {
			return false
		}
		size, rest = int(int32(binary.BigEndian.Uint32(rest))), rest[lengthSize:]
	case sizeByVint:
		n, after, ok := readUvint(rest)
		if !ok || n > math.MaxInt32 {
			return false
		}
		size, rest = int(n), after
	}
	switch {
	case size > len(rest):
		return false
	case size < 0:
		it.value, it.rest = nil, rest
	default:
		it.value, it.rest = rest[:size:size], rest[size:]
	}
	it.left--
	return true
}

// Value returns the current element; nil is null.
func (it *Iterator) Value() []byte { return it.value }

// NextEntry moves past a map's next key and value and returns them.
func (it *Iterator) NextEntry() (key, value []byte, ok bool) {
	if !it.Next() {
		return nil, nil, false
	}
	key = it.value
	if !it.Next() {
		return nil, nil, false
	}
	return key, it.value, true
}

// nextOrNull returns the next element, or nil after the last.
func (it *Iterator) nextOrNull() []byte {
	if !it.Next() {
		return nil
	}
	return it.value
}

// ElementAt returns the i-th element of a list, tuple, user type or vector, or nil if there is none.
func (t *Type) ElementAt(v []byte, i int) []byte {
	for it := t.Elements(v); i >= 0 && it.Next(); i-- {
		if i == 0 {
			return it.Value()
		}
	}
	return nil
}

// Lookup returns the value of a map under key, or the element of a set or list equal to key; nil if there is none.
func (t *Type) Lookup(v, key []byte) []byte {
	keyType := t.elementType(0)
	for it := t.Elements(v); it.Next(); {
		found := keyType.Compare(it.Value(), key) == 0
		if t.Kind == KindMap {
			it.Next()
		}
		if found {
			return it.Value()
		}
	}
	return nil
}
