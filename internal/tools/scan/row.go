// Package scan reads a table of Ebb or Cassandra in parallel, by token range, and yields its rows as
// raw cells with their timestamps and expiries. It owns paging, retries, the rate limit, sampling,
// resuming, and what can be learned of row markers.
package scan

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Never is the expiry of what is permanent. It is later than any other.
const Never int64 = math.MaxInt64

// Cell is a live value: of a column, of an element of a collection, or of a field of a user type.
type Cell struct {
	Column *schema.Column
	// Path is the element of a set or the key of a map.
	Path []byte
	// Index is the place of a list's element or of a user type's field.
	Index int
	// Value is nil in a set.
	Value []byte
	// Timestamp is 0 for a counter.
	Timestamp int64
	// Expiry is in seconds since 1970, or Never.
	Expiry int64
}

// InList reports whether the cell is an element of a list, whose place the server chooses at each write.
func (c *Cell) InList() bool {
	return c.Column.Type.Kind == types.KindList && c.Column.Type.IsMultiCell()
}

// Evidence says how a row marker is known.
type Evidence uint8

const (
	// Absent is for a row that has no live marker: a static row, a row of counters, or one that Ebb
	// says was made by UPDATE.
	Absent Evidence = iota
	// Read is for a marker whose timestamp and expiry the server gave.
	Read
	// Outlives is for a marker that reads at future times showed to outlive every cell of its row.
	// Its expiry is exact.
	Outlives
	// Covered is for a marker that, if there is one, does not outlive the row's cells. It is given
	// the expiry of the last of them.
	Covered
	// Inferred is for a marker that was not looked for. It is given the expiry of the row's last cell,
	// and in a row with none, the table's default TTL from now, or Never.
	Inferred
)

// Marker is what INSERT writes so that a row exists.
type Marker struct {
	Evidence Evidence
	// Timestamp, unless Read, is that of the row's newest cell, and 0 if there is none.
	Timestamp int64
	Expiry    int64
}

// Row is a row, or the static columns of a partition, which come once and before its rows.
type Row struct {
	Token int64
	// Key holds the values of the primary key; of the partition key alone if Static.
	Key    [][]byte
	Static bool
	Marker Marker
	// Cells are in the order of the table's columns. A null has none.
	Cells []Cell
}

// Expiry returns when the last of the row expires.
func (r *Row) Expiry() int64 {
	last := r.Marker.Expiry
	for i := range r.Cells {
		last = max(last, r.Cells[i].Expiry)
	}
	return last
}

// Newest returns the highest timestamp in the row, or 0 if none is known.
func (r *Row) Newest() int64 {
	newest := r.Marker.Timestamp
	for i := range r.Cells {
		if ts := r.Cells[i].Timestamp; ts > newest || i == 0 && r.Marker.Evidence != Read {
			newest = ts
		}
	}
	return newest
}

// Columns yields the row's cells, column by column.
func (r *Row) Columns() iter.Seq[[]Cell] {
	return func(yield func([]Cell) bool) {
		for cells := r.Cells; len(cells) > 0; {
			n := 1
			for n < len(cells) && cells[n].Column == cells[0].Column {
				n++
			}
			if !yield(cells[:n]) {
				return
			}
			cells = cells[n:]
		}
	}
}

// Value returns the value of a column that has one cell, or nil. It may be part of the key.
func (r *Row) Value(t *schema.Table, name string) []byte {
	if i := slices.IndexFunc(t.Columns[:len(r.Key)], func(c *schema.Column) bool { return c.Name == name }); i >= 0 {
		return r.Key[i]
	}
	if i := slices.IndexFunc(r.Cells, func(c Cell) bool { return c.Column.Name == name }); i >= 0 {
		return r.Cells[i].Value
	}
	return nil
}

// Where returns the row's key as the conditions of a WHERE clause.
func (r *Row) Where(t *schema.Table) string {
	terms := make([]string, len(r.Key))
	for i, v := range r.Key {
		terms[i] = schema.Quote(t.Columns[i].Name) + " = " + t.Columns[i].Type.Literal(v)
	}
	return strings.Join(terms, " AND ")
}

const (
	// firstWriteTime is 2008-01-01, the year of Cassandra's first release, in microseconds.
	firstWriteTime = 1_199_145_600_000_000
	// clockSkew is how many seconds a writer's clock may run ahead of the server's.
	clockSkew = 60
)

// WriteTime returns the second at which a cell was written, and false if its timestamp cannot be
// microseconds since 1970: if it is before 2008, or in the future.
func WriteTime(timestamp, now int64) (second int64, ok bool) {
	second = timestamp / 1e6
	return second, timestamp >= firstWriteTime && second <= now+clockSkew
}

// Page is a run of rows in the server's order. Its slices are reused for the next page; the bytes of
// keys and values are not.
type Page struct {
	Rows []Row
	// Now is the server's time at which the rows were live, in seconds since 1970.
	Now int64

	keys  [][]byte
	cells []Cell
	bytes int
}
