package selection

import (
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

// markerCall reports whether a call is of row_ttl() or row_writetime(), which Cassandra lacks, and
// if so resolves it.
func (p *Planner) markerCall(e *expression, call *cql.SelectCall) (bool, error) {
	name := call.Function
	if p.LikeCassandra || name.Keyspace != "" && name.Keyspace != "system" {
		return false, nil
	}
	switch name.Name {
	case "row_ttl":
		e.marker = &rowMarker{metadata{kind: cql.TTL}, types.Int}
	case "row_writetime":
		e.marker = &rowMarker{metadata{kind: cql.WriteTime}, types.Bigint}
	default:
		return false, nil
	}
	e.syntax = &cql.SelectCall{Function: cql.Name{Name: name.Name}}
	if len(call.Args) > 0 {
		return true, cqlerr.Invalidf("%s takes no arguments: it selects from the row marker", e)
	}
	return true, nil
}

// MarkerCall returns the first call of row_ttl() or row_writetime() in the clause, or "".
func (c *Clause) MarkerCall() string {
	for _, root := range c.expressions {
		for e := range root.all {
			if e.marker != nil {
				return e.String()
			}
		}
	}
	return ""
}

// rowMarker selects the TTL or the timestamp of the row marker, or null if the row has no live one.
type rowMarker struct {
	metadata metadata
	typ      *types.Type
}

func (m *rowMarker) value(ev *Evaluator) ([]byte, error) {
	if ev.row == nil {
		return nil, nil
	}
	marker := row.Column(ev.row.Cells, row.MarkerColumn)
	if len(marker) == 0 {
		return nil, nil
	}
	arena := &ev.call.Arena
	return arena.Keep(m.metadata.number(arena.Buffer(), &marker[0], ev.call.Now)), nil
}
