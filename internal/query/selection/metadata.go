package selection

import (
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

// metadataType returns the type of TTL, WRITETIME or MAXWRITETIME of a value of the given type.
func metadataType(kind cql.MetadataKind, of *types.Type) *types.Type {
	number := types.Bigint
	if kind == cql.TTL {
		number = types.Int
	}
	if of.IsMultiCell() && kind != cql.MaxWriteTime {
		return types.List(number).Freeze()
	}
	return number
}

func (c *compiler) metadata(e *expression, kind cql.MetadataKind) (compiled, error) {
	if column := e.root().column; column.IsPrimaryKey() {
		return compiled{}, cqlerr.Invalidf("Cannot use selection function %s on PRIMARY KEY part %s", kind, column)
	}
	of, err := c.compile(e.operands[0], nil)
	if err != nil {
		return compiled{}, err
	}
	// The grammar allows only a column and parts of it, and these all compile to stored selectors.
	return compiled{&metadata{kind, of.selector.(stored), of.typ}, metadataType(kind, of.typ)}, nil
}

// metadata selects the TTL or the timestamp of cells.
type metadata struct {
	kind cql.MetadataKind
	of   stored
	typ  *types.Type // of what the cells hold
}

func (m *metadata) value(ev *Evaluator) ([]byte, error) {
	cells := m.of.cells(ev)
	if len(cells) == 0 {
		return nil, nil
	}
	arena := &ev.call.Arena
	switch {
	case m.kind == cql.MaxWriteTime:
		latest := row.NoTimestamp
		for i := range cells {
			latest = max(latest, cells[i].Timestamp)
		}
		return arena.Keep(types.AppendBigint(arena.Buffer(), int64(latest))), nil
	case m.typ.IsMultiCell():
		return arena.Keep(m.appendList(arena.Buffer(), cells, ev.call.Now)), nil
	}
	return arena.Keep(m.number(arena.Buffer(), &cells[0], ev.call.Now)), nil
}

// number returns the TTL or the timestamp of one cell, built in buf.
func (m *metadata) number(buf []byte, cell *row.Cell, now row.Time) []byte {
	switch {
	case m.kind != cql.TTL:
		return types.AppendBigint(buf, int64(cell.Timestamp))
	case cell.Permanent():
		return nil
	}
	return types.AppendInt(buf, int32(cell.Expiry-now))
}

// appendList appends a number, or null, for each element of a collection or each declared field of
// a user type.
func (m *metadata) appendList(dst []byte, cells []row.Cell, now row.Time) []byte {
	isUser, length := m.typ.Kind == types.KindUser, len(cells)
	if isUser {
		length = len(m.typ.Fields)
	}
	dst = types.AppendCount(dst, length)
	var room [8]byte
	for i := range length {
		var number []byte
		if len(cells) > 0 && (!isUser || layout.Field(&cells[0]) == i) {
			number, cells = m.number(room[:0], &cells[0], now), cells[1:]
		}
		dst = types.AppendElement(dst, number)
	}
	return dst
}
