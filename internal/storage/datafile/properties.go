package datafile

import (
	"math"

	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// The properties of each block, as intervals, and of the whole file, as bytes.
const (
	liveProperty    = "ebb.live-until"
	oldestProperty  = "ebb.oldest-value"
	filterProperty  = "ebb.filter"
	samplesProperty = "ebb.samples"
)

// ordinal maps a time or timestamp to an unsigned number in the same order.
func ordinal[T ~int64](n T) uint64 { return uint64(n) ^ 1<<63 }

// point returns the interval that ends at n.
func point[T ~int64](n T) sstable.BlockInterval {
	return sstable.BlockInterval{Lower: ordinal(n) - 1, Upper: ordinal(n)}
}

// rowInterval tells a collector the interval of the row being added. Pebble does not always show
// collectors the value, so the writer sets this first.
type rowInterval struct{ sstable.BlockInterval }

func (r *rowInterval) MapPointKey(sstable.InternalKey, []byte) (sstable.BlockInterval, error) {
	return r.BlockInterval, nil
}

func (r *rowInterval) MapRangeKeys(sstable.Span) (sstable.BlockInterval, error) {
	return sstable.BlockInterval{}, nil
}

func (r *rowInterval) collector(name string) func() sstable.BlockPropertyCollector {
	return func() sstable.BlockPropertyCollector { return sstable.NewBlockIntervalCollector(name, r, nil) }
}

// blockFilters returns the filters that skip the blocks of a file which f lets a cursor skip.
func blockFilters(f bucket.Filter, file *bucket.Summary) []sstable.BlockPropertyFilter {
	var filters []sstable.BlockPropertyFilter
	if f.LiveAt != row.Always && file.AllLiveUntil <= f.LiveAt {
		filters = append(filters, sstable.NewBlockIntervalFilter(liveProperty, ordinal(f.LiveAt), math.MaxUint64, nil))
	}
	if f.ValueThrough != row.NoTimestamp {
		filters = append(filters, sstable.NewBlockIntervalFilter(oldestProperty, 0, ordinal(f.ValueThrough), nil))
	}
	return filters
}

// fileProperty stores bytes with the file, and nothing with its blocks.
type fileProperty struct {
	sstable.BlockPropertyCollector
	finish func(dst []byte) []byte
}

func fileCollector(name string, finish func(dst []byte) []byte) func() sstable.BlockPropertyCollector {
	return func() sstable.BlockPropertyCollector { return fileProperty{new(rowInterval).collector(name)(), finish} }
}

func (p fileProperty) AddPointKey(sstable.InternalKey, []byte) error { return nil }
func (p fileProperty) FinishTable(dst []byte) ([]byte, error)        { return p.finish(dst), nil }

// property returns what a fileProperty stored, after the byte with which Pebble numbers it.
func property(r *sstable.Reader, name string) []byte {
	stored := r.UserProperties[name]
	return []byte(stored[min(1, len(stored)):])
}

// takeProperty also frees the reader's copy.
func takeProperty(r *sstable.Reader, name string) []byte {
	defer delete(r.UserProperties, name)
	return property(r, name)
}
