package layout

import (
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// NeedsSpelling reports whether a write of values to a row of the table must include a Spelling.
func NeedsSpelling(t *schema.Table) bool {
	return slices.ContainsFunc(t.Clustering, func(c *schema.Column) bool { return c.Type.KeyLosesSpelling() })
}

// Spelling returns the cell that keeps a row's clustering values as they were written, and dst
// extended by the bytes that the cell points to. The TTL is the cell's path, so that a short-lived
// write does not replace the spelling that a longer-lived one still needs.
func Spelling(dst []byte, t *schema.Table, clustering [][]byte, stamp Stamp) (row.Cell, []byte) {
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(stamp.TTL))
	middle := len(dst)
	for i, c := range t.Clustering {
		if c.Type.KeyLosesSpelling() {
			dst = types.AppendElement(dst, clustering[i])
		} else {
			dst = types.AppendElement(dst, nil)
		}
	}
	return stamp.Cell(row.SpellingColumn, dst[start:middle], dst[middle:]), dst
}

// spelled returns a clustering value as the latest live write spelled it, or nil.
func spelled(cells []row.Cell, position int) []byte {
	var latest *row.Cell
	spellings := row.Column(cells, row.SpellingColumn)
	for i := range spellings {
		if latest == nil || spellings[i].Beats(latest) {
			latest = &spellings[i]
		}
	}
	if latest == nil {
		return nil
	}
	value, rest := cutElement(latest.Value)
	for range position {
		value, rest = cutElement(rest)
	}
	return value
}

// cutElement undoes types.AppendElement.
func cutElement(b []byte) (element, rest []byte) {
	length := int(int32(binary.BigEndian.Uint32(b)))
	if b = b[4:]; length < 0 {
		return nil, b
	}
	return b[:length:length], b[length:]
}
