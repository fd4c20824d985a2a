package storage

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/row"
)

// partitionDeletions gathers the deletions of one partition, as its sources hand them over.
type partitionDeletions struct {
	cache *deletionsCache
	// indexes has one entry for each long list of deletions and, after finish, one for the rest.
	indexes []row.Deletions
	cells   []row.Cell // the rest, which point into copies
	copies  []byte
}

// longList is the bytes of range deletions past which their index is worth keeping.
const longList = 1 << 10

func (d *partitionDeletions) reset() {
	d.indexes, d.cells, d.copies = d.indexes[:0], d.cells[:0], d.copies[:0]
}

// Add takes in an encoded row of deletions.
func (d *partitionDeletions) Add(encoded []byte) (err error) {
	if len(encoded) > longList {
		index, err := d.cache.index(encoded)
		d.indexes = append(d.indexes, index)
		return err
	}
	d.copies = append(d.copies, encoded...)
	d.cells, err = row.Decode(d.cells, d.copies[len(d.copies)-len(encoded):])
	return err
}

func (d *partitionDeletions) finish() {
	if len(d.cells) > 0 {
		d.indexes = append(d.indexes, row.NewDeletions(d.cells))
	}
}

// covering returns the timestamp of the newest deletion over a row, and the index that has it.
func (d *partitionDeletions) covering(key row.Key) (newest row.Timestamp, in row.Deletions) {
	newest = row.NoTimestamp
	for _, index := range d.indexes {
		if ts := index.Covering(key); ts > newest {
			newest, in = ts, index
		}
	}
	return newest, in
}

// deletionsCache keeps the indexes of long lists of range deletions, so that a read of their
// partition need not sort them again. A list is known by its bytes, so nothing is ever stale.
type deletionsCache struct {
	limit int64
	seed  maphash.Seed

	mu      sync.Mutex
	entries map[uint64]indexedDeletions
	size    int64
}

type indexedDeletions struct {
	encoded []byte
	index   row.Deletions
}

// indexOverhead is about how much memory a list takes with its index, for each of its bytes.
const indexOverhead = 5

func newDeletionsCache(limit int64) *deletionsCache {
	return &deletionsCache{limit: limit, seed: maphash.MakeSeed()}
}

func (c *deletionsCache) index(encoded []byte) (row.Deletions, error) {
	hash := maphash.Bytes(c.seed, encoded)
	c.mu.Lock()
	entry := c.entries[hash]
	c.mu.Unlock()
	if bytes.Equal(entry.encoded, encoded) {
		return entry.index, nil
	}

	entry.encoded = slices.Clone(encoded)
	cells, err := row.Decode(nil, entry.encoded)
	if err != nil {
		return row.Deletions{}, err
	}
	entry.index = row.NewDeletions(cells)
	c.mu.Lock()
	defer c.mu.Unlock()
	size := int64(len(encoded)) * indexOverhead
	if c.size += size; c.entries == nil || c.size > c.limit {
		c.entries, c.size = map[uint64]indexedDeletions{}, size
	}
	c.entries[hash] = entry
	return entry.index, nil
}
