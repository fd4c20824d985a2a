package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// Eight attempts, with a pause that doubles, span some 13 seconds.
const (
	maxAttempts = 8
	firstPause  = 100 * time.Millisecond
)

var errNoLocalRow = errors.New("system.local is empty")

// gaveUp is a passing error that lasted, and that an outer Retry must not multiply.
type gaveUp struct{ last error }

func (g gaveUp) Error() string { return fmt.Sprintf("%v (tried %d times)", g.last, maxAttempts) }

// Retry calls try, with attempts numbered from 0, until it succeeds or fails for a reason that will not pass.
func Retry(ctx context.Context, try func(attempt int) error) error {
	for attempt := 0; ; attempt++ {
		err := try(attempt)
		if err == nil || !mayPass(err) {
			return err
		}
		if attempt+1 == maxAttempts {
			return gaveUp{err}
		}
		select {
		case <-time.After(firstPause << attempt):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func mayPass(err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	if refusal, ok := errors.AsType[gocql.RequestError](err); ok {
		return slices.Contains([]int{
			gocql.ErrCodeUnavailable, gocql.ErrCodeOverloaded, gocql.ErrCodeBootstrapping,
			gocql.ErrCodeReadTimeout, gocql.ErrCodeWriteTimeout,
		}, refusal.Code())
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	return slices.ContainsFunc([]error{
		gocql.ErrTimeoutNoResponse, gocql.ErrConnectionClosed, gocql.ErrNoConnections, gocql.ErrNoStreams,
		io.EOF, io.ErrUnexpectedEOF,
	}, func(passing error) bool { return errors.Is(err, passing) })
}

// Refused reports whether the server understood a request well enough to call it wrong.
func Refused(err error) bool {
	refusal, ok := errors.AsType[gocql.RequestError](err)
	return ok && slices.Contains([]int{gocql.ErrCodeSyntax, gocql.ErrCodeInvalid, gocql.ErrCodeConfig}, refusal.Code())
}
