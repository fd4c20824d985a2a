package retention

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
)

var (
	// ErrForgotten means that the key that a value was sealed with is gone.
	ErrForgotten = errors.New("retention: the user has been forgotten")
	// ErrDamaged means that a sealed value was altered, or was sealed for another field.
	ErrDamaged = errors.New("retention: the sealed value is damaged")
)

// A KeyStore holds a secret key for each user. [KeyTable] is one; a key management service can be another.
type KeyStore interface {
	// Get returns the user's key, or ErrNotFound.
	Get(ctx context.Context, user string) ([]byte, error)
	// Add stores a key unless the user has one, atomically, and returns the one that stands.
	Add(ctx context.Context, user string, key []byte) ([]byte, error)
	// Destroy removes the user's key, if there is one, for good.
	Destroy(ctx context.Context, user string) error
}

// A sealed value is a header, then AES-256-GCM's nonce, ciphertext and tag. The header is the format's
// number and the start of the key's hash, which tells a user's old key from a damaged value.
const (
	sealFormat = 1
	headerSize = 1 + 8
	keySize    = 32
)

// A Vault seals values with a key for each user. To destroy that key erases the values wherever they
// have been copied to, which no TTL or DELETE can do. Keys are not cached, so it takes effect at once.
type Vault struct{ keys KeyStore }

// NewVault returns a vault on a store of keys, which must be left out of the data's backups.
func NewVault(keys KeyStore) *Vault { return &Vault{keys} }

// Seal encrypts a value, making the user's key if need be. Store the result in any blob column.
// It opens only for the same user and field, so it cannot be moved to another.
func (v *Vault) Seal(ctx context.Context, user, field string, value []byte) ([]byte, error) {
	key, err := v.keys.Get(ctx, user)
	if errors.Is(err, ErrNotFound) {
		key = make([]byte, keySize)
		rand.Read(key)
		key, err = v.keys.Add(ctx, user, key)
	}
	if err != nil {
		return nil, err
	}
	aead, header, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	return aead.Seal(header, nil, value, pair(user, field)), nil
}

// Open decrypts a sealed value, or returns [ErrForgotten] or [ErrDamaged].
func (v *Vault) Open(ctx context.Context, user, field string, sealed []byte) ([]byte, error) {
	if len(sealed) < headerSize || sealed[0] != sealFormat {
		return nil, ErrDamaged
	}
	key, err := v.keys.Get(ctx, user)
	if errors.Is(err, ErrNotFound) {
		return nil, ErrForgotten
	} else if err != nil {
		return nil, err
	}
	aead, header, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(sealed, header) {
		return nil, ErrForgotten
	}
	value, err := aead.Open(nil, nil, sealed[headerSize:], pair(user, field))
	if err != nil {
		return nil, ErrDamaged
	}
	return value, nil
}

// Forget destroys a user's key. A later Seal makes a new one, which opens nothing from before.
func (v *Vault) Forget(ctx context.Context, user string) error { return v.keys.Destroy(ctx, user) }

func newCipher(key []byte) (aead cipher.AEAD, header []byte, err error) {
	block, err := aes.NewCipher(key)
	if err == nil {
		aead, err = cipher.NewGCMWithRandomNonce(block)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("retention: the stored key: %w", err)
	}
	sum := sha256.Sum256(key)
	return aead, append([]byte{sealFormat}, sum[:headerSize-1]...), nil
}
