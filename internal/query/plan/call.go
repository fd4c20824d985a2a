package plan

import (
	"fmt"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// Call is one execution of a statement, on one goroutine.
type Call struct {
	Request *backend.Request
	Result  *backend.Result
	// Values are those bound to the statement being run, which in a batch is each in turn.
	Values []backend.Value

	Clock *clock.Clock
	// Instant is the one reading of the clock, which only SerialReader replaces.
	Instant clock.Instant
	// Now stamps writes and judges reads: the second of Instant, unless the request names another.
	Now row.Time

	// Arena holds bytes until End.
	Arena Arena
	// Stack holds the arguments of nested terms. Whoever pushes onto it pops what it pushed.
	Stack [][]byte

	timestamp row.Timestamp
}

var calls = sync.Pool{New: func() any { return new(Call) }}

// Begin reads the clock and returns a call with the request's values. The caller must End it.
func (e *Env) Begin(req *backend.Request, res *backend.Result) *Call {
	c := calls.Get().(*Call)
	c.Request, c.Result, c.Values = req, res, req.Values
	c.Clock = e.Engine.Clock()
	c.setTime(c.Clock.Now())
	c.timestamp = row.NoTimestamp
	return c
}

func (c *Call) setTime(instant clock.Instant) {
	c.Instant, c.Now = instant, instant.Seconds()
	if c.Request.HasNow {
		c.Now = row.Time(c.Request.Now)
	}
}

// SerialReader opens a reader for a conditional write or a serial read, which holds the locks of
// its partitions. If the second has turned since the call began, it moves the call to the present.
//
// Those who take a lock in turn thus have times that do not fall. Otherwise a renewal that had
// waited could revive a lease that a reader has already seen lapse.
func (c *Call) SerialReader(t *storage.Table) *storage.Reader {
	for {
		// The clock is read last, since what expires before the reader is open may be purged.
		r := t.NewReader(c.Now)
		instant := c.Clock.Now()
		if instant.Seconds() == c.Instant.Seconds() {
			return r
		}
		r.Close()
		c.setTime(instant)
	}
}

// End gives up the call and all that its arena holds.
func (c *Call) End() {
	c.Request, c.Result, c.Values, c.Clock = nil, nil, nil, nil
	c.Arena.reset()
	clear(c.Stack[:cap(c.Stack)])
	calls.Put(c)
}

// CheckValues refuses a call that does not bind one value to each variable.
func (c *Call) CheckValues(signature *backend.Signature) error {
	if len(c.Values) != len(signature.Variables) {
		return cqlerr.Invalidf("Invalid amount of bind variables")
	}
	return nil
}

// Timestamp returns the timestamp of writes without USING TIMESTAMP: the request's, or else the
// server's next. It is the same throughout the call.
func (c *Call) Timestamp() row.Timestamp {
	switch {
	case c.timestamp != row.NoTimestamp:
	case c.Request.HasTimestamp:
		c.timestamp = c.Clock.ClientTimestamp(c.Request.Timestamp, c.Instant)
	default:
		c.timestamp = c.Clock.Timestamp(c.Instant)
	}
	return c.timestamp
}

// NowMicros returns the time of the call, for functions.
func (c *Call) NowMicros() int64 { return int64(c.Instant) }

// UniqueMicros returns a time that is later than any that it has returned before, in any call.
func (c *Call) UniqueMicros() int64 { return int64(c.Clock.Timestamp(c.Instant)) }

// Warnf sends the client a warning, once however often it arises.
func (c *Call) Warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.Result.Warnings, warning) {
		c.Result.Warnings = append(c.Result.Warnings, warning)
	}
}
