package write

import (
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// jsonRow is the document of INSERT JSON. The statement is planned as an INSERT of every column,
// and runs with the document's values, in the order of the table's columns, as its bound values.
type jsonRow struct {
	table    *schema.Table
	document term.Term
	omitted  backend.Value   // of a column that the document lacks
	decoded  []backend.Value // nil unless the document is a constant
}

// jsonColumn is the value of the column at a position.
type jsonColumn int

func (i jsonColumn) Bind(c *plan.Call) (backend.Value, error) { return c.Values[i], nil }

func (p planner) prepareJSON(s *cql.Insert) (names []string, values []cql.Term, err error) {
	t := p.table.Schema
	p.json = &jsonRow{table: t, omitted: backend.Value{Unset: s.DefaultUnset}}
	if p.json.document, err = p.scope.Prepare(s.JSON, term.NewReceiver(t.Keyspace, t.Name, "[json]", types.Text)); err != nil {
		return nil, nil, err
	}
	if constant, ok := p.json.document.(term.Constant); ok {
		if p.json.decoded, err = p.json.decode(constant.Bytes); err != nil {
			return nil, nil, err
		}
	}
	for i, c := range t.Columns {
		names, values = append(names, c.Name), append(values, term.Spelled(jsonColumn(i)))
	}
	return names, values, nil
}

func (j *jsonRow) bind(c *plan.Call) ([]backend.Value, error) {
	if j.decoded != nil {
		return j.decoded, nil
	}
	document, err := j.document.Bind(c)
	if err != nil {
		return nil, err
	}
	return j.decode(document.Bytes)
}

func (j *jsonRow) decode(document []byte) ([]backend.Value, error) {
	object, err := parseObject(document)
	if err != nil {
		return nil, err
	}
	members := make(map[string]types.JSON, len(object.Keys))
	for i, key := range object.Keys {
		members[key] = object.Items[i]
	}
	values := make([]backend.Value, len(j.table.Columns))
	for i, c := range j.table.Columns {
		member, ok := members[c.Name]
		if !ok {
			values[i] = j.omitted
			continue
		}
		switch values[i].Bytes, err = c.Type.FromJSON(member); {
		case types.IsDurationError(err): // Cassandra passes these on as they are
			return nil, err
		case err != nil:
			return nil, cqlerr.Invalidf("Error decoding JSON value for %s: %s", c.Name, err)
		}
	}
	for _, key := range object.Keys {
		if j.table.Column(key) == nil {
			return nil, cqlerr.Invalidf("JSON values map contains unrecognized column: %s", key)
		}
	}
	return values, nil
}

func parseObject(document []byte) (types.JSON, error) {
	const undecodable = "Could not decode JSON string as a map: %s. (String was: %s)"
	parsed, err := types.ParseJSON(string(document))
	switch {
	case document == nil || err == nil && parsed.Kind == types.JSONNull:
		return parsed, cqlerr.Invalidf("Got null for INSERT JSON values")
	case err != nil:
		return parsed, cqlerr.Invalidf(undecodable, err, document)
	case parsed.Kind != types.JSONObject:
		return parsed, cqlerr.Invalidf(undecodable, "it is not an object", document)
	}
	return parsed.WithIdentifierKeys(), nil
}
