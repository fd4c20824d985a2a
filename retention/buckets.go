package retention

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/google/uuid"
)

const (
	bucketSchema = `CREATE TABLE IF NOT EXISTS {table} (series text, at timestamp, id uuid, value text, PRIMARY KEY (series, at, id))
  WITH ID = {id}`
	bucketAppend     = `INSERT INTO {table} (series, at, id, value) VALUES (?, ?, ?, ?)`
	bucketRead       = `SELECT at, value FROM {table} WHERE series = ? AND at >= ? AND at < ?`
	bucketList       = `SELECT table_name, id FROM system_schema.tables WHERE keyspace_name = ?`
	bucketServerTime = `SELECT toTimestamp(now()) FROM system.local`
	bucketDrop       = `DROP TABLE IF EXISTS {table}`
)

const (
	// A table's name ends in its start and its end, so that its age can be told whatever the width is now.
	bucketTime = "200601021504"
	// Records may be a width ahead of the clock, and Maintain may be a width behind.
	bucketsAhead = 2
	maxBuckets   = 100
)

// Buckets keep time series in a table for each span of time, and delete by dropping the table, which
// leaves no tombstones and needs no compaction.
type Buckets[T any] struct {
	db          *DB
	name        string
	width, keep time.Duration
}

// OpenBuckets returns series whose records are kept until they are keep old, in up to 100 tables that
// each span width, which is whole minutes. The name is at most 22 characters. It calls Maintain.
//
// Records in tables of another width are not read, though those tables are still dropped in their time.
func OpenBuckets[T any](ctx context.Context, db *DB, name string, width time.Duration, keep TTL) (*Buckets[T], error) {
	if err := errors.Join(checkName(name, maxName-2*len("_"+bucketTime)), keep.atLeast(time.Second)); err != nil {
		return nil, err
	}
	if width < time.Minute || width > MaxTTL || width%time.Minute != 0 || keep.Duration()/width > maxBuckets {
		return nil, fmt.Errorf("retention: a width must be whole minutes and cover %v in %d tables, not %v", keep, maxBuckets, width)
	}
	b := &Buckets[T]{db, name, width, keep.Duration()}
	if !db.skipCreate {
		if err := b.Maintain(ctx); err != nil {
			return nil, err
		}
		db.awaitSchema(ctx)
	}
	return b, nil
}

// Append adds a record whose time is from keep before the present to a width after it.
func (b *Buckets[T]) Append(ctx context.Context, series string, record Record[T]) error {
	if oldest, newest := b.bounds(); record.At.Before(oldest) || !record.At.Before(newest) {
		return fmt.Errorf("retention: a record's time must be from %v to %v, not %v", oldest, newest, record.At)
	}
	text, err := encode(record.Value)
	if err != nil {
		return err
	}
	t := b.table(floor(record.At, b.width))
	return t.exec(ctx, t.query(bucketAppend, series, record.At, gocql.UUID(uuid.New()), text))
}

// Read yields the records from one time up to but not including another, oldest first. It leaves out
// those that are older than keep, whether or not their table has been dropped yet.
func (b *Buckets[T]) Read(ctx context.Context, series string, from, to time.Time) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		first, last := b.bounds()
		if from.After(first) {
			first = from
		}
		if to.Before(last) {
			last = to
		}
		for start := floor(first, b.width); start.Before(last); start = start.Add(b.width) {
			for record, err := range merge[T](ctx, b.db, b.table(start).query(bucketRead, series, first, last)) {
				if !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}

// Maintain creates the tables that are or will soon be needed, and drops those that are too old.
// Call it at least once in each width, from any number of processes.
//
// It knows its own tables by their IDs, which it derives from their names, and drops no others. It drops
// one only if the server's clock agrees that it is old, so one client's wrong clock costs no data.
func (b *Buckets[T]) Maintain(ctx context.Context) error {
	existing, err := b.list(ctx)
	if err != nil {
		return err
	}
	now := b.db.clock.Now()
	var errs []error
	for start := floor(now.Add(-b.keep), b.width); !start.After(now.Add(bucketsAhead * b.width)); start = start.Add(b.width) {
		t := b.table(start)
		if id, ok := existing[t.name]; !ok {
			errs = append(errs, t.create(ctx, bucketSchema))
		} else if id != t.id() {
			errs = append(errs, fmt.Errorf("retention: table %s has a bucket's name, but Maintain did not make it", t.name))
		}
	}
	for name, id := range existing {
		t := table{b.db, name}
		if end, ok := b.end(name); ok && id == t.id() {
			errs = append(errs, dropAfter(ctx, t, end.Add(b.keep+clockSlack)))
		}
	}
	return errors.Join(errs...)
}

func dropAfter(ctx context.Context, t table, due time.Time) error {
	if t.clock.Now().Before(due) {
		return nil
	}
	var serverNow time.Time
	if err := t.scan(ctx, t.query(bucketServerTime).Consistency(gocql.One), &serverNow); err != nil || serverNow.Before(due) {
		return err
	}
	return t.exec(ctx, t.query(bucketDrop))
}

// list returns the IDs of the keyspace's tables, by name.
func (b *Buckets[T]) list(ctx context.Context) (map[string]gocql.UUID, error) {
	rows, err := b.db.rows(ctx, b.db.query(bucketList, b.db.keyspace).Consistency(gocql.One))
	if err != nil {
		return nil, err
	}
	ids := map[string]gocql.UUID{}
	var name string
	var id gocql.UUID
	for rows.Scan(&name, &id) {
		ids[name] = id
	}
	if err := rows.Close(); err != nil {
		return nil, fmt.Errorf("retention: %w", err)
	}
	return ids, nil
}

func (b *Buckets[T]) bounds() (oldest, newest time.Time) {
	now := b.db.clock.Now()
	return now.Add(-b.keep), now.Add(b.width)
}

func (b *Buckets[T]) table(start time.Time) table {
	return table{b.db, b.name + "_" + start.Format(bucketTime) + "_" + start.Add(b.width).Format(bucketTime)}
}

// end reads the end of a table's span from its name, if that has the form of one of these buckets.
func (b *Buckets[T]) end(name string) (time.Time, bool) {
	span, ok := strings.CutPrefix(name, b.name+"_")
	first, last, _ := strings.Cut(span, "_")
	_, startErr := time.Parse(bucketTime, first)
	end, endErr := time.Parse(bucketTime, last)
	return end, ok && startErr == nil && endErr == nil
}
