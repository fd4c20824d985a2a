package retention

import (
	"context"
	"fmt"
	"math"
	"time"
)

// CQL's counters cannot expire. But a conditional UPDATE may add to an ordinary number, so racing
// callers need no loop of reading and retrying. Null plus one is null, hence countFirst.
const (
	countsSchema = `CREATE TABLE IF NOT EXISTS {table} (name text, start timestamp, n bigint, PRIMARY KEY (name, start))
  WITH ID = {id} AND gc_grace_seconds = 10800`
	countAdd   = `UPDATE {table} USING TTL ? SET n = n + ? WHERE name = ? AND start = ? IF n <= ?`
	countFirst = `UPDATE {table} USING TTL ? SET n = ? WHERE name = ? AND start = ? IF n = null`
	countSum   = `SELECT SUM(n) FROM {table} WHERE name = ? AND start >= ?`
)

// clockSlack is how long data outlives its use, for the sake of clients whose clocks are behind.
const clockSlack = time.Minute

// counts is a number for each key and span of time.
type counts struct {
	table table
	width time.Duration
	ttl   TTL
}

// openCounts returns counts that last for keep after their span ends.
func openCounts(ctx context.Context, db *DB, name string, width, keep time.Duration) (counts, error) {
	if width < time.Second || width > MaxTTL || width%time.Second != 0 {
		return counts{}, fmt.Errorf("retention: a span must be whole seconds, up to 20 years, not %v", width)
	}
	ttl, err := NewTTL(width + keep + clockSlack)
	if err != nil {
		return counts{}, err
	}
	t, err := db.open(ctx, name, countsSchema)
	return counts{t, width, ttl}, err
}

// add adds n, from 1 to limit, unless the count would pass limit. No write is sent twice, as it might
// count twice.
func (c counts) add(ctx context.Context, key string, start time.Time, n, limit int64) (bool, error) {
	o, err := c.table.once(ctx, countAdd, c.ttl, n, key, start, limit-n)
	if err != nil || o.applied || o.number("n") > 0 {
		return o.applied, err
	}
	if o, err = c.table.once(ctx, countFirst, c.ttl, n, key, start); err != nil || o.applied {
		return o.applied, err
	}
	o, err = c.table.once(ctx, countAdd, c.ttl, n, key, start, limit-n)
	return o.applied, err
}

// Counters count recent events for each key, in buckets of time that expire.
type Counters struct {
	counts counts
	keep   TTL
}

// OpenCounters returns counters that cover the last keep, in up to 10,000 buckets of the given width.
func OpenCounters(ctx context.Context, db *DB, name string, width time.Duration, keep TTL) (*Counters, error) {
	if err := keep.atLeast(width); err != nil {
		return nil, err
	}
	if width > 0 && keep.Duration()/width > 10_000 {
		return nil, fmt.Errorf("retention: %v is over 10,000 buckets of %v", keep, width)
	}
	c, err := openCounts(ctx, db, name, width, keep.Duration())
	if err != nil {
		return nil, err
	}
	return &Counters{c, keep}, nil
}

// Add counts n events, which is positive, at the present time.
func (c *Counters) Add(ctx context.Context, key string, n int64) error {
	if n < 1 {
		return fmt.Errorf("retention: a count must be positive, not %d", n)
	}
	added, err := c.counts.add(ctx, key, floor(c.counts.table.clock.Now(), c.counts.width), n, math.MaxInt64)
	if err == nil && !added {
		return fmt.Errorf("retention: adding %d would overflow the count", n)
	}
	return err
}

// Sum returns the count over the last keep. The oldest bucket is counted whole, and expired ones are
// not read.
func (c *Counters) Sum(ctx context.Context, key string) (sum int64, err error) {
	t := c.counts.table
	oldest := floor(t.clock.Now().Add(-c.keep.Duration()), c.counts.width)
	err = t.scan(ctx, t.query(countSum, key, oldest), &sum)
	return sum, err
}
