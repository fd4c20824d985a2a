package layout

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// The cells of a multi-cell column:
//
//	type       path                        value
//	list       sequence and position       the element
//	set        the element's key encoding  empty, or the element if the path loses its spelling
//	map        the key's key encoding      the value, after the key if the path loses its spelling
//	user type  the field's position        the field

// Stamp is what the cells of one write have in common.
type Stamp struct {
	Timestamp row.Timestamp
	TTL       int32
	// Expiry is row.Never if TTL is zero.
	Expiry row.Time
}

// Cell returns a cell that holds a value.
func (s Stamp) Cell(column row.ColumnID, path, value []byte) row.Cell {
	return row.Cell{Column: column, Path: path, Value: value, Timestamp: s.Timestamp, TTL: s.TTL, Expiry: s.Expiry}
}

// AppendPath appends the path of a set's element or of a map's key.
func AppendPath(dst []byte, collection *types.Type, key []byte) []byte {
	return collection.PathType().AppendKey(dst, key, false)
}

// AppendFieldPath appends the path of a user type's field.
func AppendFieldPath(dst []byte, field int) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(field))
}

// Field returns the position of the user type's field that a cell holds.
func Field(cell *row.Cell) int { return int(binary.BigEndian.Uint16(cell.Path)) }

// AppendListPath appends the path of a list's element. Elements are in the order of their sequence,
// then of their position. So each append takes a sequence above all before it, such as the server's
// next timestamp, and each prepend the negation of one.
func AppendListPath(dst []byte, sequence int64, position int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(sequence)^(1<<63)), uint32(position))
}

// Element returns the cell of a set's element (value is ignored) or of a map's entry, and dst
// extended by the bytes that the cell points to. It may point to key and value too.
func Element(dst []byte, c *schema.Column, key, value []byte, stamp Stamp) (row.Cell, []byte) {
	start := len(dst)
	dst = AppendPath(dst, c.Type, key)
	end := len(dst)
	switch spell := c.Type.PathType().KeyLosesSpelling(); {
	case c.Type.Kind == types.KindSet && spell:
		value = key
	case c.Type.Kind == types.KindSet:
		value = []byte{}
	case spell:
		dst = append(types.AppendElement(dst, key), value...)
		value = dst[end:]
	}
	return stamp.Cell(c.ID, dst[start:end], value), dst
}

// AppendCells appends the cells that hold a column's value: one for a simple column, one for each
// element or non-null field of a multi-cell one, and none for null. It makes no tombstones. It also
// returns dst extended by the bytes that the cells point to; they may point to value too.
// The sequence is that of AppendListPath, and matters only for a list.
func AppendCells(cells []row.Cell, dst []byte, c *schema.Column, value []byte, stamp Stamp, sequence int64) ([]row.Cell, []byte) {
	if value == nil {
		return cells, dst
	}
	if !c.Type.IsMultiCell() {
		return append(cells, stamp.Cell(c.ID, nil, value)), dst
	}
	it := c.Type.Elements(value)
	for position := 0; it.Next(); position++ {
		var cell row.Cell
		switch element, start := it.Value(), len(dst); c.Type.Kind {
		case types.KindList:
			dst = AppendListPath(dst, sequence, position)
			cell = stamp.Cell(c.ID, dst[start:], element)
		case types.KindSet:
			cell, dst = Element(dst, c, element, nil, stamp)
		case types.KindMap:
			it.Next()
			cell, dst = Element(dst, c, element, it.Value(), stamp)
		default:
			if element == nil {
				continue
			}
			dst = AppendFieldPath(dst, position)
			cell = stamp.Cell(c.ID, dst[start:], element)
		}
		cells = append(cells, cell)
	}
	return cells, dst
}

// ElementKey returns the set's element or the map's key that a live cell holds.
func ElementKey(buf []byte, collection *types.Type, cell *row.Cell) []byte {
	switch typ := collection.PathType(); {
	case !typ.KeyLosesSpelling():
		return decodeKey(buf, typ, cell.Path, false)
	case collection.Kind == types.KindSet:
		return cell.Value
	}
	key, _ := cutElement(cell.Value)
	return key
}

// ElementValue returns the list's element, the map's value or the user type's field that a live
// cell holds. It aliases the cell.
func ElementValue(typ *types.Type, cell *row.Cell) []byte {
	if typ.Kind == types.KindMap && typ.Key.KeyLosesSpelling() {
		_, value := cutElement(cell.Value)
		return value
	}
	return cell.Value
}

// Search returns the index of the first of a column's cells whose path is not below the given one,
// and whether it is equal.
func Search(cells []row.Cell, path []byte) (int, bool) {
	return slices.BinarySearchFunc(cells, path, func(c row.Cell, path []byte) int { return bytes.Compare(c.Path, path) })
}

// Find returns the one of a column's cells that has the path, or nil.
func Find(cells []row.Cell, path []byte) *row.Cell {
	if i, found := Search(cells, path); found {
		return &cells[i]
	}
	return nil
}

// Assemble returns the value that the live cells of a column hold, which is null if there are none.
func Assemble(buf []byte, typ *types.Type, cells []row.Cell) []byte {
	switch {
	case len(cells) == 0:
		return nil
	case !typ.IsMultiCell():
		return cells[0].Value
	case typ.Kind == types.KindUser:
		return appendFields(buf, typ, cells)
	}
	buf = types.AppendCount(buf, len(cells))
	for i := range cells {
		if typ.Kind != types.KindList {
			buf = appendElementKey(buf, typ, &cells[i])
		}
		if typ.Kind != types.KindSet {
			buf = types.AppendElement(buf, ElementValue(typ, &cells[i]))
		}
	}
	return buf
}

func appendFields(dst []byte, typ *types.Type, cells []row.Cell) []byte {
	for field := range typ.Fields {
		var value []byte
		if len(cells) > 0 && Field(&cells[0]) == field {
			value, cells = cells[0].Value, cells[1:]
		}
		dst = types.AppendElement(dst, value)
	}
	return dst
}

// appendElementKey is types.AppendElement of ElementKey, decoded in place.
func appendElementKey(dst []byte, collection *types.Type, cell *row.Cell) []byte {
	typ := collection.PathType()
	if typ.KeyLosesSpelling() {
		return types.AppendElement(dst, ElementKey(nil, collection, cell))
	}
	start := len(dst) + 4
	dst = decodeKey(append(dst, 0, 0, 0, 0), typ, cell.Path, false)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
