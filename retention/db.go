package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

var (
	// ErrNotFound means that what was asked for never existed, has expired, or was ended or used up.
	ErrNotFound = errors.New("retention: not found")
	// ErrUnknownOutcome means that a conditional write got no clear answer, and may or may not have
	// taken effect. It wraps the driver's error, if there was one.
	ErrUnknownOutcome = errors.New("retention: the outcome of a write is unknown")
)

// Options are the settings of a [DB]. The zero value suits an application in one data centre.
type Options struct {
	// Consistency is LOCAL_QUORUM if zero. It must be a quorum or ALL, as the guarantees need a read
	// to see the last write.
	Consistency gocql.Consistency
	// SerialConsistency is LOCAL_SERIAL if zero. Where clients in several data centres share keys,
	// use SERIAL and QUORUM.
	SerialConsistency gocql.Consistency
	// SkipCreate stops the Open functions from creating missing tables, for a schema that is managed
	// elsewhere. [Buckets.Maintain] creates and drops its tables regardless.
	SkipCreate bool
	// Clock is the system's if nil.
	Clock Clock
	// Logger hears of failures that no call returns, such as a lease's renewal. Nil discards them.
	Logger *slog.Logger
}

// A DB is a keyspace that patterns keep their tables in.
type DB struct {
	session             *gocql.Session
	keyspace            string
	consistency, serial gocql.Consistency
	skipCreate          bool
	clock               Clock
	logger              *slog.Logger
	// intercept stands round every request. Tests replace it to count, delay and lose them.
	intercept func(q *gocql.Query, send func() error) error
}

// New returns a DB on a keyspace that exists. The session stays the caller's to close.
//
// Here and in the Open functions, a name is up to 48 ASCII letters, digits and underscores. It is
// quoted in CQL, so its case matters and it may be a reserved word.
func New(session *gocql.Session, keyspace string, options Options) (*DB, error) {
	db := &DB{
		session:     session,
		keyspace:    keyspace,
		consistency: cmp.Or(options.Consistency, gocql.LocalQuorum),
		serial:      cmp.Or(options.SerialConsistency, gocql.LocalSerial),
		skipCreate:  options.SkipCreate,
		clock:       cmp.Or[Clock](options.Clock, systemClock{}),
		logger:      cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		intercept:   func(_ *gocql.Query, send func() error) error { return send() },
	}
	switch c := db.consistency; {
	case session == nil:
		return nil, errors.New("retention: the session is nil")
	case c != gocql.LocalQuorum && c != gocql.Quorum && c != gocql.EachQuorum && c != gocql.All:
		return nil, fmt.Errorf("retention: the consistency must be a quorum or ALL, not %v", c)
	case db.serial != gocql.LocalSerial && db.serial != gocql.Serial:
		return nil, fmt.Errorf("retention: the serial consistency must be SERIAL or LOCAL_SERIAL, not %v", db.serial)
	}
	if err := checkName(keyspace, maxName); err != nil {
		return nil, err
	}
	return db, nil
}

// query makes a plain statement. Each of ours may be sent twice, if the session's policies say so.
func (db *DB) query(cql string, values ...any) *gocql.Query {
	return db.session.Query(cql, values...).Consistency(db.consistency).Idempotent(true)
}

// send makes a request, and gives the driver's errors our names.
func (db *DB) send(q *gocql.Query, send func() error) error {
	switch err := db.intercept(q, send); {
	case err == nil:
		return nil
	case errors.Is(err, gocql.ErrNotFound):
		return ErrNotFound
	default:
		return fmt.Errorf("retention: %w", err)
	}
}

func (db *DB) exec(ctx context.Context, q *gocql.Query) error {
	return db.send(q, func() error { return q.ExecContext(ctx) })
}

// scan reads one row, or returns ErrNotFound.
func (db *DB) scan(ctx context.Context, q *gocql.Query, columns ...any) error {
	return db.send(q, func() error { return q.ScanContext(ctx, columns...) })
}

// rows reads the first page. The caller closes the iterator, and learns of the server's errors then.
func (db *DB) rows(ctx context.Context, q *gocql.Query) (*gocql.Iter, error) {
	var rows *gocql.Iter
	err := db.send(q, func() error {
		rows = q.IterContext(ctx)
		return nil
	})
	return rows, err
}
