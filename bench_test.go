package ebb_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/ebbdb/ebb"
)

const benchKeys = 100_000

var benchValue = strings.Repeat("v", 100)

// among shares b.N calls of do among one goroutine, and then among 64.
func among(b *testing.B, do func(key int) error) {
	for _, goroutines := range []int{1, 64} {
		b.Run(fmt.Sprint("goroutines=", goroutines), func(b *testing.B) {
			b.ReportAllocs()
			var wg sync.WaitGroup
			for first := range goroutines {
				wg.Go(func() {
					for i := first; i < b.N; i += goroutines {
						if err := do(i % benchKeys); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			wg.Wait()
		})
	}
}

func onDisk(b *testing.B, opts ebb.Options) *ebb.DB {
	opts.Keyspace = "ks"
	db, err := ebb.Open(b.TempDir(), &opts)
	return setUp(b, db, err, kv+" WITH default_time_to_live = 3600")
}

func BenchmarkWrite(b *testing.B) {
	for _, sync := range []string{"always", "periodic"} {
		b.Run("sync="+sync, func(b *testing.B) {
			db, ctx := onDisk(b, ebb.Options{SyncPeriodic: sync == "periodic"}), b.Context()
			among(b, func(key int) error {
				_, err := db.Exec(ctx, put, key, benchValue)
				return err
			})
		})
	}
}

func BenchmarkPointRead(b *testing.B) {
	db := onDisk(b, ebb.Options{SyncPeriodic: true})
	for key := range benchKeys {
		exec(b, db, put, key, benchValue)
	}
	exec(b, db, "FLUSH")
	among(b, func(key int) error {
		var v string
		return db.QueryRow(context.Background(), get, key).Scan(&v)
	})
}
