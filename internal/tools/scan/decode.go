package scan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// decode adds to p what one row of a result holds: a row, its partition's static row unless that
// partition is the previous one, or both.
func (t *Table) decode(p *Page, values, previous [][]byte) error {
	for _, v := range values {
		p.bytes += len(v) + 16
	}
	partition, primary := len(t.Schema.PartitionKey), len(t.Schema.PrimaryKey())
	p.keys = append(p.keys, values[1:1+primary]...)
	row := Row{Token: types.Int64(values[0]), Key: slices.Clip(p.keys[len(p.keys)-primary:])}
	if t.tupleKey && types.Token(types.AppendPartitionKey(nil, row.Key[:partition]...)) != row.Token {
		return fmt.Errorf("the partition key of %s has a tuple with fields left out, which the driver cannot send back", row.Where(t.Schema))
	}

	static, values := t.cells(p, t.static, values[1+primary:])
	if len(static) > 0 && !slices.EqualFunc(row.Key[:partition], previous, bytes.Equal) {
		p.Rows = append(p.Rows, Row{Token: row.Token, Key: row.Key[:partition], Static: true, Cells: static})
	}
	row.Cells, values = t.cells(p, t.regular, values)
	if len(t.Schema.Static) > 0 && len(row.Cells) == 0 && isNull(t.Schema.Clustering[0].Type, row.Key[partition]) {
		return nil
	}
	switch {
	case t.Schema.IsCounter():
	case !t.ShowsMarkers:
		row.Marker = t.infer(&row, p.Now)
	case values[0] != nil:
		row.Marker = Marker{Evidence: Read, Timestamp: types.Int64(values[0]), Expiry: expiry(values[1], p.Now)}
	}
	p.Rows = append(p.Rows, row)
	return nil
}

// isNull allows for the driver, which shows a null tuple as a tuple of nulls.
func isNull(t *types.Type, v []byte) bool {
	if t.Kind == types.KindTuple {
		return !slices.ContainsFunc(t.Unpack(nil, v), func(field []byte) bool { return field != nil })
	}
	return v == nil
}

// infer guesses a marker so that the row lasts as long as anything that it is known to hold.
func (t *Table) infer(row *Row, now int64) Marker {
	marker := Marker{Evidence: Inferred, Timestamp: row.Newest(), Expiry: row.Expiry()}
	switch ttl := int64(t.Schema.Options.DefaultTimeToLive); {
	case len(row.Cells) > 0:
	case ttl > 0:
		marker.Expiry = now + ttl
	default:
		marker.Expiry = Never
	}
	return marker
}

// cells decodes the leading values, which belong to columns, and returns the rest.
func (t *Table) cells(p *Page, columns []*schema.Column, values [][]byte) (cells []Cell, rest [][]byte) {
	start := len(p.cells)
	for _, c := range columns {
		if c.Type == types.Counter {
			if values[0] != nil {
				p.cells = append(p.cells, Cell{Column: c, Value: values[0], Expiry: Never})
			}
			values = values[1:]
			continue
		}
		switch value, timestamp, ttl := values[0], values[1], values[2]; {
		case timestamp == nil:
		case c.Type.IsMultiCell():
			p.appendElements(c, value, timestamp, ttl)
		default:
			p.cells = append(p.cells, Cell{Column: c, Value: value, Timestamp: types.Int64(timestamp), Expiry: expiry(ttl, p.Now)})
		}
		values = values[3:]
	}
	return slices.Clip(p.cells[start:]), values
}

// appendElements pairs the parts of a value with its lists of timestamps and TTLs.
func (p *Page) appendElements(c *schema.Column, value, timestampList, ttlList []byte) {
	numbers := types.Type{Kind: types.KindList, Elem: types.Blob}
	parts, timestamps, ttls := c.Type.Elements(value), numbers.Elements(timestampList), numbers.Elements(ttlList)
	for i := 0; parts.Next() && timestamps.Next(); i++ {
		cell := Cell{Column: c, Timestamp: types.Int64(timestamps.Value()), Expiry: Never}
		if ttls.Next() {
			cell.Expiry = expiry(ttls.Value(), p.Now)
		}
		switch c.Type.Kind {
		case types.KindSet:
			cell.Path = parts.Value()
		case types.KindMap:
			cell.Path = parts.Value()
			parts.Next()
			cell.Value = parts.Value()
		default:
			cell.Index, cell.Value = i, parts.Value()
		}
		if timestamps.Value() != nil {
			p.cells = append(p.cells, cell)
		}
	}
}

func expiry(ttl []byte, now int64) int64 {
	if ttl == nil {
		return Never
	}
	return now + types.Int64(ttl)
}
