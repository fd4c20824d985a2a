package index

import (
	"math"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// beforeAnyExpiry is a time at which every stored value is live. An index holds expired values
// until storage reclaims them, as its table does, for the clock may be wrong.
const beforeAnyExpiry row.Time = math.MinInt32

// buildStep is the number of cells that a build reads while writes wait.
const buildStep = 4096

// build fills an index that writes already keep, and makes it durable.
func (m *Manager) build(base *storage.Table, x *index) (err error) {
	b := builder{base: base, index: x, out: newStreamingWriter(m.engine), from: row.AppendToken(nil, math.MinInt64)}
	for b.from != nil && err == nil {
		m.exclusively(func() { err = b.step(m.nextStamps().add) })
	}
	if err != nil {
		return err
	}
	return m.engine.WaitDurable(b.out.position)
}

type builder struct {
	encoder
	base  *storage.Table
	index *index
	out   writer
	from  row.Key // the first row that is left, or nil
}

// step adds the entries of the next few rows. No write may come between its read and its own.
func (b *builder) step(stamp row.Timestamp) error {
	rows := b.base.NewReader(beforeAnyExpiry)
	defer rows.Close()
	rows.Seek(row.Span{Start: b.from}, false)
	b.from = nil
	for read := 0; rows.Next(); {
		key, cells := rows.Key(), rows.Cells()
		if read >= buildStep {
			b.from = append(b.from, key...)
			break
		}
		read += len(cells)
		for i := range cells {
			if b.index.covers(key, cells[i].Column) {
				b.out.put(b.index.store, b.entry(b.index, key, &cells[i]), entryCell(&cells[i], stamp))
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	_, err := b.out.finish()
	return err
}
