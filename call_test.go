package ebb

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

const insert = "INSERT INTO t (k) VALUES (1)"

// openWithSync returns a database with a table t. From then on, it calls sync before syncing any file.
func openWithSync(t *testing.T, sync func() error) *DB {
	var armed atomic.Bool
	db, err := open(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if armed.Load() && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			return sync()
		}
		return nil
	})), "data", &Options{Keyspace: "ks"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for _, cql := range []string{
		"CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE t (k int PRIMARY KEY)",
		"INSERT INTO t (k) VALUES (0)",
	} {
		if _, err := db.Exec(t.Context(), cql); err != nil {
			t.Fatal(err)
		}
	}
	armed.Store(true)
	return db
}

func TestCancelWhileWaitingForTheDisk(t *testing.T) {
	for _, cql := range []string{insert, "FLUSH", "DROP TABLE t"} {
		t.Run(cql, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			db := openWithSync(t, func() error {
				cancel()
				<-t.Context().Done()
				return nil
			})
			if _, err := db.Exec(ctx, cql); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			if cql != insert {
				return
			}
			// A read of that row must wait for the same sync.
			ctx, cancel = context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			if _, err := db.Query(ctx, "SELECT * FROM t WHERE k = 1"); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the read got %v", err)
			}
		})
	}
}

func TestFailedSyncIsTheAnswer(t *testing.T) {
	full := errors.New("disk full")
	db := openWithSync(t, func() error { return full })
	for _, cql := range []string{insert, "SELECT * FROM t WHERE k = 1"} {
		_, err := db.Exec(context.Background(), cql)
		if e, ok := errors.AsType[*Error](err); !ok || e.Code != CodeServer || !errors.Is(err, full) {
			t.Errorf("%s: got %v", cql, err)
		}
	}
}
