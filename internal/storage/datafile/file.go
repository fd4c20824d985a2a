// Package datafile writes and reads the immutable, sorted files that hold a table's rows.
//
// The format is Pebble's sstable, which brings checksums, compression and the block cache. Each
// block also records its latest expiry and its oldest value, so that a cursor skips it unread, and
// each file carries a Bloom filter of its partitions and a sample of its keys.
package datafile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// Number names a file within its table.
type Number uint64

// NameFormat makes a file's name from its Number.
const NameFormat = "%06d.sst"

// Meta is what the manifest records of a file, so that most questions need not open it.
type Meta struct {
	Number Number
	Size   int64
	// First and Last are its extreme keys. Least and Greatest are the extremes of what follows the
	// partition's prefix in the keys of rows, which rule out most files for a slice of a time series.
	First, Last     row.Key
	Least, Greatest []byte
	Summary         bucket.Summary
}

// Cache holds the blocks of every file of an engine.
type Cache struct {
	blocks  *pebble.Cache
	options sstable.ReaderOptions
	opened  atomic.Uint64
}

// NewCache returns a cache of so many bytes.
func NewCache(size int64) *Cache {
	c := &Cache{blocks: pebble.NewCache(size)}
	c.options.CacheOpts.CacheHandle = c.blocks.NewHandle()
	return c
}

// Close frees the cache, once all files are closed.
func (c *Cache) Close() {
	c.options.CacheOpts.CacheHandle.Close()
	c.blocks.Unref()
}

// setNumber assigns to a field whose type Pebble does not export.
func setNumber[T ~uint64](field *T, n uint64) { *field = T(n) }

// Dir is where a table's files are.
type Dir struct {
	FS    vfs.FS
	Path  string
	Cache *Cache
}

func (d *Dir) path(n Number) string { return d.FS.PathJoin(d.Path, fmt.Sprintf(NameFormat, uint64(n))) }

// File is opened when first read, so that start-up does not grow with the data.
// It is safe for concurrent use.
type File struct {
	Meta
	dir *Dir

	mu     sync.Mutex // held to open
	opened atomic.Pointer[opened]
}

type opened struct {
	reader  *sstable.Reader
	options sstable.ReaderOptions
	filter  []byte
}

// File returns the file that meta describes.
func (d *Dir) File(meta Meta) *File { return &File{Meta: meta, dir: d} }

// Path returns where the file is.
func (f *File) Path() string { return f.dir.path(f.Number) }

func (f *File) failed(err error) error { return fmt.Errorf("read %s: %w", f.Path(), err) }

func (f *File) open() (*opened, error) {
	if o := f.opened.Load(); o != nil {
		return o, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if o := f.opened.Load(); o != nil {
		return o, nil
	}
	file, err := f.dir.FS.Open(f.Path())
	if err != nil {
		return nil, err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return nil, f.failed(errors.Join(err, file.Close()))
	}
	o := &opened{options: f.dir.Cache.options}
	setNumber(&o.options.CacheOpts.FileNum, f.dir.Cache.opened.Add(1))
	if o.reader, err = sstable.NewReader(context.Background(), readable, o.options); err != nil {
		return nil, f.failed(errors.Join(err, readable.Close()))
	}
	o.filter = takeProperty(o.reader, filterProperty)
	f.opened.Store(o)
	return o, nil
}

// Hold opens the file, so that it can still be read once it is removed.
func (f *File) Hold() error {
	_, err := f.open()
	return err
}

// Remove unlinks the file.
func (f *File) Remove() error { return f.dir.FS.Remove(f.Path()) }

// Close frees what the file holds, once nothing reads it.
func (f *File) Close() error {
	o := f.opened.Swap(nil)
	if o == nil {
		return nil
	}
	o.options.CacheOpts.CacheHandle.EvictFile(o.options.CacheOpts.FileNum)
	return o.reader.Close()
}

// Samples returns keys that are spread evenly over the file's bytes, in order.
func (f *File) Samples() ([]row.Key, error) {
	o, err := f.open()
	if err != nil {
		return nil, err
	}
	var keys []row.Key
	for rest := property(o.reader, samplesProperty); len(rest) > 0; {
		var key []byte
		if key, rest = row.CutBytes(rest); rest != nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// MayHold reports whether the file may have the row at key. If the file cannot be opened it may,
// and reading it will tell why.
func (f *File) MayHold(key row.Key) bool {
	if bytes.Compare(key, f.First) < 0 || bytes.Compare(key, f.Last) > 0 {
		return false
	}
	if key.IsDeletions() {
		return f.Summary.HasDeletions && f.passesFilter(key[:deletionsFilterKey])
	}
	suffix := key[len(key.Partition()):]
	return bytes.Compare(suffix, f.Least) >= 0 && bytes.Compare(suffix, f.Greatest) <= 0 && f.passesFilter(key[:rowsFilterKey])
}

// mayHoldSlice reports whether the file may have rows in a span within one partition.
func (f *File) mayHoldSlice(partition row.Key, span row.Span) bool {
	return bytes.Compare(span.Start[len(partition):], f.Greatest) <= 0 &&
		bytes.Compare(span.End[len(partition):], f.Least) > 0 &&
		f.passesFilter(partition[:rowsFilterKey])
}

// The filter holds a partition's token if the file has rows of it, and its token with the next
// byte of its key if the file has its deletions.
const (
	rowsFilterKey      = row.TokenSize
	deletionsFilterKey = row.TokenSize + 1
)

func (f *File) passesFilter(key []byte) bool {
	o, err := f.open()
	return err != nil || bloom.FilterPolicy(0).MayContain(sstable.TableFilter, o.filter, key)
}
