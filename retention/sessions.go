package retention

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"
)

// Every write names both columns and none is an INSERT, which would add a row marker with a lifetime
// of its own. So a session expires whole.
const (
	sessionsSchema = `CREATE TABLE IF NOT EXISTS {table} (digest blob PRIMARY KEY, version text, value text)
  WITH ID = {id} AND compaction = {'class': 'LeveledCompactionStrategy'}`
	sessionRead   = `SELECT version, value, TTL(version) FROM {table} WHERE digest = ?`
	sessionWrite  = `UPDATE {table} USING TTL ? SET version = ?, value = ? WHERE digest = ? IF version = ?`
	sessionDelete = `DELETE FROM {table} WHERE digest = ? IF EXISTS`
)

// Sessions are values that last as long as they are used. Only a hash of a session's ID is stored.
type Sessions[T any] struct {
	table  table
	window TTL
}

// OpenSessions returns sessions that are sure to outlive any pause of up to idle, and sure to be gone
// after one of twice idle and two seconds. That slack is what lets most uses write nothing.
func OpenSessions[T any](ctx context.Context, db *DB, name string, idle TTL) (*Sessions[T], error) {
	if err := idle.atLeast(time.Second); err != nil {
		return nil, err
	}
	// TTL() overstates what is left by up to a second, so half of the window is a second over idle.
	window, err := NewTTL(2 * (idle.Duration() + time.Second))
	if err != nil {
		return nil, fmt.Errorf("retention: an idle time must be under 10 years, not %v", idle)
	}
	t, err := db.open(ctx, name, sessionsSchema)
	if err != nil {
		return nil, err
	}
	return &Sessions[T]{t, window}, nil
}

// Create starts a session and returns its ID, a secret of 128 random bits.
func (s *Sessions[T]) Create(ctx context.Context, value T) (id string, err error) {
	text, err := encode(value)
	if err != nil {
		return "", err
	}
	// Sent once only: a second copy that was delayed past a logout would revive the session.
	id = rand.Text()
	if _, err := s.table.once(ctx, sessionWrite, s.window, rand.Text(), text, digest(id), nil); err != nil {
		return "", err
	}
	return id, nil
}

// Get returns a session's value and counts as a use of it, or returns [ErrNotFound]. It rewrites the
// session only once under half of its window is left.
func (s *Sessions[T]) Get(ctx context.Context, id string) (value T, err error) {
	row, err := s.read(ctx, id)
	if err != nil {
		return value, err
	}
	if row.left < s.window.seconds/2 {
		// The version stays, so that this fails no update. If an update fails this, it has itself
		// renewed the session.
		o, err := s.table.settle(ctx, sessionWrite, s.window, row.version, row.value, digest(id), row.version)
		if err != nil {
			return value, err
		}
		if !o.applied && o.text("version") == "" {
			return value, ErrNotFound
		}
	}
	return decode[T](row.value)
}

// Update changes a session's value and counts as a use of it, or returns [ErrNotFound]. If another
// update comes between, change is called again on the newer value. An error from it ends the call.
func (s *Sessions[T]) Update(ctx context.Context, id string, change func(*T) error) error {
	for {
		row, err := s.read(ctx, id)
		if err != nil {
			return err
		}
		text, err := changed(row.value, change)
		if err != nil {
			return err
		}
		version := rand.Text()
		o, err := s.table.settle(ctx, sessionWrite, s.window, version, text, digest(id), row.version)
		switch {
		case err != nil:
			return err
		case o.applied || o.text("version") == version:
			return nil
		case o.text("version") == "":
			return ErrNotFound
		case o.repeated:
			// The other update may have been built on this one, which must not be made twice.
			return ErrUnknownOutcome
		}
	}
}

// Delete ends a session, if there is one. No use that races with it can bring the session back.
func (s *Sessions[T]) Delete(ctx context.Context, id string) error {
	_, err := s.table.settle(ctx, sessionDelete, digest(id))
	return err
}

type sessionRow struct {
	version, value string
	left           int32
}

func (s *Sessions[T]) read(ctx context.Context, id string) (row sessionRow, err error) {
	err = s.table.scan(ctx, s.table.query(sessionRead, digest(id)), &row.version, &row.value, &row.left)
	if err == nil && row.version == "" {
		err = ErrNotFound
	}
	return row, err
}

func changed[T any](text string, change func(*T) error) (string, error) {
	value, err := decode[T](text)
	if err != nil {
		return "", err
	}
	if err := change(&value); err != nil {
		return "", err
	}
	return encode(value)
}

// digest is what is stored in place of a secret. One of 128 random bits needs no salt.
func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
