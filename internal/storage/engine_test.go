package storage

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

func (f *fixture) expectRefusal(want string) {
	f.t.Helper()
	if err := f.tryOpen(); err == nil || !strings.Contains(err.Error(), want) {
		f.t.Fatalf("Open: %v; want an error with %q", err, want)
	}
}

func (f *fixture) editFile(path string, change func([]byte) []byte) {
	data, err := disk.ReadFile(f.fs, path)
	f.must(err)
	file, err := f.fs.Create(path, vfs.WriteCategoryUnspecified)
	f.must(err)
	_, err = file.Write(change(data))
	f.must(errors.Join(err, file.Close()))
}

func flipAt(offset int) func([]byte) []byte {
	return func(data []byte) []byte {
		data[offset] ^= 1
		return data
	}
}

func TestOpenRefuses(t *testing.T) {
	const manifestPath = "/data/tables/01000000000000000000000000000000/MANIFEST"
	for name, c := range map[string]struct {
		harm func(f *fixture)
		want string
	}{
		"a newer format": {func(f *fixture) {
			f.editFile("/data/CATALOG", func(data []byte) []byte { return []byte(strings.Replace(string(data), "format 1", "format 2", 1)) })
		}, "has format 2"},
		"a damaged catalog":  {func(f *fixture) { f.editFile("/data/CATALOG", flipAt(60)) }, "CATALOG is damaged"},
		"a damaged manifest": {func(f *fixture) { f.editFile(manifestPath, flipAt(60)) }, "MANIFEST is damaged"},
		"a lost catalog":     {func(f *fixture) { f.must(f.fs.Remove("/data/CATALOG")) }, "no CATALOG"},
		"a lost manifest":    {func(f *fixture) { f.must(f.fs.Remove(manifestPath)) }, "MANIFEST"},
		"a lost file":        {func(f *fixture) { f.must(f.fs.Remove(f.files(".sst")[0])) }, "is missing"},
		"a damaged log":      {func(f *fixture) { f.editFile(f.files(".log")[0], flipAt(40)) }, ".log is damaged at offset 0"},
		"a test clock":       {func(f *fixture) { f.options.TestClock = true }, "without a test clock"},
	} {
		t.Run(name, func(t *testing.T) {
			options := testOptions()
			options.TestClock = false
			f := newFixtureWith(t, options, spec(1, 0))
			f.insert(keyOf("p", 1), "flushed", 0)
			f.flush()
			f.insert(keyOf("p", 2), "logged", 0)
			f.insert(keyOf("p", 3), "logged", 0)
			f.abandon()
			c.harm(f)
			before := fmt.Sprint(f.files(""))
			f.expectRefusal(c.want)
			if after := fmt.Sprint(f.files("")); after != before {
				t.Errorf("the directory changed from %s to %s", before, after)
			}
		})
	}
}

func TestDirectoryIsLocked(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	if _, err := Open(f.options); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Fatalf("second Open: %v", err)
	}
}

func TestDamagedFileGivesAnErrorThatNamesIt(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1), "value", 0)
	f.close()
	path := f.files(".sst")[0]
	f.editFile(path, flipAt(20))
	f.open()
	r := f.table.NewReader(f.now())
	defer r.Close()
	if r.Get(keyOf("p", 1)) || r.Err() == nil || !strings.Contains(r.Err().Error(), path) {
		t.Errorf("Get: %v", r.Err())
	}
	if err := f.Compact(f.table); err == nil || len(f.files(".sst")) != 1 {
		t.Errorf("Compact: %v, leaving %v", err, f.files(".sst"))
	}
}

func TestReaderReportsUnsyncedWritesThatItDependsOn(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1), "synced", 0)
	f.insert(keyOf("q", 1), "synced", 0)
	var m Mutation
	m.Put(f.table, keyOf("p", 1), []row.Cell{row.NewTombstone(row.DeletionColumn, nil, f.stamp(), f.now())})
	p, err := f.Apply(&m)
	f.must(err)
	for name, c := range map[string]struct {
		read  func(*Reader)
		waits bool
	}{
		"the deleted row":   {func(r *Reader) { r.Get(keyOf("p", 1)) }, true},
		"its partition":     {func(r *Reader) { r.Seek(row.AllRows(partitionNamed("p")), false) }, true},
		"the table":         {func(r *Reader) { r.Seek(row.Span{}, false) }, true},
		"another partition": {func(r *Reader) { r.Get(keyOf("q", 1)) }, false},
	} {
		r := f.table.NewReader(f.now())
		if c.read(r); (r.Position() == p) != c.waits || r.Position() > p {
			t.Errorf("%s: position %d, with the delete at %d", name, r.Position(), p)
		}
		r.Close()
	}
}

func TestReaderKeepsItsSnapshot(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insertRows("p", 0, 300, 0)
	f.restart() // so that the file is not open yet
	f.insertRows("p", 300, 600, 0)
	r := f.table.NewReader(f.now())
	defer r.Close()
	for i := range 600 {
		f.deleteRow(keyOf("p", i))
	}
	f.insertRows("p", 600, 900, 0)
	f.must(f.Compact(f.table))
	f.must(f.Truncate(f.table))
	rows := 0
	for r.Seek(row.Span{}, false); r.Next(); {
		rows++
	}
	if rows != 600 || r.Err() != nil {
		t.Errorf("read %d rows, error %v; want 600", rows, r.Err())
	}
}

func TestFailedSyncIsNeverRetriedIntoSuccess(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1), "safe", 0)
	f.fs.OnWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData {
			return errorfs.ErrInjected
		}
		return nil
	})
	var m Mutation
	m.Put(f.table, keyOf("q", 1), f.inserted("unsafe", f.stamp(), 0))
	p, err := f.Apply(&m)
	f.must(err)
	first := f.WaitDurable(p)
	f.fs.OnWrite(nil)
	_, later := f.Apply(&m)
	for _, err := range []error{first, f.WaitDurable(p), later, f.Flush(f.table)} {
		if !errors.Is(err, errorfs.ErrInjected) {
			t.Errorf("got %v, want the sync's error", err)
		}
	}
	f.powerLoss()
	f.expect("safe")
}

// TestEachFailedWriteLosesNothing fails each call of a flush and a compaction in turn.
func TestEachFailedWriteLosesNothing(t *testing.T) {
	for failAt, reached := 0, true; reached; failAt++ {
		f := newFixture(t, spec(1, 0))
		f.insert(keyOf("p", 1), "one", 0)
		f.insert(keyOf("p", 2), "deleted", 0)
		f.flush()
		f.deleteRow(keyOf("p", 2))
		f.insert(keyOf("p", 3), "three", day)
		calls := 0
		f.fs.OnWrite(func(errorfs.Op) error {
			if calls++; calls-1 == failAt {
				return errorfs.ErrInjected
			}
			return nil
		})
		if err := f.Compact(f.table); err != nil && !errors.Is(err, errorfs.ErrInjected) {
			t.Fatalf("call %d: %v", failAt, err)
		}
		reached = calls > failAt
		f.expect("one three")
		f.fs.OnWrite(nil)
		_ = f.Compact(f.table) // it is refused if the failure left the disk in doubt
		f.powerLoss()
		f.expect("one three")
		f.abandon()
	}
}

// TestBatchesAreIsolatedUnderLoad runs the real goroutines, with so little memory that they
// flush and compact all the while.
func TestBatchesAreIsolatedUnderLoad(t *testing.T) {
	options := testOptions()
	options.manual, options.Memory, options.Wall = false, 512<<10, time.Now
	f := newFixtureWith(t, options, spec(1, 0))
	const width, rounds = 40, 150
	var all sync.WaitGroup
	for _, partition := range []string{"p", "q", "r"} {
		all.Go(func() {
			for round := range rounds {
				var m Mutation
				for i := range width {
					m.Put(f.table, keyOf(partition, i), f.inserted(fmt.Sprint(round), row.Timestamp(round+1), int32(1+i%2*day)))
				}
				if _, err := f.Apply(&m); err != nil {
					t.Error(err)
				}
				if stats := f.table.Stats(); stats.MemtableBytes > options.Memory/2 {
					t.Errorf("the memtables take %d bytes", stats.MemtableBytes)
				}
			}
		})
		all.Go(func() {
			for range rounds {
				r, seen := f.table.NewReader(f.now()), map[string]int{}
				for r.Seek(row.AllRows(partitionNamed(partition)), false); r.Next(); {
					seen[string(r.Cells()[1].Value)]++
				}
				if len(seen) > 1 || r.Err() != nil {
					t.Errorf("a read saw parts of batches %v, error %v", seen, r.Err())
				}
				r.Close()
			}
		})
	}
	all.Wait()
	f.restart()
	f.expect(strings.TrimSpace(strings.Repeat(fmt.Sprint(rounds-1, " "), 3*width)))
}

func TestDroppedTableRefusesWritesAndLeavesNoFile(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1), "flushed", 0)
	f.flush()
	f.insert(keyOf("p", 2), "logged", 0)
	var m Mutation
	m.Put(f.table, keyOf("p", 3), f.inserted("late", f.stamp(), 0))
	f.alter()
	if _, err := f.Apply(&m); !errors.Is(err, ErrDropped) {
		t.Errorf("Apply: %v", err)
	}
	f.powerLoss()
	f.wait(hour)
	f.expectErased("flushed", "logged")
}

func TestManyRangeDeletions(t *testing.T) {
	f := newFixture(t, spec(1, day))
	const rows = 1200
	f.insertRows("p", 0, rows, 0)
	for i := 0; i < rows; i += 3 {
		deleted := row.Span{Start: keyOf("p", i), End: keyOf("p", i+2)}
		f.put(f.table, partitionNamed("p").Deletions(), row.NewRangeDeletion(deleted, f.stamp(), f.now()))
		if i == 0 || i == rows/2 {
			f.flush()
		}
		f.expectAbsent(keyOf("p", i/2/3*3+1))
	}
	f.expect(strings.TrimSpace(strings.Repeat("value ", rows/3)))
}

func TestRowThatTiedWritesLeaveDeadStillHides(t *testing.T) {
	f := newFixture(t, spec(1, hour))
	key := keyOf("p", 1)
	f.put(f.table, key, f.value(columnA, "old", 1, 0))
	f.flush()
	f.put(f.table, key, row.NewTombstone(columnA, nil, 2, f.now()), f.value(columnB, "b", 2, 0))
	f.put(f.table, key, f.value(columnA, "a", 2, 0), row.NewTombstone(columnB, nil, 2, f.now()))
	f.expect("")
}
