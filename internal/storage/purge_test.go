package storage

import (
	"fmt"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/row"
)

func TestShortLivedOverwriteOfPermanentValueFlushedApartWithGraceZero(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insertRows("bulk", 0, 500, 0) // so that little of the run is hidden, and it is not rewritten
	f.insert(keyOf("p", 1), "forever", 0)
	f.flush()
	f.insert(keyOf("p", 1), "brief", 60)
	f.insert(keyOf("p", 2), "hides nothing", 60)
	f.flush()
	for range 3 {
		f.wait(hour)
		f.restart()
		f.expectAbsent(keyOf("p", 1))
	}
	f.expectErased("brief", "hides nothing")
	for _, r := range f.table.version.Load().runs {
		if !r.summary.HasValues() && r.summary.Rows != 1 {
			t.Errorf("%d dead rows are held, but only one hides anything", r.summary.Rows)
		}
	}
	f.must(f.Compact(f.table))
	f.expectErased("forever")
	if runs := f.table.Stats().Runs; runs != 1 {
		t.Errorf("%d runs are left, want only the permanent one", runs)
	}
}

func (f *fixture) expectAbsent(key row.Key) {
	f.t.Helper()
	r := f.table.NewReader(f.now())
	defer r.Close()
	if r.Get(key) || r.Err() != nil {
		f.t.Fatalf("got %s, error %v; want no row", describeRow(key, r.Cells()), r.Err())
	}
}

func TestPurgeWhileOlderWriteIsInMemtable(t *testing.T) {
	f := newFixture(t, spec(1, 30))
	older := f.stamp()
	f.deleteRow(keyOf("p", 1))
	f.flush()
	f.put(f.table, keyOf("p", 1), f.inserted("late", older, 0)...)
	f.wait(60)
	if f.table.Stats().MemtableBytes == 0 {
		t.Fatal("the write has left the memtable, so this tests nothing")
	}
	f.expect("")
	f.powerLoss()
	f.expect("")
	f.wait(hour)
	f.wait(hour)
	f.expect("")
	if files := f.files(".sst"); len(files) > 0 {
		t.Errorf("once the write is flushed both can go, but %v are left", files)
	}
}

func TestReplayAfterTombstoneWasPurged(t *testing.T) {
	f := newFixture(t, spec(1, 0), spec(2, 0))
	f.put(f.Table(TableID{2}), keyOf("pins the log", 0), f.inserted("idle", f.stamp(), 0)...)
	f.insert(keyOf("p", 1), "deleted", 0)
	f.must(f.Flush(f.table))
	f.deleteRow(keyOf("p", 1))
	f.must(f.Compact(f.table))
	if len(f.files(".sst")) > 0 || len(f.filesWith("deleted")) == 0 {
		t.Fatal("want the tombstone purged, and the write still in the log")
	}
	f.powerLoss()
	f.expect("")
}

func TestReplayAfterTruncate(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1), "flushed", 0)
	f.flush()
	f.insert(keyOf("p", 2), "logged", 0)
	f.must(f.Truncate(f.table))
	f.put(f.table, keyOf("p", 3), f.inserted("after", 1, 0)...)
	f.powerLoss()
	f.expect("after")
}

func TestExpiredValueBesidePermanentOneLeavesTheDisk(t *testing.T) {
	f := newFixture(t, spec(1, 10*day))
	ts := f.stamp()
	f.put(f.table, keyOf("p", 1), f.value(columnA, "stays", ts, 0), f.value(columnB, "secret", ts, 30*minute))
	f.wait(29 * minute)
	f.expect("stays secret")
	f.wait(3 * minute)
	f.expect("stays")
	f.expectErased("secret")
}

func TestExpiredValueLeavesTheLogOfAnIdleServer(t *testing.T) {
	f := newFixture(t, spec(1, 10*day))
	f.insert(keyOf("p", 1), "secret", 10)
	f.wait(10 + 3*minute)
	f.expectErased("secret")
}

func TestWhollyExpiredTablePastGraceLeavesNoFile(t *testing.T) {
	f := newFixture(t, spec(1, day))
	for i, ttl := range []int32{minute, hour, day, 30 * day} {
		f.insertRows(fmt.Sprint("p", i), 0, 100, ttl)
		f.deleteRow(keyOf("p0", i))
		f.wait(15 * minute)
	}
	f.wait(32 * day)
	if files := append(f.files(".sst"), f.files(".log")...); len(files) > 0 {
		t.Errorf("%v are left", files)
	}
}

func TestStubOutlivesValueUntilGraceEnds(t *testing.T) {
	f := newFixture(t, spec(1, day))
	older := f.stamp()
	f.insert(keyOf("p", 1), "expired", minute)
	f.wait(day - 1)
	f.must(f.Compact(f.table))
	f.expectErased("expired")
	f.put(f.table, keyOf("p", 1), f.inserted("late", older, 0)...)
	f.expect("")
}

func TestBucketsDropUnreadDespiteOverlapAndAnOldPermanentRow(t *testing.T) {
	f := newFixture(t, spec(1, 0))
	f.insert(keyOf("p", 1<<30), "immortal", 0)
	for i := range 40 {
		straggler := f.stamp()
		f.insertRows("p", i*100, i*100+99, day)
		f.wait(2 * hour)
		f.put(f.table, keyOf("p", i*100+99), f.inserted("value", straggler, day)...)
	}
	if stats := f.table.Stats(); stats.BytesDroppedUnread == 0 || stats.BytesExpiredByRewrite > 0 {
		t.Errorf("want expired files dropped whole, got %+v", stats)
	}
}

func TestHiddenRowsAreRewrittenAway(t *testing.T) {
	f := newFixture(t, spec(1, day))
	f.insertRows("p", 0, 4000, 0)
	f.flush()
	for i := range 2000 {
		f.deleteRow(keyOf("p", 2*i))
	}
	f.flush()
	f.wait(1)
	f.wait(2 * day)
	if runs := f.table.version.Load().runs; len(runs) != 1 || runs[0].summary.Rows != 2000 {
		t.Errorf("want one run of the 2000 live rows, got %+v", f.table.Stats())
	}
}

func TestDroppedColumnIsHiddenAtOnceAndThenRemoved(t *testing.T) {
	s := spec(1, day)
	f := newFixture(t, s)
	f.put(f.table, keyOf("p", 1), f.value(columnA, "kept", 1, 0), f.value(columnB, "dropped", 1, 0))
	f.put(f.table, keyOf("p", 2), f.value(columnB, "dropped", 1, 0))
	f.flush()
	s.Dropped = []row.ColumnID{columnB}
	f.alter(s)
	f.expect("kept")
	f.expectAbsent(keyOf("p", 2))
	f.wait(1)
	f.expectErased("dropped")
}

func TestEraseWithin(t *testing.T) {
	const deadline = 400
	s := spec(1, 10*day)
	f := newFixture(t, s, spec(2, 0))
	f.insertRows("bulk", 0, 2000, 0)
	f.insert(keyOf("old canary", 0), "old value canary", 0)
	f.insert(keyOf("p", 1), "overwritten canary", 0)
	f.insert(keyOf("deleted canary", 0), "deleted value canary", 0)
	f.insert(keyOf("partition canary", 0), "partition value canary", 0)
	f.flush()
	f.deleteRow(keyOf("old canary", 0))
	f.flush()
	s.EraseWithin = deadline
	f.alter(s, spec(2, 0))
	f.wait(7)

	f.put(f.Table(TableID{2}), keyOf("idle", 0), f.inserted("unflushed", f.stamp(), 0)...)
	f.insert(keyOf("expired canary", 0), "expired value canary", 1)
	f.insert(keyOf("p", 1), "new", 0)
	f.deleteRow(keyOf("deleted canary", 0))
	f.put(f.table, partitionNamed("partition canary").Deletions(), row.NewTombstone(row.DeletionColumn, nil, f.stamp(), f.now()))
	for i := range deadline * 3 / 4 / 10 { // the last quarter is for the work, which takes no time here
		if f.wait(10); i == 12 {
			f.powerLoss()
		}
	}
	f.wait(1)
	f.expectErased("canary")
	if len(f.filesWith("new")) == 0 || len(f.filesWith("unflushed")) == 0 {
		t.Error("live values have gone, or the search finds nothing")
	}
}

func TestClockAYearAheadForTenMinutesLosesNoRow(t *testing.T) {
	wall, options := start, testOptions()
	options.TestClock, options.Wall = false, func() time.Time { return wall }
	f := newFixtureWith(t, options, spec(1, 0))
	pass := func(d time.Duration) {
		for range d / time.Minute {
			wall = wall.Add(time.Minute)
			f.must(f.settle())
		}
	}
	f.insert(keyOf("p", 1), "flushed", day)
	f.flush()
	f.insert(keyOf("p", 2), "logged", day)

	wall = wall.AddDate(1, 0, 0)
	f.expect("")
	f.insert(keyOf("p", 3), "meanwhile", 0)
	f.powerLoss()
	pass(5 * time.Minute)
	f.restart()
	pass(5 * time.Minute)
	wall = wall.AddDate(-1, 0, 0)
	f.expect("flushed logged meanwhile")

	f.insert(keyOf("p", 4), "lease", 30)
	f.insert(keyOf("p", 5), "conditional", 0)
	pass(time.Minute)
	f.put(f.table, keyOf("p", 5), f.inserted("driver", row.Timestamp(wall.UnixMicro()), 0)...)
	f.expect("flushed logged meanwhile driver")
	pass(26 * time.Hour)
	f.expectErased("flushed", "logged")
}
