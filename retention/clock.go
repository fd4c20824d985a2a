package retention

import (
	"context"
	"time"
)

// Clock is the client's time. A test that moves the server's clock supplies one that moves with it.
type Clock interface {
	Now() time.Time
	// AfterFunc arranges for f to be called after d, as [time.AfterFunc] does, and returns the
	// timer's Stop method. It must not call f itself, even if d has already passed.
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) AfterFunc(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop }

const (
	firstPoll   = 10 * time.Millisecond
	slowestPoll = 500 * time.Millisecond
)

// pause waits before another look at something that is busy, twice as long as after the look before.
func (db *DB) pause(ctx context.Context, looks int) error {
	due := make(chan struct{})
	stop := db.clock.AfterFunc(min(firstPoll<<min(looks, 10), slowestPoll), func() { close(due) })
	defer stop()
	select {
	case <-due:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// floor returns the start of the span of time that holds t. Spans are counted from 1970, as other
// languages would, where [time.Time.Truncate] counts from the year 1.
func floor(t time.Time, width time.Duration) time.Time {
	ms := t.UnixMilli()
	return time.UnixMilli(ms - ms%width.Milliseconds()).UTC()
}
