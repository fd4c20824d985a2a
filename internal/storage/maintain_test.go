package storage

import (
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

func (f *fixture) rowsOfClass(class bucket.Class) (rows int64) {
	for _, r := range f.table.version.Load().runs {
		if r.summary.First().Class == class {
			rows += r.summary.Rows
		}
	}
	return rows
}

// onNewFile calls do before each data file of a table is created.
func (f *fixture) onNewFile(t *Table, do func()) {
	f.fs.OnWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.HasPrefix(op.Path, t.dir.Path) && strings.HasSuffix(op.Path, ".sst") {
			do()
		}
		return nil
	})
}

func TestGateReadsALargeCollectionOnce(t *testing.T) {
	const elements = 20_000
	f := newFixture(t, spec(1, 0))
	var values, tombstones []row.Cell
	for i := range uint32(elements) {
		path := binary.BigEndian.AppendUint32(nil, i)
		values = append(values, row.NewValue(columnSet, path, nil, 1, 0, f.now()))
		tombstones = append(tombstones, row.NewTombstone(columnSet, path, 2, f.now()))
	}
	f.put(f.table, keyOf("p", 1), values...)
	f.flush()
	f.put(f.table, keyOf("p", 1), tombstones...)
	f.flush()
	f.wait(1)
	f.expect("")
}

func TestHeldTombstonesGoOnceTheyHideNothing(t *testing.T) {
	const rows = 2000
	s := spec(1, hour)
	f := newFixture(t, s)
	f.insertRows("cleaned", 0, rows, 0)
	f.flush()
	f.insertRows("kept", 0, 10*rows, 0)
	f.flush()
	f.wait(2 * minute)

	s.Compaction.Disabled = true
	f.alter(s)
	var m Mutation
	for i := range rows {
		m.Put(f.table, keyOf("cleaned", i), []row.Cell{row.NewTombstone(row.DeletionColumn, nil, f.stamp(), f.now())})
	}
	_, err := f.Apply(&m)
	f.must(err)
	f.deleteRow(keyOf("kept", 7))
	f.flush()
	f.wait(2 * hour)

	s.Compaction.Disabled = false
	f.alter(s)
	f.wait(1)
	f.wait(2 * minute)
	if held := f.rowsOfClass(bucket.Held); held > 1 {
		t.Fatalf("%d tombstones are held, and only one hides anything", held)
	}
}

func TestShortestEraseWithinLetsMaintenanceEnd(t *testing.T) {
	s := spec(1, 0)
	s.EraseWithin = 1
	f := newFixture(t, s)
	for range 10 {
		worked, err := f.table.maintain()
		if f.must(err); !worked {
			return
		}
	}
	t.Fatal("an empty table always has work")
}

func TestSweepsThatAreAlwaysDueLeaveTimeToMerge(t *testing.T) {
	s := spec(1, 0)
	s.EraseWithin = minute
	f := newFixture(t, s)
	for i := range compaction.MaxRuns + 5 {
		f.insert(keyOf("p", i), "value", 0)
		f.clock.Advance(time.Minute)
		_, err := f.table.maintain()
		f.must(err)
	}
	if runs := f.table.Stats().Runs; runs > compaction.MaxRuns {
		t.Fatalf("the table has %d runs", runs)
	}
}

func TestBusyTableDoesNotStarveTheOthers(t *testing.T) {
	f := newFixture(t, spec(1, 0), spec(2, 0))
	busy := f.Table(TableID{2})
	f.insert(keyOf("p", 1), "value", minute)
	for i := range 4 {
		f.put(busy, keyOf("p", i), f.inserted("value", f.stamp(), 0)...)
		f.flush()
	}
	f.onNewFile(busy, func() { f.clock.Advance(time.Hour) })
	f.must(f.maintainTables(false))
	if files := f.table.Stats().Files; files > 0 {
		t.Fatal("a file that expired during another table's merge is still there")
	}
}

func TestInterruptedCompactStartsAgain(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insertRows("p", 0, 2*rowsPerTurn, 0)
	f.flush()
	// What a second COMPACT does, while the first writes its file.
	attempts := 0
	f.fs.OnWrite(func(op errorfs.Op) error {
		switch {
		case !strings.HasSuffix(op.Path, ".sst"):
		case op.Kind == errorfs.OpCreate && attempts == 0:
			attempts++
			f.table.interrupted.Store(1)
		case op.Kind == errorfs.OpRemove:
			f.table.interrupted.Store(0)
		}
		return nil
	})
	if err := f.Compact(f.table); err != nil || f.table.Stats().BytesRewritten == 0 {
		t.Fatalf("the table was not compacted: %v", err)
	}
}

// A rewrite must not purge by a time later than its view of the memtable.
func TestLateWriteJustBeforeGraceEndsStillLoses(t *testing.T) {
	wall, onRead := start, func() {}
	options := testOptions()
	options.TestClock, options.Wall = false, func() time.Time { onRead(); return wall }
	f := newFixtureWith(t, options, spec(1, minute))
	late := f.inserted("late", f.stamp(), 0)
	f.deleteRow(keyOf("p", 1))
	f.flush()
	onRead = func() {
		onRead = func() {}
		f.put(f.table, keyOf("p", 1), late...)
		wall = wall.Add(2 * time.Minute)
	}
	f.must(f.table.compact())
	f.expect("")
}

func TestLongRewriteLetsGoOfFlushedMemtables(t *testing.T) {
	s := spec(1, 0)
	s.Compression, s.Compaction.FileSize = NoCompression, 32<<10
	f := newFixture(t, s)
	f.insertRows("p", 0, 20*rowsPerTurn, 0)
	last := keyOf("p", 20*rowsPerTurn)
	f.deleteRow(last)
	f.flush()
	f.put(f.table, last, f.inserted("deleted", 1, 0)...)

	memtable, files, freed := weak.Make(f.table.active), 0, false
	f.fs.OnWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".sst") {
			if files++; files == 1 {
				f.flush()
			}
			runtime.GC()
			freed = memtable.Value() == nil
		}
		return nil
	})
	f.must(f.table.compact())
	if !freed {
		t.Fatalf("a flushed memtable was still in memory %d files later", files)
	}
	if strings.Contains(f.values(), "deleted") {
		t.Fatal("the gate lost sight of a value that was flushed meanwhile")
	}
}

func TestErasureDoesNotWaitForMergesOfOtherTables(t *testing.T) {
	specs := []TableSpec{spec(1, 0)}
	for i := range byte(compactors) {
		specs = append(specs, spec(2+i, 0))
		specs[1+i].Compaction.Disabled = true
	}
	options := testOptions()
	options.manual = false
	f := newFixtureWith(t, options, specs...)
	f.insert(keyOf("p", 1), "secret", minute)
	for i := range 4 {
		for _, other := range f.Tables()[1:] {
			f.put(other, keyOf("p", i), f.inserted("value", f.stamp(), 0)...)
		}
		f.flush()
	}

	merging, erased, done := make(chan struct{}, 2*compactors), make(chan struct{}, 1), make(chan struct{})
	defer close(done)
	own := f.table.dir.Path
	f.fs.OnWrite(func(op errorfs.Op) error {
		switch {
		case !strings.HasSuffix(op.Path, ".sst"):
		case op.Kind == errorfs.OpRemove && strings.HasPrefix(op.Path, own):
			wake(erased)
		case op.Kind == errorfs.OpFileSyncData && !strings.HasPrefix(op.Path, own):
			wake(merging)
			<-done
		}
		return nil
	})
	for i := 1; i < len(specs); i++ {
		specs[i].Compaction.Disabled = false
		f.alter(slices.Clone(specs)...)
		<-merging
	}
	specs[0].EraseWithin = minute
	f.clock.Advance(2 * time.Minute)
	f.alter(specs...)
	select {
	case <-erased:
	case <-time.After(5 * time.Second):
		t.Fatal("the expired value is still on disk")
	}
}
