package retention

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// A Record is an entry of a time series, in [Tiers] or [Buckets]. Its time is kept to the millisecond,
// and several records may have the same.
type Record[T any] struct {
	At    time.Time
	Value T
}

// A cursor is at one row of a query for the columns at and value.
type cursor struct {
	rows  *gocql.Iter
	at    time.Time
	value string
	done  bool
}

func (c *cursor) next() error {
	if c.done = !c.rows.Scan(&c.at, &c.value); c.done {
		if err := c.rows.Close(); err != nil {
			return fmt.Errorf("retention: %w", err)
		}
	}
	return nil
}

// merge runs queries at once and yields their rows in order of time, holding a page of each.
// An error is the last thing that it yields.
func merge[T any](ctx context.Context, db *DB, queries ...*gocql.Query) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		cursors, err := openCursors(ctx, db, queries)
		defer func() {
			for _, c := range cursors {
				if c.rows != nil {
					c.rows.Close()
				}
			}
		}()
		for err == nil {
			if cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.done }); len(cursors) == 0 {
				return
			}
			first := slices.MinFunc(cursors, func(a, b *cursor) int { return a.at.Compare(b.at) })
			var value T
			if value, err = decode[T](first.value); err != nil {
				break
			}
			if !yield(Record[T]{first.at, value}, nil) {
				return
			}
			err = first.next()
		}
		yield(Record[T]{}, err)
	}
}

func openCursors(ctx context.Context, db *DB, queries []*gocql.Query) ([]*cursor, error) {
	cursors, errs := make([]*cursor, len(queries)), make([]error, len(queries))
	var group sync.WaitGroup
	for i, q := range queries {
		c := &cursor{}
		cursors[i] = c
		group.Go(func() {
			if c.rows, errs[i] = db.rows(ctx, q); errs[i] == nil {
				errs[i] = c.next()
			}
		})
	}
	group.Wait()
	return cursors, errors.Join(errs...)
}
