package retention

import (
	"context"
	"crypto/rand"
	"time"
)

// Redeeming removes the value and leaves the redeemer's mark, by which a caller whose reply was lost
// can tell that it won. A DELETE would leave it guessing.
const (
	tokensSchema = `CREATE TABLE IF NOT EXISTS {table} (digest blob PRIMARY KEY, value text, redeemer text)
  WITH ID = {id}`
	tokenIssue  = `UPDATE {table} USING TTL ? SET value = ? WHERE digest = ? IF value = null`
	tokenRead   = `SELECT value FROM {table} WHERE digest = ?`
	tokenRedeem = `UPDATE {table} USING TTL 600 SET value = null, redeemer = ? WHERE digest = ? IF value != null AND redeemer = null`
)

// Tokens are secrets that can be exchanged for a value once, as in a link to reset a password.
// Only their hashes are stored. For a secret that is short enough to type, see [Codes].
type Tokens[T any] struct {
	table table
	ttl   TTL
}

// OpenTokens returns tokens that last for ttl.
func OpenTokens[T any](ctx context.Context, db *DB, name string, ttl TTL) (*Tokens[T], error) {
	if err := ttl.atLeast(time.Second); err != nil {
		return nil, err
	}
	t, err := db.open(ctx, name, tokensSchema)
	if err != nil {
		return nil, err
	}
	return &Tokens[T]{t, ttl}, nil
}

// Issue returns a new token: 128 random bits, in characters that are safe in a URL.
func (t *Tokens[T]) Issue(ctx context.Context, value T) (token string, err error) {
	text, err := encode(value)
	if err != nil {
		return "", err
	}
	// Sent once only: a second copy that was delayed past the redemption would renew the token.
	token = rand.Text()
	if _, err := t.table.once(ctx, tokenIssue, t.ttl, text, digest(token)); err != nil {
		return "", err
	}
	return token, nil
}

// Redeem returns a token's value to one caller, and [ErrNotFound] to all others.
func (t *Tokens[T]) Redeem(ctx context.Context, token string) (value T, err error) {
	var text string
	if err := t.table.scan(ctx, t.table.query(tokenRead, digest(token)), &text); err != nil {
		return value, err
	}
	if text == "" {
		return value, ErrNotFound
	}
	// Decoded first, so that a value that cannot be returned does not use up its token.
	found, err := decode[T](text)
	if err != nil {
		return value, err
	}
	redeemer := rand.Text()
	o, err := t.table.settle(ctx, tokenRedeem, redeemer, digest(token))
	if err != nil {
		return value, err
	}
	if !o.applied && o.text("redeemer") != redeemer {
		return value, ErrNotFound
	}
	return found, nil
}
