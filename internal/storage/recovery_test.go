package storage

import (
	"errors"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// killAfter has the disk take n more calls, and then none. It returns whether that has happened.
func (f *fixture) killAfter(n int) (killed func() bool) {
	f.fs.OnWrite(func(errorfs.Op) error {
		if n--; n < 0 {
			return errors.New("killed")
		}
		return nil
	})
	return func() bool { return n < 0 }
}

func (f *fixture) contents() (all string) {
	for _, f.table = range f.Tables() {
		all += fmt.Sprintf("%s: %s; ", f.table.Spec().Name, f.values())
	}
	return all
}

// A killed process leaves changes that are visible but not synced. The next one builds on them.
func TestKillAtAnyCallAndThenPowerLoss(t *testing.T) {
	for n, killed := 0, true; killed; n++ {
		f := newFixture(t, spec(1, 0), spec(2, 0))
		f.put(f.Table(TableID{2}), keyOf("p", 0), f.inserted("flushed", f.stamp(), 0)...)
		f.flush()
		f.insert(keyOf("p", 1), "logged", 0)

		wasKilled := f.killAfter(n)
		_ = f.Flush(f.Tables()...)
		_ = f.SetCatalog(nil, []TableSpec{spec(1, 0), spec(3, 0)})
		killed = wasKilled()
		f.fs.OnWrite(nil)
		f.abandon()

		f.open()
		for _, table := range f.Tables() {
			f.put(table, keyOf("p", 2), f.inserted("acknowledged", f.stamp(), 0)...)
		}
		want := f.contents()
		crashed := f.fs.Crash(f.rng, 0)
		f.abandon()
		f.fs = crashed
		if err := f.tryOpen(); err != nil {
			t.Errorf("killed at call %d: %v", n, err)
		} else if got := f.contents(); got != want {
			t.Errorf("killed at call %d: the tables hold %q, want %q", n, got, want)
		}
		f.abandon()
	}
}

func TestReaderOutlastsDropOfItsTable(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1), "value", 0)
	f.flush()
	r := f.table.NewReader(f.now())
	defer r.Close()
	f.alter()
	if !r.Get(keyOf("p", 1)) {
		t.Fatalf("the row has left the reader's snapshot: %v", r.Err())
	}
}
