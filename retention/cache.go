package retention

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	cacheSchema = `CREATE TABLE IF NOT EXISTS {table} (name text PRIMARY KEY, value text)
  WITH ID = {id} AND gc_grace_seconds = 10800`
	cacheRead       = `SELECT value FROM {table} WHERE name = ?`
	cacheFill       = `UPDATE {table} USING TTL ? AND TIMESTAMP ? SET value = ? WHERE name = ?`
	cacheInvalidate = `DELETE FROM {table} USING TIMESTAMP ? WHERE name = ?`
)

// A Cache keeps values that are costly to load. Both the TTL and the timestamp of an entry date from
// before its load, so a slow load can neither stretch its life nor undo an invalidation. The second
// holds between processes as closely as their clocks agree.
type Cache[T any] struct {
	table table
	ttl   TTL
	last  atomic.Int64 // the latest timestamp given out
}

// OpenCache returns a cache whose entries are never staler than ttl, which is at least 2 s: what is left
// after a load is rounded down.
func OpenCache[T any](ctx context.Context, db *DB, name string, ttl TTL) (*Cache[T], error) {
	if err := ttl.atLeast(2 * time.Second); err != nil {
		return nil, err
	}
	t, err := db.open(ctx, name, cacheSchema)
	if err != nil {
		return nil, err
	}
	return &Cache[T]{table: t, ttl: ttl}, nil
}

// Get returns the entry for a key, or loads and stores it. Errors from load are returned and not kept.
// Callers that miss at once each load; where that is too costly, use [Idempotency].
func (c *Cache[T]) Get(ctx context.Context, key string, load func(context.Context) (T, error)) (value T, err error) {
	var text string
	if err = c.table.scan(ctx, c.table.query(cacheRead, key), &text); err == nil {
		return decode[T](text)
	} else if !errors.Is(err, ErrNotFound) {
		return value, err
	}
	began, timestamp := c.table.clock.Now(), c.timestamp()
	if value, err = load(ctx); err != nil {
		return value, err
	}
	if text, err = encode(value); err != nil {
		return value, err
	}
	left := c.ttl.Duration() - c.table.clock.Now().Sub(began)
	if ttl := (TTL{min(int32(left/time.Second), c.ttl.seconds)}); ttl.seconds > 0 {
		if err := c.table.exec(ctx, c.table.query(cacheFill, ttl, timestamp, text, key)); err != nil {
			c.table.logger.Warn("a cache entry was not stored", "table", c.table.name, "error", err)
		}
	}
	return value, nil
}

// Invalidate removes an entry, and any that is being loaded. Call it after changing the source.
func (c *Cache[T]) Invalidate(ctx context.Context, key string) error {
	return c.table.exec(ctx, c.table.query(cacheInvalidate, c.timestamp(), key))
}

// timestamp rises strictly, even if the clock stands still or steps back.
func (c *Cache[T]) timestamp() int64 {
	for {
		last := c.last.Load()
		if next := max(last+1, c.table.clock.Now().UnixMicro()); c.last.CompareAndSwap(last, next) {
			return next
		}
	}
}
