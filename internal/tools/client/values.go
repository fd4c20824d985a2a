package client

import (
	"context"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Value is a serialized value that the driver passes through as it is. Nil is null.
type Value []byte

// MarshalCQL implements gocql.Marshaler.
func (v Value) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return v, nil }

// UnmarshalCQL implements gocql.Unmarshaler. The driver gives each reply a buffer of its own, so
// the bytes are not copied.
func (v *Value) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	*v = data
	return nil
}

// Placeholder returns the bind markers for a value of type t: one, but for a tuple, which the driver
// can only bind field by field.
func Placeholder(t *types.Type) string {
	if t.Kind != types.KindTuple {
		return "?"
	}
	fields := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = Placeholder(field)
	}
	return "(" + strings.Join(fields, ", ") + ")"
}

// Bind appends the values for Placeholder(t).
func Bind(values []any, t *types.Type, v []byte) []any {
	if t.Kind != types.KindTuple {
		return append(values, Value(v))
	}
	for i, field := range t.Fields {
		values = Bind(values, field, t.ElementAt(v, i))
	}
	return values
}

// BindKey appends the values for the first len(key) columns of a table's primary key.
func BindKey(values []any, t *schema.Table, key [][]byte) []any {
	for i, v := range key {
		values = Bind(values, t.Columns[i].Type, v)
	}
	return values
}

// Names returns the quoted names of columns.
func Names(columns []*schema.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = schema.Quote(c.Name)
	}
	return names
}

// Equalities returns "name = ?" for each column.
func Equalities(columns []*schema.Column) []string {
	terms := Names(columns)
	for i, c := range columns {
		terms[i] += " = " + Placeholder(c.Type)
	}
	return terms
}

// Rows reads a result as serialized values, one for each column.
type Rows struct {
	iter   *gocql.Iter
	fields []Value // a value for each column, but one for each field of a tuple
	dest   []any   // pointers to fields
	widths []int   // of each column that is a tuple, else 0
	values [][]byte
}

// NewRows returns a reader of iter, which the caller closes.
func NewRows(iter *gocql.Iter) *Rows {
	r := &Rows{iter: iter}
	n := 0
	for _, column := range iter.Columns() {
		tuple, _ := column.TypeInfo.(gocql.TupleTypeInfo)
		r.widths = append(r.widths, len(tuple.Elems))
		n += max(1, len(tuple.Elems))
	}
	r.fields, r.dest, r.values = make([]Value, n), make([]any, n), make([][]byte, len(r.widths))
	for i := range r.fields {
		r.dest[i] = &r.fields[i]
	}
	return r
}

// Next returns the next row, or nil at the end. The slice is reused; the values are not. The driver
// shows a null tuple as a tuple of nulls.
func (r *Rows) Next() [][]byte {
	if !r.iter.Scan(r.dest...) {
		return nil
	}
	fields := r.fields
	for i, width := range r.widths {
		if width == 0 {
			r.values[i], fields = fields[0], fields[1:]
			continue
		}
		r.values[i] = nil
		for _, field := range fields[:width] {
			r.values[i] = types.AppendElement(r.values[i], field)
		}
		fields = fields[width:]
	}
	return r.values
}

// ReadAll returns the whole result of a query, with retries.
func ReadAll(ctx context.Context, query *gocql.Query) (all [][][]byte, err error) {
	err = Retry(ctx, func(int) error {
		all = nil
		iter := query.IterContext(ctx)
		rows := NewRows(iter)
		for values := rows.Next(); values != nil; values = rows.Next() {
			all = append(all, append([][]byte(nil), values...))
		}
		return iter.Close()
	})
	return all, err
}
