package index

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/quota"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

// Cursor scans a base table as its storage.Reader would, but passes over rows that indexes rule out.
// Before any row it yields the static row of that partition, if the span covers it.
//
// It intersects the entries of all the terms that a query names. The entries of a range of terms are
// not in the order of their rows, so they must all be read before the first is of use, and a query
// with a LIMIT or a small partition may be over sooner than that. So the cursor starts without them,
// gathers some for each row that it yields, and uses them once it has them all. A query thus costs
// at most a few times what the better plan would.
type Cursor struct {
	base      *storage.Reader
	hasStatic bool
	readers   []*storage.Reader
	memory    *quota.Quota
	ranges    []*rangePostings // in use or not

	postings  []postings
	gathering []*rangePostings
	// byRow says that some postings name rows, and not just partitions.
	byRow bool

	span    row.Span
	reverse bool
	// from is the least key that is still to be considered, unless scanning.
	from row.Key
	// scanning says that base is going through a stretch of rows, after which comes from.
	scanning bool
	done     bool
	// static is the key of the last static row that was considered.
	static row.Key
}

// The number of entries of a range that a cursor gathers before its first row, and for each row.
const (
	gatherFirst = 256
	gatherEach  = 4
)

// Search returns a cursor over base, a reader of store at now, for a query with a filter. It returns
// nil if no index can narrow the query.
func (m *Manager) Search(base *storage.Reader, store *storage.Table, filter *restrict.Filter, now row.Time) *Cursor {
	expressions := filter.Expressions()
	if !slices.ContainsFunc(expressions, func(e restrict.Expression) bool { return e.Index != nil }) {
		return nil
	}
	t := (*m.tables.Load())[store]
	if t == nil {
		return nil
	}
	c := &Cursor{base: base, memory: m.ranges, hasStatic: len(t.indexes[0].table.Static) > 0}
	for _, x := range t.indexes {
		c.use(x, expressions, now)
	}
	if len(c.readers) == 0 {
		return nil
	}
	c.gather(gatherFirst)
	return c
}

// maxTerms bounds the readers of one query. The filter alone checks any further terms.
const maxTerms = 8

// use adds the postings of the expressions that an index serves.
func (c *Cursor) use(x *index, expressions []restrict.Expression, now row.Time) {
	var e encoder
	terms, ranged := row.Span{Start: appendOrderedTerm(nil, [orderedTermSize]byte{})}, false
	for _, expression := range expressions {
		if expression.Index == nil || expression.Index.StorageID != x.StorageID || len(c.readers) >= maxTerms {
			continue
		}
		term, exact := e.term(x, expression.Key, expression.Value)
		if expression.Operator.IsSlice() {
			terms, ranged = narrow(terms, expression.Operator, slices.Clone(term), exact), true
		} else {
			c.add(newTermPostings(c.open(x, now), term), x.Column.Kind == schema.Static)
		}
	}
	if !ranged {
		return
	}
	p := &rangePostings{reader: c.open(x, now), static: x.Column.Kind == schema.Static, memory: quota.Claim{Quota: c.memory}}
	c.ranges = append(c.ranges, p)
	if !terms.EndsAfter(terms.Start) {
		c.add(p, p.static)
		return
	}
	p.reader.Seek(terms, false)
	c.gathering = append(c.gathering, p)
}

// narrow sets one end of a range of terms. A term that stands for several values is always kept.
func narrow(terms row.Span, operator cql.Operator, term row.Key, exact bool) row.Span {
	switch {
	case operator == cql.Greater && exact:
		terms.Start = term.PrefixEnd()
	case operator == cql.Greater || operator == cql.GreaterOrEqual:
		terms.Start = term
	case operator == cql.Less && exact:
		terms.End = term
	default:
		terms.End = term.PrefixEnd()
	}
	return terms
}

func (c *Cursor) open(x *index, now row.Time) *storage.Reader {
	reader := x.store.NewReader(now)
	c.readers = append(c.readers, reader)
	return reader
}

func (c *Cursor) add(p postings, static bool) {
	if static {
		p = partitionPostings{p}
	}
	c.postings, c.byRow = append(c.postings, p), c.byRow || !static
}

// gather reads n more entries of each range, and reports whether one has become of use.
func (c *Cursor) gather(n int) bool {
	before := len(c.postings)
	c.gathering = slices.DeleteFunc(c.gathering, func(p *rangePostings) bool {
		if p.gather(n) {
			c.add(p, p.static)
			return true
		}
		if !p.tooLarge() {
			return false
		}
		p.release()
		return true
	})
	return len(c.postings) > before
}

// Seek starts a scan of a span. In reverse, the cursor passes over nothing.
func (c *Cursor) Seek(span row.Span, reverse bool) {
	c.span = row.Span{Start: slices.Clone(span.Start), End: slices.Clone(span.End)}
	c.from, c.static, c.reverse = append(c.from[:0], span.Start...), c.static[:0], reverse
	c.scanning = reverse || len(c.postings) == 0
	c.done = c.scanning
	if c.scanning {
		c.base.Seek(span, reverse)
	}
}

// Next moves to the next row, and reports whether there is one.
func (c *Cursor) Next() bool {
	for {
		if c.scanning && c.base.Next() {
			if !c.reverse && c.gather(gatherEach) {
				c.stopScanning()
			}
			return true
		}
		c.scanning = false
		c.gather(gatherEach)
		if c.done = c.done || c.Err() != nil || !c.agree(); c.done {
			return false
		}
		if !c.byRow {
			c.scanPartition()
		} else if c.getStatic() || c.getRow() {
			return true
		}
	}
}

// stopScanning has the postings take over after the present row.
func (c *Cursor) stopScanning() {
	key := c.base.Key()
	c.from = append(append(c.from[:0], key...), 0)
	c.static = append(c.static[:0], key.Partition()...).Static()
	c.scanning, c.done = false, false
}

// agree moves from to the first key that all the postings have, and reports whether the span has one.
func (c *Cursor) agree() bool {
	for i, agreed := 0, 0; agreed < len(c.postings); i = (i + 1) % len(c.postings) {
		switch key := c.postings[i].seek(c.from); {
		case key == nil || !c.span.EndsAfter(key):
			return false
		case bytes.Equal(key, c.from):
			agreed++
		default:
			c.from, agreed = append(c.from[:0], key...), 1
		}
	}
	return true
}

// scanPartition starts on the rest of the partition that from lies in.
func (c *Cursor) scanPartition() {
	partition := c.from.Partition()
	rows := row.Span{Start: c.from, End: row.AllRows(partition).End}
	if !c.span.EndsAfter(rows.End) {
		rows.End = c.span.End
	}
	if rows.EndsAfter(rows.Start) {
		c.base.Seek(rows, false)
		c.scanning = true
	}
	c.from = c.from[:len(partition)].PrefixEnd()
}

// getStatic reads the static row of from's partition, the first time that it is asked to.
func (c *Cursor) getStatic() bool {
	partition := c.from.Partition()
	if !c.hasStatic || bytes.HasPrefix(c.static, partition) {
		return false
	}
	c.static = append(c.static[:0], partition...).Static()
	return !c.from.IsStatic() && c.span.Contains(c.static) && c.base.Get(c.static)
}

// getRow reads the row at from, and moves from past it.
func (c *Cursor) getRow() bool {
	found := c.base.Get(c.from)
	c.from = append(c.from, 0)
	return found
}

// Key returns the key of the present row.
func (c *Cursor) Key() row.Key { return c.base.Key() }

// Cells returns the live cells of the present row.
func (c *Cursor) Cells() []row.Cell { return c.base.Cells() }

// Err returns what ended the scan early, or nil.
func (c *Cursor) Err() error {
	for _, reader := range c.readers {
		if err := reader.Err(); err != nil {
			return err
		}
	}
	return c.base.Err()
}

// Position returns what must be durable before the rows, or the lack of them, are shown.
func (c *Cursor) Position() storage.Position {
	position := c.base.Position()
	for _, reader := range c.readers {
		position = max(position, reader.Position())
	}
	return position
}

// Close gives up the indexes. It leaves the base reader open.
func (c *Cursor) Close() {
	for _, reader := range c.readers {
		reader.Close()
	}
	for _, p := range c.ranges {
		p.release()
	}
	c.readers, c.ranges = nil, nil
}
