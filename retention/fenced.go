package retention

import (
	"context"
	"errors"
)

// ErrFenced means that a later holder of the lease has reached the value.
var ErrFenced = errors.New("retention: fenced off by a later epoch")

// An inequality is false of null, so the first write has a statement of its own.
const (
	fencedSchema = `CREATE TABLE IF NOT EXISTS {table} (name text PRIMARY KEY, epoch bigint, value text)
  WITH ID = {id}`
	fencedRead  = `SELECT value FROM {table} WHERE name = ?`
	fencedFirst = `UPDATE {table} SET epoch = ? WHERE name = ? IF epoch = null`
	fencedClaim = `UPDATE {table} SET epoch = ? WHERE name = ? IF epoch <= ?`
	fencedWrite = `UPDATE {table} SET epoch = ?, value = ? WHERE name = ? IF epoch <= ?`
)

// Fenced holds values that a former holder of a lease cannot write to: the check of the epoch and the
// write are one atomic step. Each value must always be guarded by the same lease. They do not expire.
type Fenced[T any] struct{ table table }

// OpenFenced returns the values in a table.
func OpenFenced[T any](ctx context.Context, db *DB, name string) (*Fenced[T], error) {
	t, err := db.open(ctx, name, fencedSchema)
	if err != nil {
		return nil, err
	}
	return &Fenced[T]{t}, nil
}

// Claim shuts out earlier epochs and then returns the value, which is zero if it was never written.
// A new holder starts with it: after a mere Get, the old holder could still write, and be overwritten.
func (f *Fenced[T]) Claim(ctx context.Context, name string, epoch Epoch) (value T, err error) {
	err = f.guard(ctx, name, epoch, func() (outcome, error) {
		return f.table.settle(ctx, fencedClaim, epoch, name, epoch)
	})
	if err != nil {
		return value, err
	}
	if value, err = f.Get(ctx, name); errors.Is(err, ErrNotFound) {
		err = nil
	}
	return value, err
}

// Put stores a value, or returns [ErrFenced]. After [ErrUnknownOutcome] the write may yet arrive, even
// after the next one of the same epoch: release the lease, and Claim under a new one.
func (f *Fenced[T]) Put(ctx context.Context, name string, epoch Epoch, value T) error {
	text, err := encode(value)
	if err != nil {
		return err
	}
	return f.guard(ctx, name, epoch, func() (outcome, error) {
		return f.table.once(ctx, fencedWrite, epoch, text, name, epoch)
	})
}

// Get returns a value, or [ErrNotFound]. It needs no lease.
func (f *Fenced[T]) Get(ctx context.Context, name string) (value T, err error) {
	var text string
	if err := f.table.scan(ctx, f.table.query(fencedRead, name), &text); err != nil {
		return value, err
	}
	if text == "" {
		return value, ErrNotFound
	}
	return decode[T](text)
}

// guard makes a write that is conditional on the epoch, giving the row one if it has none.
func (f *Fenced[T]) guard(ctx context.Context, name string, epoch Epoch, write func() (outcome, error)) error {
	if epoch < 1 {
		return errors.New("retention: an epoch must come from a lease")
	}
	o, err := write()
	if err == nil && !o.applied && o.number("epoch") == 0 {
		if _, err = f.table.settle(ctx, fencedFirst, epoch, name); err == nil {
			o, err = write()
		}
	}
	if err == nil && !o.applied {
		return ErrFenced
	}
	return err
}
