package retention

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"
)

const (
	keysSchemaOnEbb = `CREATE TABLE IF NOT EXISTS {table} (user text PRIMARY KEY, secret blob)
  WITH ID = {id} AND retention = {'erase_within': {seconds}}`
	keysSchema = `CREATE TABLE IF NOT EXISTS {table} (user text PRIMARY KEY, secret blob)
  WITH ID = {id} AND compaction = {'class': 'LeveledCompactionStrategy'}`
	keyRead    = `SELECT secret FROM {table} WHERE user = ?`
	keyAdd     = `UPDATE {table} SET secret = ? WHERE user = ? IF secret = null`
	keyDestroy = `DELETE FROM {table} WHERE user = ? IF EXISTS`
)

// KeyTable is the default [KeyStore]: the table user_keys, in a keyspace of its own.
type KeyTable struct{ table table }

// OpenKeyTable returns the keys in a keyspace, which exists and is not db's own, so that it can be left
// out of backups.
//
// A table that it creates on Ebb has a destroyed key wiped from the disk within eraseWithin. Cassandra
// has no such setting, and a warning is logged: there the key cannot be queried, but stays on disk until
// both this table and system.paxos have been compacted and the commit log has been recycled.
func OpenKeyTable(ctx context.Context, db *DB, keyspace string, eraseWithin TTL) (*KeyTable, error) {
	if err := errors.Join(checkName(keyspace, maxName), eraseWithin.atLeast(time.Second)); err != nil {
		return nil, err
	}
	if keyspace == db.keyspace {
		return nil, errors.New("retention: keys need a keyspace of their own, or they would be backed up with the data")
	}
	keys := *db
	keys.keyspace = keyspace
	t, err := keys.open(ctx, "user_keys", keysSchemaOnEbb, "{seconds}", strconv.Itoa(int(eraseWithin.seconds)))
	if err != nil && strings.Contains(err.Error(), "Unknown property 'retention'") {
		db.logger.Warn("this server has no erase_within: destroyed keys stay on its disks until they are compacted", "keyspace", keyspace)
		t, err = keys.open(ctx, t.name, keysSchema)
	}
	if err != nil {
		return nil, err
	}
	return &KeyTable{t}, nil
}

// Get implements [KeyStore].
func (k *KeyTable) Get(ctx context.Context, user string) (key []byte, err error) {
	err = k.table.scan(ctx, k.table.query(keyRead, user), &key)
	return key, err
}

// Add implements [KeyStore].
func (k *KeyTable) Add(ctx context.Context, user string, key []byte) ([]byte, error) {
	// Sent once only: a second copy that was delayed past a Destroy would restore the key.
	o, err := k.table.once(ctx, keyAdd, key, user)
	if err != nil {
		return nil, err
	}
	if !o.applied {
		key, _ = o.current["secret"].([]byte)
	}
	return key, nil
}

// Destroy implements [KeyStore].
func (k *KeyTable) Destroy(ctx context.Context, user string) error {
	// Sent once only: a second copy that was delayed would destroy the user's next key.
	_, err := k.table.once(ctx, keyDestroy, user)
	return err
}
