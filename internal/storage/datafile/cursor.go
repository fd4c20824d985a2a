package datafile

import (
	"bytes"
	"context"
	"sort"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// Files are in key order, and no two overlap.
type Files []*File

// from returns the index of the first file that ends at or after key.
func (fs Files) from(key row.Key) int {
	if len(fs) == 1 {
		return 0 // whoever asks goes on to check the file's range
	}
	return sort.Search(len(fs), func(i int) bool { return bytes.Compare(fs[i].Last, key) >= 0 })
}

// MayHold reports whether one of the files may have the row at key.
func (fs Files) MayHold(key row.Key) bool {
	i := fs.from(key)
	return i < len(fs) && fs[i].MayHold(key)
}

// Cursor walks the rows of a span in some Files.
type Cursor struct {
	files  Files
	filter bucket.Filter
	pool   *block.BufferPool // set if blocks bypass the cache

	span    row.Span
	reverse bool

	at    int // the file being read
	iter  sstable.Iterator
	value []byte
	err   error

	// bounds are the iterator's, which keeps the slices and compares new ones with the old.
	bounds  [2]row.Span
	current int
}

// Open readies c to read files. A bulk cursor reads each block once, and keeps it out of the cache.
func (c *Cursor) Open(files Files, filter bucket.Filter, bulk bool) {
	c.files, c.filter, c.err = files, filter, nil
	if bulk {
		c.pool = new(block.BufferPool)
		c.pool.Init(4)
	}
}

// Close releases the blocks that the cursor holds.
func (c *Cursor) Close() {
	c.closeFile()
	if c.pool != nil {
		c.pool.Release()
	}
	c.files, c.pool, c.value, c.span = nil, nil, nil, row.Span{}
}

// Err returns why a move returned nil, if it was not for the end of the span.
func (c *Cursor) Err() error { return c.err }

// AddTo merges the current row into m. Its bytes are valid until the cursor moves.
func (c *Cursor) AddTo(m row.Sink) error {
	if err := m.Add(c.value); err != nil {
		return c.files[c.at].failed(err)
	}
	return nil
}

// Seek returns the first key of a span, or the last in reverse, or nil if it has none.
// The span's bounds must not change while the cursor is in it.
func (c *Cursor) Seek(span row.Span, reverse bool) row.Key {
	c.span, c.reverse = span, reverse
	switch {
	case span.End != nil && bytes.Compare(span.Start, span.End) >= 0:
		c.closeFile()
		return nil
	case !reverse:
		return c.enter(c.files.from(span.Start))
	case span.End == nil:
		return c.enter(len(c.files) - 1)
	}
	return c.enter(min(c.files.from(span.End), len(c.files)-1))
}

// Next returns the next key, or nil.
func (c *Cursor) Next() row.Key {
	if c.iter == nil {
		return nil
	}
	if c.reverse {
		if kv := c.iter.Prev(); kv != nil {
			return c.arrive(kv.K.UserKey, kv.InPlaceValue())
		}
	} else if kv := c.iter.Next(); kv != nil {
		return c.arrive(kv.K.UserKey, kv.InPlaceValue())
	}
	c.closeFile()
	return c.enter(c.at + c.step())
}

func (c *Cursor) step() int {
	if c.reverse {
		return -1
	}
	return 1
}

// enter returns the span's first row in file i or, failing that, in the files beyond.
func (c *Cursor) enter(i int) row.Key {
	partition := c.span.Partition()
	for ; i >= 0 && i < len(c.files) && c.err == nil; i += c.step() {
		f := c.files[i]
		before, after := bytes.Compare(f.Last, c.span.Start) < 0, !c.span.EndsAfter(f.First)
		if c.reverse && before || !c.reverse && after {
			break
		}
		if before || after || partition != nil && !c.wantsDeletions(partition) && !f.mayHoldSlice(partition, c.span) {
			continue
		}
		if key := c.seekIn(i); key != nil {
			return key
		}
	}
	c.closeFile()
	return nil
}

func (c *Cursor) wantsDeletions(partition row.Key) bool {
	return len(c.span.Start) == len(partition) || c.span.Start.IsDeletions()
}

func (c *Cursor) seekIn(i int) row.Key {
	if c.at != i {
		c.closeFile()
	}
	c.at, c.current = i, 1-c.current
	bounds := &c.bounds[c.current]
	bounds.Start, bounds.End = append(bounds.Start[:0], c.span.Start...), append(bounds.End[:0], c.span.End...)
	if c.span.End == nil {
		bounds.End = append(append(bounds.End, c.files[i].Last...), 0)
	}
	lower, upper := bounds.Start, bounds.End
	if c.iter != nil {
		c.iter.SetBounds(lower, upper)
	} else if c.iter, c.err = c.newIterator(c.files[i], lower, upper); c.iter == nil {
		return nil
	}

	if !c.reverse {
		if kv := c.iter.SeekGE(lower, 0); kv != nil {
			return c.arrive(kv.K.UserKey, kv.InPlaceValue())
		}
	} else if kv := c.iter.SeekLT(upper, 0); kv != nil {
		return c.arrive(kv.K.UserKey, kv.InPlaceValue())
	}
	c.closeFile()
	return nil
}

func (c *Cursor) arrive(key, value []byte) row.Key {
	c.value = value
	return key
}

// newIterator returns nil if the filter rules out the whole file.
func (c *Cursor) newIterator(f *File, lower, upper []byte) (sstable.Iterator, error) {
	o, err := f.open()
	if err != nil {
		return nil, err
	}
	options := sstable.IterOptions{Lower: lower, Upper: upper, FilterBlockSizeLimit: sstable.NeverUseFilterBlock}
	options.Env.Block.BufferPool = c.pool
	if filters := blockFilters(c.filter, &f.Summary); len(filters) > 0 {
		if options.Filterer, err = sstable.IntersectsTable(filters, nil, o.reader.UserProperties, nil); err != nil {
			return nil, f.failed(err)
		}
		if options.Filterer == nil {
			return nil, nil
		}
	}
	iter, err := o.reader.NewPointIter(context.Background(), options)
	if err != nil {
		return nil, f.failed(err)
	}
	return iter, nil
}

// closeFile closes the iterator, which is when it tells of any error.
func (c *Cursor) closeFile() {
	if c.iter == nil {
		return
	}
	err := c.iter.Error()
	if closeErr := c.iter.Close(); err == nil {
		err = closeErr
	}
	if c.iter = nil; err != nil && c.err == nil {
		c.err = c.files[c.at].failed(err)
	}
}
