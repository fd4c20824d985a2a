package retention

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrLost means that a lease, or the claim on an idempotency key, could not be renewed in time and
// may now be another's.
var ErrLost = errors.New("retention: the lease was lost")

// Leases and idempotency keys are both held through an owner column that expires.
//
// The beat numbers the renewals. A TTL counts from when its request reached the server, so a stalled
// renewal that was applied after a later one would shorten the hold behind its owner's back.
const (
	holdRenew   = `UPDATE {table} USING TTL ? SET owner = ?, beat = ? WHERE name = ? IF owner = ? AND beat < ?`
	holdRelease = `UPDATE {table} SET owner = null, beat = null WHERE name = ? IF owner = ?`
)

// shortestHold leaves time for a renewal to be answered before its hold is given up.
const shortestHold = 3 * time.Second

// A hold renews an owner column, and cancels its context before the column can have expired.
type hold struct {
	table       table
	name, owner string
	ttl         TTL
	ctx         context.Context
	cancel      context.CancelCauseFunc

	mu                     sync.Mutex
	beat                   int64
	deadline               time.Time
	stopRenewal, stopLapse func() bool
}

// hold takes charge of an owner column that was written by a request sent at the given time.
func (t table) hold(ctx context.Context, name, owner string, ttl TTL, sent time.Time) *hold {
	idle := func() bool { return false }
	h := &hold{table: t, name: name, owner: owner, ttl: ttl, stopRenewal: idle, stopLapse: idle}
	h.ctx, h.cancel = context.WithCancelCause(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.extendLocked(sent)
	return h
}

// extendLocked counts from the sending of a write, since the reply may have been slow. A second is
// allowed for the server's rounding, and a tenth of the rest for clocks that disagree.
func (h *hold) extendLocked(sent time.Time) {
	deadline := sent.Add((h.ttl.Duration() - time.Second) / 10 * 9)
	if !deadline.After(h.deadline) {
		return
	}
	h.stopRenewal()
	h.stopLapse()
	clock := h.table.clock
	h.deadline = deadline
	h.stopLapse = clock.AfterFunc(deadline.Sub(clock.Now()), func() { _ = h.err() })
	h.stopRenewal = clock.AfterFunc(sent.Add(h.ttl.Duration()/3).Sub(clock.Now()), h.renew)
}

// renew first schedules another try, which its success replaces. So a request that hangs holds
// nothing up.
func (h *hold) renew() {
	h.mu.Lock()
	if h.errLocked() != nil {
		h.mu.Unlock()
		return
	}
	h.beat++
	beat, sent := h.beat, h.table.clock.Now()
	h.stopRenewal()
	h.stopRenewal = h.table.clock.AfterFunc(h.ttl.Duration()/6, h.renew)
	h.mu.Unlock()

	o, err := h.table.once(h.ctx, holdRenew, h.ttl, h.owner, beat, h.name, h.owner, beat)

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.errLocked() != nil:
	case err != nil:
		h.table.logger.Warn("a renewal failed", "table", h.table.name, "name", h.name, "error", err)
	case o.applied:
		h.extendLocked(sent)
	case o.text("owner") != h.owner:
		h.endLocked(ErrLost)
	}
}

// err returns nil while the hold is sure. It reads the clock, as timers are late after a pause.
func (h *hold) err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.errLocked()
}

// errLocked goes by the wall clock too, since the monotonic one stops while a machine is suspended.
func (h *hold) errLocked() error {
	if now := h.table.clock.Now(); !now.Before(h.deadline) || !now.Round(0).Before(h.deadline) {
		h.endLocked(ErrLost)
	}
	return context.Cause(h.ctx)
}

func (h *hold) endLocked(cause error) {
	h.cancel(cause)
	h.stopRenewal()
	h.stopLapse()
}

// stop cancels the context and leaves the column to expire.
func (h *hold) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endLocked(context.Canceled)
}

// release cancels the context, and only then lets others in.
func (h *hold) release(ctx context.Context) error {
	h.stop()
	_, err := h.table.settle(ctx, holdRelease, h.name, h.owner)
	return err
}
