package retention

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// A claim has a short TTL that its runner renews, and a result has a long one. The first result
// stands, whoever has the claim by then: a runner that was only slow has still done the work.
const (
	idempotencySchema = `CREATE TABLE IF NOT EXISTS {table} (name text PRIMARY KEY, owner text, beat bigint, result text)
  WITH ID = {id}`
	idempotencyClaim  = `UPDATE {table} USING TTL ? SET owner = ?, beat = 0 WHERE name = ? IF owner = null AND result = null`
	idempotencyRead   = `SELECT owner, result FROM {table} WHERE name = ?`
	idempotencyFinish = `UPDATE {table} USING TTL ? SET result = ?, owner = null, beat = null WHERE name = ? IF result = null`
)

// Idempotency runs the work for a key once, and gives its result to all who ask with that key.
type Idempotency[T any] struct {
	table       table
	keep, claim TTL
}

// OpenIdempotency returns keys whose results last for keep. A key whose runner has died can be run
// again within claim, which is at least 3 s. The work itself may take longer.
func OpenIdempotency[T any](ctx context.Context, db *DB, name string, keep, claim TTL) (*Idempotency[T], error) {
	if err := errors.Join(keep.atLeast(time.Second), claim.atLeast(shortestHold)); err != nil {
		return nil, err
	}
	t, err := db.open(ctx, name, idempotencySchema)
	if err != nil {
		return nil, err
	}
	return &Idempotency[T]{t, keep, claim}, nil
}

// Do returns the result for a key. Of the callers that race, one runs work and the rest wait for it.
// If work fails, its caller gets the error, nothing is remembered, and the next caller runs.
//
// Work that has had its effect runs again if its process dies before the result is stored, or is
// paused for longer than the claim. Its context is cancelled, with [ErrLost], before another can start.
// Keys that come from users should be prefixed with the user, or one could read another's result.
func (i *Idempotency[T]) Do(ctx context.Context, key string, work func(context.Context) (T, error)) (value T, err error) {
	for {
		owner, sent := rand.Text(), i.table.clock.Now()
		o, err := i.table.settle(ctx, idempotencyClaim, i.claim, owner, key)
		if err != nil {
			return value, err
		}
		result := o.text("result")
		if o.applied || o.text("owner") == owner {
			result, err = i.run(ctx, i.table.hold(context.WithoutCancel(ctx), key, owner, i.claim, sent), work)
		} else if result == "" {
			result, err = i.await(ctx, key)
		}
		if err != nil {
			return value, err
		}
		if result != "" {
			return decode[T](result)
		}
	}
}

// run does the work under a claim. The claim is kept, and the result stored, even if the caller has
// given up meanwhile: that is when it is most likely to try again.
func (i *Idempotency[T]) run(ctx context.Context, claim *hold, work func(context.Context) (T, error)) (string, error) {
	defer claim.stop()
	if err := claim.err(); err != nil {
		return "", err
	}
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(claim.ctx, func() { cancel(context.Cause(claim.ctx)) })()
	ctx = context.WithoutCancel(ctx)

	value, err := work(working)
	if err != nil {
		return "", errors.Join(err, claim.release(ctx))
	}
	result, err := encode(value)
	if err != nil {
		return "", err
	}
	o, err := i.table.settle(ctx, idempotencyFinish, i.keep, result, claim.name)
	if err == nil && !o.applied {
		result = o.text("result")
	}
	return result, err
}

// await returns the runner's result, or "" if it has gone without one. It polls with plain reads,
// which do not contend with the runner's writes.
func (i *Idempotency[T]) await(ctx context.Context, key string) (string, error) {
	for looks := 0; ; looks++ {
		if err := i.table.pause(ctx, looks); err != nil {
			return "", err
		}
		var owner, result string
		err := i.table.scan(ctx, i.table.query(idempotencyRead, key), &owner, &result)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return "", err
		}
		if owner == "" || result != "" {
			return result, nil
		}
	}
}
