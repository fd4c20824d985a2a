package retention

import (
	"context"
	"fmt"
	"time"
)

// A Limiter allows each key so many calls in each fixed window of time, however many processes race.
// Twice the limit can pass in a short time that straddles two windows. Its schema is that of [Counters].
type Limiter struct {
	counts counts
	limit  int64
}

// A Decision is a [Limiter]'s answer.
type Decision struct {
	Allowed bool
	// RetryAfter is, for a call that was not allowed, the time until the next window.
	RetryAfter time.Duration
}

// OpenLimiter returns a limit of calls in each window, which is whole seconds. The client's clock says
// which window it is; clocks may disagree by up to a minute.
func OpenLimiter(ctx context.Context, db *DB, name string, limit int64, window time.Duration) (*Limiter, error) {
	if limit < 1 {
		return nil, fmt.Errorf("retention: a limit must be positive, not %d", limit)
	}
	c, err := openCounts(ctx, db, name, window, 0)
	if err != nil {
		return nil, err
	}
	return &Limiter{c, limit}, nil
}

// Allow counts a call if the limit has room for it. On an error the call is not allowed, though after
// [ErrUnknownOutcome] it may have been counted.
func (l *Limiter) Allow(ctx context.Context, key string) (Decision, error) {
	now := l.counts.table.clock.Now()
	start := floor(now, l.counts.width)
	allowed, err := l.counts.add(ctx, key, start, 1, l.limit)
	if err != nil || allowed {
		return Decision{Allowed: allowed}, err
	}
	return Decision{RetryAfter: start.Add(l.counts.width).Sub(now)}, nil
}
