// Package clock is Ebb's time: the wall clock made safe to expire data by, or a test clock that
// stands still until it is moved.
package clock

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/internal/row"
)

// Instant is a moment in microseconds since 1970.
type Instant int64

// Seconds rounds down to the resolution of expiry.
func (i Instant) Seconds() row.Time { return row.Time(i / second) }

// Time converts i.
func (i Instant) Time() time.Time { return time.UnixMicro(int64(i)).UTC() }

const (
	second = Instant(time.Second / time.Microsecond)
	minute = 60 * second
	hour   = 60 * minute

	// A step back of less than jump is absorbed, and a step forward of more is doubted.
	jump = hour
	// A start more than longStop after the last recorded time is doubted too.
	longStop = 24 * hour
	// doubtLasts is how long a doubted time must stand before data is reclaimed by it.
	doubtLasts = hour
)

// State is what a clock must be given after a restart, so that it goes on from where it was.
type State struct {
	Time      Instant
	Timestamp row.Timestamp
	// Trusted is the last time before a jump that is still doubted, and DoubtEnds when that ends.
	Trusted, DoubtEnds Instant
	// Abandoned is the latest time that a jump back has left in the future.
	Abandoned Instant
}

// Update returns the state with the time and timestamp of a later one that lacks the rest. It
// ignores a jump, which the clock must then find again for itself, and doubt.
func (s State) Update(later State) State {
	if later.Time-s.Time <= jump {
		s.Time, s.Timestamp = max(s.Time, later.Time), max(s.Timestamp, later.Timestamp)
	}
	return s
}

// Clock is safe for concurrent use.
type Clock struct {
	wall   func() time.Time
	test   bool
	logger *slog.Logger

	time      atomic.Int64 // the latest Instant handed out
	timestamp atomic.Int64 // the latest timestamp handed out

	mu                 sync.Mutex // held for a jump
	trusted, doubtEnds Instant
	abandoned          atomic.Int64
}

// New returns a clock that goes on from a saved state, which is zero at the first start.
// A test clock starts at the saved time, or at the present, and then stands still.
func New(wall func() time.Time, test bool, saved State, logger *slog.Logger) *Clock {
	c := &Clock{wall: wall, test: test, logger: logger, trusted: saved.Trusted, doubtEnds: saved.DoubtEnds}
	c.time.Store(int64(saved.Time))
	c.timestamp.Store(int64(saved.Timestamp))
	c.abandoned.Store(int64(saved.Abandoned))
	if saved.Time == 0 {
		c.time.Store(int64(c.readWall()))
	} else if !test {
		c.follow(longStop)
	}
	return c
}

func (c *Clock) readWall() Instant { return Instant(c.wall().UnixMicro()) }

// IsTest reports whether this is a test clock.
func (c *Clock) IsTest() bool { return c.test }

// Now returns the time. It does not fall unless the wall clock has gone back an hour or more.
func (c *Clock) Now() Instant {
	for {
		last := Instant(c.time.Load())
		if c.test {
			return last
		}
		switch wall := c.readWall(); {
		case wall-last > jump || last-wall >= jump:
			c.follow(jump)
		case wall <= last:
			return last
		case c.time.CompareAndSwap(int64(last), int64(wall)):
			return wall
		}
	}
}

// follow moves to the wall clock's time, doubting a step forward of more than limit.
func (c *Clock) follow(limit Instant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, wall := Instant(c.time.Load()), c.readWall()
	switch {
	case wall-last > limit:
		if c.doubtEnds <= last {
			c.trusted = last
		}
		c.doubtEnds = wall + doubtLasts
		c.logger.Warn("the clock jumped forward: expired data is kept for an hour, or until COMPACT, in case it is wrong",
			"from", last.Time(), "to", wall.Time())
	case last-wall >= jump:
		if wall-c.trusted > limit && c.doubtEnds > last {
			c.doubtEnds = wall + doubtLasts // back, but not to where it was trusted
		} else {
			c.trusted, c.doubtEnds = 0, 0
		}
		c.abandoned.Store(max(c.abandoned.Load(), int64(last)))
		c.timestamp.Store(int64(wall))
		c.logger.Warn("the clock jumped back", "from", last.Time(), "to", wall.Time())
	case wall <= last:
		return
	}
	c.time.Store(int64(wall))
}

// Timestamp returns the server's next timestamp: at least now, and above all before it.
func (c *Clock) Timestamp(now Instant) row.Timestamp {
	// A statement may have read the time just before a jump back, which it must not undo.
	now = min(now, Instant(c.time.Load()))
	for {
		last := c.timestamp.Load()
		if next := max(last+1, int64(now)); c.timestamp.CompareAndSwap(last, next) {
			return row.Timestamp(next)
		}
	}
}

// ClientTimestamp returns the timestamp for a request that brings its own. Drivers stamp requests
// from the wall clock, so a test clock replaces one within a minute of that by its next.
func (c *Clock) ClientTimestamp(ts int64, now Instant) row.Timestamp {
	if c.test {
		if wall := c.readWall(); wall-minute <= Instant(ts) && Instant(ts) <= wall+minute {
			return c.Timestamp(now)
		}
	}
	return row.Timestamp(ts)
}

// Abandoned returns a bound on the timestamps that were taken before a jump back, or
// row.NoTimestamp once the time has passed them all.
func (c *Clock) Abandoned() row.Timestamp {
	if abandoned := c.abandoned.Load(); abandoned > c.time.Load() {
		// Drivers' clocks differ a little, and writes are stamped just above these.
		return row.Timestamp(abandoned) + row.Timestamp(minute)
	}
	return row.NoTimestamp
}

// Advance moves a test clock forward.
func (c *Clock) Advance(d time.Duration) { c.time.Add(d.Microseconds()) }

// ReclaimTime returns the time by which data may be destroyed. It is Now, except that it stays
// behind a doubted jump: a wrong clock that gets corrected then costs no data.
func (c *Clock) ReclaimTime() row.Time {
	now := c.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if now < c.doubtEnds {
		return min(c.trusted, now).Seconds()
	}
	return min(now, Instant(c.time.Load())).Seconds()
}

// Trust ends any doubt, on the word of an operator.
func (c *Clock) Trust() {
	c.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trusted, c.doubtEnds = 0, 0
}

// State returns what to save. It does not read the wall clock.
func (c *Clock) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return State{
		Time:      Instant(c.time.Load()),
		Timestamp: row.Timestamp(c.timestamp.Load()),
		Trusted:   c.trusted,
		DoubtEnds: c.doubtEnds,
		Abandoned: Instant(c.abandoned.Load()),
	}
}
