package storage

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/VictoriaMetrics/fastcache"

	"github.com/ebbdb/ebb/internal/row"
)

// rowCache holds what a table's runs of values say of a row, merged, whatever the time.
// An entry is keyed by the generation of those runs, so none ever has to be invalidated: writes
// go to the memtable, which is read as well, and any change to the runs starts a new generation.
type rowCache struct {
	size        int64
	generations atomic.Uint64

	once    sync.Once
	entries *fastcache.Cache // made at first use; nil if the budget is too small
}

// minRowCacheSize is the least memory that fastcache takes when full.
const minRowCacheSize = 32 << 20

// rowCacheEntriesSize returns what fastcache may map for a cache of some size, or zero if that is
// too small. Its index, some 30 bytes a row, comes on top.
func rowCacheEntriesSize(size int64) int64 {
	if size = size * 3 / 4; size >= minRowCacheSize {
		return size
	}
	return 0
}

func newRowCache(size int64) *rowCache { return &rowCache{size: size} }

func (c *rowCache) newGeneration() uint64 { return c.generations.Add(1) }

func (c *rowCache) get() *fastcache.Cache {
	c.once.Do(func() {
		if size := rowCacheEntriesSize(c.size); size > 0 {
			c.entries = fastcache.New(int(size))
		}
	})
	return c.entries
}

func (c *rowCache) close() {
	if c.once.Do(func() {}); c.entries != nil {
		c.entries.Reset()
	}
}

func (r *Reader) cacheKey(key row.Key) []byte {
	r.scratch = append(binary.AppendUvarint(r.scratch[:0], r.version.generation), key...)
	return r.scratch
}

// addCached merges in a row from the cache, and reports whether it was there.
func (r *Reader) addCached(m *row.Merger, key row.Key) bool {
	entries := r.table.engine.rows.get()
	if entries == nil {
		return false
	}
	r.cached = entries.Get(r.cached[:0], r.cacheKey(key))
	if len(r.cached) == 0 || m.Add(r.cached) != nil {
		m.Reset()
		return false
	}
	return true
}

// maxCachedRow is just under the largest entry that fastcache keeps.
const maxCachedRow = 60 << 10

func (r *Reader) cache(key row.Key, cells []row.Cell) {
	entries := r.table.engine.rows.get()
	if size := row.Size(cells); entries != nil && size > 0 && size < maxCachedRow && r.values.err == nil {
		r.cached = row.Encode(r.cached[:0], cells)
		entries.Set(r.cacheKey(key), r.cached)
	}
}
