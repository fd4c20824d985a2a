package commitlog_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
	"github.com/ebbdb/ebb/internal/storage/crashfs"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

const firstSegment = "/0000000000000001.log"

func open(fs vfs.FS) (*commitlog.Log, []string, error) { return openAfter(fs, 0) }

func openAfter(fs vfs.FS, trimmed commitlog.Position) (*commitlog.Log, []string, error) {
	var replayed []string
	log, _, err := commitlog.Open(commitlog.Options{FS: fs, Dir: "/", Salt: 7, Trimmed: trimmed, ClockState: func() clock.State { return clock.State{} }},
		func(_ commitlog.Position, mutation []byte) error {
			replayed = append(replayed, string(mutation))
			return nil
		})
	return log, replayed, err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write syncs each mutation in a record of its own.
func write(t *testing.T, fs vfs.FS, mutations ...string) {
	log, _, err := open(fs)
	must(t, err)
	for _, m := range mutations {
		p, _, err := log.Append([]byte(m))
		must(t, errors.Join(err, log.Sync(p)))
	}
	must(t, log.Rotate())
}

func replace(t *testing.T, fs vfs.FS, data []byte) {
	f, err := fs.Create(firstSegment, vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = f.Write(slices.Clone(data))
	must(t, errors.Join(err, f.Close()))
}

func TestEveryFlippedByteIsReportedUnlessInTheLastRecord(t *testing.T) {
	fs := vfs.NewMem()
	write(t, fs, "one", "two", "six")
	whole, err := disk.ReadFile(fs, firstSegment)
	must(t, err)
	recordSize := len(whole) / 3
	for i := range whole {
		whole[i] ^= 0x10
		replace(t, fs, whole)
		whole[i] ^= 0x10
		_, replayed, err := open(fs)
		var damage *disk.CorruptionError
		if i >= 2*recordSize {
			if err != nil || !slices.Equal(replayed, []string{"one", "two"}) {
				t.Fatalf("byte %d: replayed %v, error %v", i, replayed, err)
			}
		} else if !errors.As(err, &damage) || damage.Offset != int64(i/recordSize*recordSize) {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
}

func TestLogGoesOnAfterEveryTornTail(t *testing.T) {
	fs := vfs.NewMem()
	write(t, fs, "one", "two")
	whole, err := disk.ReadFile(fs, firstSegment)
	must(t, err)
	for length := range whole {
		fs := vfs.NewMem()
		replace(t, fs, whole[:length])
		write(t, fs, "next")
		want := append([]string{"one"}[:length/(len(whole)/2)], "next")
		if _, replayed, err := open(fs); err != nil || !slices.Equal(replayed, want) {
			t.Fatalf("%d bytes: replayed %v, error %v; want %v", length, replayed, err, want)
		}
	}
}

func TestLossBeforeTheLastSegmentIsReported(t *testing.T) {
	for name, harm := range map[string]func(fs vfs.FS, first []byte){
		"cut short": func(fs vfs.FS, first []byte) { replace(t, fs, first[:len(first)-1]) },
		"missing":   func(fs vfs.FS, _ []byte) { must(t, fs.Remove(firstSegment)) },
	} {
		fs := vfs.NewMem()
		write(t, fs, "one", "two")
		write(t, fs, "three")
		first, err := disk.ReadFile(fs, firstSegment)
		must(t, err)
		harm(fs, first)
		var damage *disk.CorruptionError
		if _, _, err := open(fs); !errors.As(err, &damage) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestConcurrentWritersSurviveAPowerLoss(t *testing.T) {
	fs := crashfs.New()
	log, _, err := open(fs)
	must(t, err)
	var all sync.WaitGroup
	for writer := range 16 {
		all.Go(func() {
			for i := range 50 {
				p, _, err := log.Append(fmt.Append(nil, writer, i))
				if err = errors.Join(err, log.Sync(p)); err != nil || log.Durable() < p {
					t.Errorf("durable %d after the sync of %d: %v", log.Durable(), p, err)
				}
			}
		})
	}
	all.Wait()
	if _, replayed, err := open(fs.Crash(rand.New(rand.NewPCG(1, 1)), 0)); err != nil || len(replayed) != 16*50 {
		t.Errorf("replayed %d, error %v", len(replayed), err)
	}
}

func TestOneSyncCoversAllThatWaits(t *testing.T) {
	fs := crashfs.New()
	log, _, err := open(fs)
	must(t, err)
	var syncs atomic.Int32
	fs.OnWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData {
			syncs.Add(1)
		}
		return nil
	})
	for range 100 {
		_, _, err := log.Append([]byte("mutation"))
		must(t, err)
	}
	for p := range commitlog.Position(100) {
		must(t, log.Sync(p+1))
	}
	if syncs.Load() != 1 {
		t.Errorf("%d syncs, want 1", syncs.Load())
	}
}

func TestReusedFileReplaysOnlyWhatIsNew(t *testing.T) {
	fs := crashfs.New()
	log, _, err := open(fs)
	must(t, err)
	sync := func(mutation string) {
		p, _, err := log.Append([]byte(mutation))
		must(t, errors.Join(err, log.Sync(p)))
	}
	for range 3 {
		sync("old")
	}
	must(t, log.Rotate())
	must(t, log.Trim(log.Trimmable(3), true))
	sync("new")
	if names, _ := fs.List("/"); len(names) != 1 || !log.Holds(3) {
		t.Errorf("the log has files %v, and holds the old mutations: %t", names, log.Holds(3))
	}
	if _, replayed, err := openAfter(fs.Crash(rand.New(rand.NewPCG(1, 1)), 0), 3); err != nil || !slices.Equal(replayed, []string{"new"}) {
		t.Errorf("replayed %v, error %v", replayed, err)
	}
	must(t, log.Rotate())
	must(t, log.Trim(log.Trimmable(4), true))
	must(t, log.RemoveSpares())
	if names, _ := fs.List("/"); len(names) > 0 || log.Holds(4) {
		t.Errorf("%v are left", names)
	}
}
