// Package mutate writes what package scan reads: cells and row markers, each with a given timestamp
// and an exact expiry, in batches, within the retention rules of the table.
package mutate

import (
	"cmp"
	"context"
	"slices"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/types"
)

// Writer gathers the writes for a page of rows, and then sends them. It is for one goroutine.
//
// Columns are found by name, so cells may come from another table of the same shape. Every request says
// by now_in_seconds what time its TTLs count from, which keeps expiries exact however long it waits.
type Writer struct {
	table *scan.Table
	rules policy.Rules
	cql   *statements

	now     int64
	pending []statement
	values  []any

	// row is the one being written, and key its bound values.
	row  *scan.Row
	key  []any
	size int
	// rowTime, if not 0, is the time of every write to the row.
	rowTime int64
	plain   []scan.Cell
}

// statement is a write that waits to be sent.
type statement struct {
	text   string
	values []any
	row    *scan.Row
	size   int
	// at is the time from which its TTL counts.
	at int64
	// round keeps the appends to a list in order: statements are sent by round, and then by time.
	round int
	// once is set if running it twice would differ from running it once.
	once bool
}

// NewWriter returns a writer to a table.
func NewWriter(table *scan.Table) *Writer {
	w := &Writer{table: table, rules: policy.For(table.Schema)}
	w.cql = newStatements(table.Schema, &w.rules)
	return w
}

// Begin forgets what was not sent, and starts on rows that were read at now.
func (w *Writer) Begin(ctx context.Context, now int64) error {
	w.now, w.pending, w.values = now, w.pending[:0], w.values[:0]
	if w.table.Client.Server.TakesNow() {
		return nil
	}
	present, err := w.table.Client.Now(ctx)
	w.now = present.Unix()
	return err
}

// Row names the row that the next writes are to. In a whole-row table they give it the deadline.
func (w *Writer) Row(r *scan.Row, deadline int64) {
	w.row, w.key, w.size, w.rowTime = r, client.BindKey(w.key[:0], w.table.Schema, r.Key), 0, 0
	for _, v := range r.Key {
		w.size += len(v)
	}
	if r.Static || !w.rules.WholeRow() {
		return
	}
	options := &w.table.Schema.Options
	switch column := w.rules.Column(); {
	case column != nil && len(r.Value(w.table.Schema, column.Name)) == 0 && deadline != scan.Never:
		w.rowTime = deadline - int64(options.DefaultTimeToLive)
	case column != nil && options.Retention.MinTTL == 0:
		w.rowTime = w.now
	default:
		w.rowTime = w.timeFor(deadline)
	}
}

// RuleDeadline returns when the table's 'column' rule ends a row, and false if that column is null.
func (w *Writer) RuleDeadline(r *scan.Row) (deadline int64, ok bool, err error) {
	value := r.Value(w.table.Schema, w.rules.Column().Name)
	if len(value) == 0 {
		return 0, false, nil
	}
	at, err := w.rules.Deadline(value, row.Time(w.now))
	return int64(at), true, err
}

// timeFor returns the time at which to write something that has the given expiry. That is now, unless
// too little of its life is left. Then it is dated back, to when the rules would have let it in.
func (w *Writer) timeFor(expiry int64) int64 {
	rules := &w.table.Schema.Options.Retention
	least := max(int64(rules.MinTTL), 1)
	switch left := expiry - w.now; {
	case w.rowTime != 0:
		return w.rowTime
	case left >= least:
		return w.now
	case left > 0 && (rules.MaxTTL == 0 || left+least <= int64(rules.MaxTTL)):
		return w.now - least // which other rows will share, and so a batch
	}
	return expiry - least
}

// Put writes a marker, unless it is Absent, and cells, which must not be a list's or a counter's.
func (w *Writer) Put(marker scan.Marker, cells []scan.Cell) {
	w.plain = w.plain[:0]
	for len(cells) > 0 {
		n := 1
		if w.cql.columns[cells[0].Column.Name].slot >= 0 {
			w.plain = append(w.plain, cells[0])
		} else {
			n = w.putRun(cells, w.timeFor(cells[0].Expiry))
		}
		cells = cells[n:]
	}
	if marker.Evidence != scan.Absent {
		start, at := len(w.values), w.timeFor(marker.Expiry)
		w.values = append(w.values, w.key...)
		size := w.bindPlain(marker.Timestamp, marker.Expiry)
		w.bindUsing(w.cql.insert, marker.Timestamp, marker.Expiry, at)
		w.add(statement{text: w.cql.insert.text, size: size, at: at}, start)
	}
	for len(w.plain) > 0 {
		first, start := w.plain[0], len(w.values)
		at := w.timeFor(first.Expiry)
		w.bindUsing(w.cql.update, first.Timestamp, first.Expiry, at)
		size := w.bindPlain(first.Timestamp, first.Expiry)
		w.addKeyed(statement{text: w.cql.update.text, size: size, at: at}, start)
	}
}

// bindPlain binds, and takes out of w.plain, the cells that have the given timestamp and expiry.
func (w *Writer) bindPlain(timestamp, expiry int64) (size int) {
	start := len(w.values)
	for range w.cql.plain {
		w.values = append(w.values, gocql.UnsetValue)
	}
	w.plain = slices.DeleteFunc(w.plain, func(c scan.Cell) bool {
		if c.Timestamp != timestamp || c.Expiry != expiry {
			return false
		}
		w.values[start+w.cql.columns[c.Column.Name].slot] = client.Value(c.Value)
		size += cellOverhead + len(c.Value)
		return true
	})
	return size
}

func (w *Writer) bindUsing(t template, timestamp, expiry, at int64) {
	w.values = append(w.values, timestamp)
	switch {
	case !t.bindsTTL:
	case expiry == scan.Never:
		w.values = append(w.values, int32(0))
	default:
		w.values = append(w.values, int32(expiry-at))
	}
}

// putRun writes the first cell, with the elements after it that share its column, timestamp and expiry.
// It returns how many that is.
func (w *Writer) putRun(cells []scan.Cell, at int64) (n int) {
	first, start := &cells[0], len(w.values)
	write, t, value := w.cql.columns[first.Column.Name].write, first.Column.Type, first.Value
	switch n = 1; {
	case !t.IsMultiCell():
	case t.Kind == types.KindUser:
		write, t = write[first.Index:], t.Fields[first.Index]
	default:
		value, n = packRun(cells)
	}
	w.bindUsing(write[0], first.Timestamp, first.Expiry, at)
	w.values = client.Bind(w.values, t, value)
	w.addKeyed(statement{text: write[0].text, size: n*cellOverhead + len(value), at: at, once: first.InList()}, start)
	return n
}

func packRun(cells []scan.Cell) (collection []byte, n int) {
	first := &cells[0]
	collection = types.AppendCount(nil, 0)
	for ; n < len(cells) && len(collection) < maxRunBytes; n++ {
		c := &cells[n]
		if c.Column != first.Column || c.Timestamp != first.Timestamp || c.Expiry != first.Expiry {
			break
		}
		if c.Column.Type.Kind != types.KindList {
			collection = types.AppendElement(collection, c.Path)
		}
		if c.Column.Type.Kind != types.KindSet {
			collection = types.AppendElement(collection, c.Value)
		}
	}
	types.PutCount(collection, n)
	return collection, n
}

// Append adds elements to the end of a list.
func (w *Writer) Append(elements []scan.Cell) {
	for round, previous := 0, int64(0); len(elements) > 0; {
		at := w.timeFor(elements[0].Expiry)
		if at < previous {
			round++
		}
		elements, previous = elements[w.putRun(elements, at):], at
		w.pending[len(w.pending)-1].round = round
	}
}

// SetElement overwrites the element of a list at c.Index. Places count from the start of the list, so
// go through one from its end, and only if nobody else writes to it.
func (w *Writer) SetElement(c *scan.Cell) {
	set, start := w.cql.columns[c.Column.Name].setElement, len(w.values)
	w.bindUsing(set, c.Timestamp, c.Expiry, w.now)
	w.values = client.Bind(append(w.values, int32(c.Index)), c.Column.Type.Elem, c.Value)
	w.addKeyed(statement{text: set.text, size: cellOverhead + len(c.Value), at: w.now, once: true}, start)
}

// Increment adds to a counter.
func (w *Writer) Increment(column *schema.Column, by int64) {
	start := len(w.values)
	w.values = append(w.values, by)
	w.addKeyed(statement{text: w.cql.columns[column.Name].write[0].text, size: cellOverhead, at: w.now, once: true}, start)
}

// Delete removes a cell as of c.Timestamp. For a list's, see SetElement.
func (w *Writer) Delete(c *scan.Cell) {
	cql, t, start := w.cql.columns[c.Column.Name], c.Column.Type, len(w.values)
	switch {
	case !t.IsMultiCell():
		w.delete(cql.deleteColumn, c.Timestamp, start, false)
	case t.Kind == types.KindUser:
		w.delete(cql.deleteCell[c.Index], c.Timestamp, start, false)
	case t.Kind == types.KindList:
		w.values = append(w.values, int32(c.Index))
		w.delete(cql.deleteCell[0], c.Timestamp, start, true)
	default:
		w.values = client.Bind(w.values, t.PathType(), c.Path)
		w.delete(cql.deleteCell[0], c.Timestamp, start, false)
	}
}

// DeleteColumn removes all of a column up to a timestamp.
func (w *Writer) DeleteColumn(column *schema.Column, timestamp int64) {
	w.delete(w.cql.columns[column.Name].deleteColumn, timestamp, len(w.values), false)
}

// DeleteRow removes all of the row up to a timestamp. The row must not be static.
func (w *Writer) DeleteRow(timestamp int64) {
	w.delete(w.cql.deleteRow, timestamp, len(w.values), false)
}

func (w *Writer) delete(text string, timestamp int64, start int, once bool) {
	w.values = append(w.values, timestamp)
	w.addKeyed(statement{text: text, size: cellOverhead, at: cmp.Or(w.rowTime, w.now), once: once}, start)
}

// addKeyed adds a statement that ends in a WHERE clause.
func (w *Writer) addKeyed(s statement, start int) {
	w.values = append(w.values, w.key...)
	w.add(s, start)
}

// add adds a statement whose values are w.values[start:].
func (w *Writer) add(s statement, start int) {
	s.values, s.row = slices.Clip(w.values[start:]), w.row
	s.size += cellOverhead + w.size
	w.pending = append(w.pending, s)
}
