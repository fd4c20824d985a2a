package retention

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// A guess is counted before it is checked, so guesses made in parallel gain nothing. The condition of
// codeIssue always holds, and is there to keep all writes to the row conditional.
const (
	codesSchema = `CREATE TABLE IF NOT EXISTS {table} (subject text PRIMARY KEY, digest blob, guesses int, redeemer text)
  WITH ID = {id}`
	codeIssue  = `UPDATE {table} USING TTL ? SET digest = ?, guesses = 0 WHERE subject = ? IF guesses != -1`
	codeGuess  = `UPDATE {table} USING TTL ? SET guesses = guesses + 1 WHERE subject = ? IF digest != null AND guesses < 5`
	codeRedeem = `UPDATE {table} USING TTL 600 SET digest = null, redeemer = ? WHERE subject = ? IF digest = ? AND redeemer != ?`
)

// Codes are one-time codes of six digits, each for a subject such as an email address. A subject has
// one code at a time, and five guesses at it.
type Codes struct {
	table  table
	ttl    TTL
	secret []byte
}

// OpenCodes returns codes that last for ttl. A plain hash of six digits hides nothing, so they are
// stored as an HMAC under secret: 16 or more random bytes, which are kept out of the database.
func OpenCodes(ctx context.Context, db *DB, name string, ttl TTL, secret []byte) (*Codes, error) {
	if err := ttl.atLeast(time.Second); err != nil {
		return nil, err
	}
	if len(secret) < 16 {
		return nil, errors.New("retention: the secret for codes must be at least 16 bytes")
	}
	t, err := db.open(ctx, name, codesSchema)
	if err != nil {
		return nil, err
	}
	return &Codes{t, ttl, bytes.Clone(secret)}, nil
}

// Issue returns a new code, which replaces the subject's last. It brings five more guesses, so put a
// [Limiter] before it.
func (c *Codes) Issue(ctx context.Context, subject string) (code string, err error) {
	n, err := rand.Int(rand.Reader, big.NewInt(1_000_000))
	if err != nil {
		return "", fmt.Errorf("retention: %w", err)
	}
	code = fmt.Sprintf("%06d", n)
	if _, err := c.table.once(ctx, codeIssue, c.ttl, c.digest(subject, code), subject); err != nil {
		return "", err
	}
	return code, nil
}

// Redeem returns nil to one caller with the right code. It returns [ErrNotFound] if the code is wrong,
// used, expired or out of guesses, and does not say which.
func (c *Codes) Redeem(ctx context.Context, subject, code string) error {
	// A repeat may count the guess twice, which errs on the safe side.
	o, err := c.table.settle(ctx, codeGuess, c.ttl, subject)
	if err != nil {
		return err
	}
	if !o.applied {
		return ErrNotFound
	}
	redeemer := rand.Text()
	o, err = c.table.settle(ctx, codeRedeem, redeemer, subject, c.digest(subject, code), redeemer)
	if err == nil && !o.applied && o.text("redeemer") != redeemer {
		return ErrNotFound
	}
	return err
}

func (c *Codes) digest(subject, code string) []byte {
	mac := hmac.New(sha256.New, c.secret)
	mac.Write(pair(subject, code))
	return mac.Sum(nil)
}

// pair joins two strings so that no other two give the same bytes.
func pair(a, b string) []byte { return fmt.Appendf(nil, "%d:%s%s", len(a), a, b) }
