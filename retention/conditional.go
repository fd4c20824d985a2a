package retention

import (
	"context"
	"errors"
	"fmt"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// maxSends bounds the sends of a conditional write whose outcome stays unknown.
const maxSends = 4

// An outcome is the answer to a conditional write.
type outcome struct {
	applied bool
	// repeated is set if an earlier send got no answer, and so may be why this one was not applied.
	repeated bool
	// current holds the columns that a failed condition names. It is empty if there was no row.
	current map[string]any
}

// text and number return a column of the failed condition, or zero for null.
func (o outcome) text(column string) string {
	value, _ := o.current[column].(string)
	return value
}

func (o outcome) number(column string) int64 {
	value, _ := o.current[column].(int64)
	return value
}

// once sends a conditional write, and keeps the driver from sending it again.
func (t table) once(ctx context.Context, cql string, values ...any) (outcome, error) {
	if err := ctx.Err(); err != nil {
		return outcome{}, err
	}
	o := outcome{current: map[string]any{}}
	q := t.query(cql, values...).SerialConsistency(t.serial).Idempotent(false)
	err := t.send(q, func() (err error) {
		o.applied, err = q.MapScanCASContext(ctx, o.current)
		return err
	})
	switch {
	case err == nil:
		return o, nil
	case refused(err):
		return outcome{}, err
	default:
		return outcome{}, fmt.Errorf("%w: %w", ErrUnknownOutcome, errors.Unwrap(err))
	}
}

// settle sends a conditional write until it gets an answer. It is for writes that do no harm if an
// earlier copy arrives late, and that can tell their own work from the failed condition.
//
// A plain read could not settle the matter: on Cassandra, a write that timed out may be completed by
// whichever conditional write comes next.
func (t table) settle(ctx context.Context, cql string, values ...any) (outcome, error) {
	o, err := t.once(ctx, cql, values...)
	for sends := 1; sends < maxSends && errors.Is(err, ErrUnknownOutcome); sends++ {
		again, failure := t.once(ctx, cql, values...)
		if failure == nil {
			again.repeated = true
			return again, nil
		}
	}
	return o, err
}

// refused reports whether err proves that a statement was not run.
func refused(err error) bool {
	if request, ok := errors.AsType[gocql.RequestError](err); ok {
		switch request.Code() {
		case gocql.ErrCodeSyntax, gocql.ErrCodeInvalid, gocql.ErrCodeConfig, gocql.ErrCodeUnauthorized:
			return true
		}
	}
	return errors.Is(err, gocql.ErrNoConnections) || errors.Is(err, gocql.ErrSessionClosed)
}
