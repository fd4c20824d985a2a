package retention

import (
	"context"
	"crypto/rand"
	"errors"
)

// ErrHeld means that a lease is another's.
var ErrHeld = errors.New("retention: the lease is held")

// The owner expires and the epoch never does. One batch writes both: were the epoch drawn in a step of
// its own, a process that paused between the steps would hold the newer lease with the older epoch.
//
// The condition is on the owner, not IF NOT EXISTS, so a row that lives on without one is taken over.
const (
	leasesSchema = `CREATE TABLE IF NOT EXISTS {table} (name text PRIMARY KEY, owner text, beat bigint, epoch bigint)
  WITH ID = {id}`
	leaseRead    = `SELECT owner, epoch FROM {table} WHERE name = ?`
	leaseAcquire = `BEGIN BATCH
  UPDATE {table} USING TTL ? SET owner = ?, beat = 0 WHERE name = ? IF owner = null AND epoch = ?;
  UPDATE {table} USING TTL 0 SET epoch = ? WHERE name = ?;
APPLY BATCH`
)

// An Epoch numbers the acquisitions of one lease, from 1. Each is greater than all before it.
type Epoch int64

// Leases give a named job to one process at a time, until it lets go or stops renewing.
// A name's row stays for ever, as it holds the epoch.
type Leases struct {
	table table
	ttl   TTL
}

// OpenLeases returns leases that are free within ttl of their holder's death. It is at least 3 s.
func OpenLeases(ctx context.Context, db *DB, name string, ttl TTL) (*Leases, error) {
	if err := ttl.atLeast(shortestHold); err != nil {
		return nil, err
	}
	t, err := db.open(ctx, name, leasesSchema)
	if err != nil {
		return nil, err
	}
	return &Leases{t, ttl}, nil
}

// TryAcquire takes a lease, or returns [ErrHeld]. The lease is renewed at a third of its TTL until it
// is released or lost; ctx bounds only this call. After [ErrUnknownOutcome] the caller does not have
// the lease, but it may be out of everyone's reach for one TTL.
func (l *Leases) TryAcquire(ctx context.Context, name string) (*Lease, error) {
	var owner string
	var last *int64
	if err := l.table.scan(ctx, l.table.query(leaseRead, name), &owner, &last); err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if owner != "" {
		return nil, ErrHeld
	}
	epoch := int64(1)
	if last != nil {
		epoch = *last + 1
	}
	// The owner is new for each try, so to find it in the row proves that this try took effect.
	owner, sent := rand.Text(), l.table.clock.Now()
	o, err := l.table.settle(ctx, leaseAcquire, l.ttl, owner, name, last, epoch, name)
	if err != nil {
		return nil, err
	}
	if !o.applied && o.text("owner") != owner {
		return nil, ErrHeld
	}
	h := l.table.hold(context.WithoutCancel(ctx), name, owner, l.ttl, sent)
	if err := h.err(); err != nil {
		return nil, err
	}
	return &Lease{h, Epoch(epoch)}, nil
}

// Acquire is [Leases.TryAcquire], but waits while the lease is held. Waiters are not served in order.
func (l *Leases) Acquire(ctx context.Context, name string) (*Lease, error) {
	for looks := 0; ; looks++ {
		lease, err := l.TryAcquire(ctx, name)
		if !errors.Is(err, ErrHeld) {
			return lease, err
		}
		if err := l.table.pause(ctx, looks); err != nil {
			return nil, err
		}
	}
}

// A Lease is one acquisition. It does not by itself protect data, since its holder can be paused
// between a check and a write: give its epoch to a resource that checks it, such as [Fenced].
type Lease struct {
	hold  *hold
	epoch Epoch
}

// Epoch returns the fencing token.
func (l *Lease) Epoch() Epoch { return l.epoch }

// Context is cancelled on release, and with the cause [ErrLost] before the lease can have lapsed.
func (l *Lease) Context() context.Context { return l.hold.ctx }

// Err returns nil while the lease is sure to be held. After a pause it is right at once, where the
// context waits for a timer.
func (l *Lease) Err() error { return l.hold.err() }

// Release stops the renewals and frees the lease, unless it is already another's.
func (l *Lease) Release(ctx context.Context) error { return l.hold.release(ctx) }
