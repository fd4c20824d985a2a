package storage

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/crashfs"
)

var modelSeeds = flag.Int("seeds", 50, "histories that the model test runs")

// TestAgainstModel runs random histories of writes, clock moves, flushes, compactions, power
// losses and restarts, and compares reads with and without skipping against the model.
func TestAgainstModel(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if err := runHistory(t, uint64(seed), testOptions()); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestModelCatchesRemovedOverlapGate(t *testing.T) {
	options := testOptions()
	options.noGate = true
	for seed := range uint64(20) {
		if err := runHistory(t, seed, options); err != nil {
			t.Log(err)
			return
		}
	}
	t.Fatal("with no overlap gate, nothing came back")
}

type history struct {
	*fixture
	models       map[*Table]*model
	acknowledged Position
	latest       row.Timestamp
	width        int // rows in a partition
	truncating   *Table
}

// difference shows the first line at which two answers part.
func difference(got, want []string) string {
	for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
		got, want = got[1:], want[1:]
	}
	return fmt.Sprintf("got  %q\nwant %q", got[:min(1, len(got))], want[:min(1, len(want))])
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func runHistory(t *testing.T, seed uint64, options Options) error {
	rng := rand.New(rand.NewPCG(seed, 0))
	specs := []TableSpec{spec(1, 0), spec(2, 0)}
	for i := range specs {
		s := &specs[i]
		s.Grace, s.EraseWithin, s.KeepMarkers = pick[int32](rng, 0, 0, 40, 500, 10*day), pick[int32](rng, 0, 0, 0, 400), rng.IntN(5) == 0
		s.BlockSize, s.Compaction.FileSize = pick(rng, 0, 64), pick[int64](rng, 0, 300)
		s.Compaction.Threshold, s.Compaction.Window, s.Compaction.TicksPerSecond = pick(rng, 2, 4, 16), pick[int64](rng, 0, 20), 1
	}
	h := &history{fixture: newFixtureWith(t, options, specs...), models: map[*Table]*model{}, latest: 100, width: pick(rng, 3, 6, 30)}
	defer h.abandon()
	h.rng = rng
	for _, table := range h.Tables() {
		h.models[table] = new(model)
	}
	for step := range 150 {
		if err := h.stepOrCrash(); err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
		if step%3 == 0 {
			if err := h.check(h.anyTable()); err != nil {
				return fmt.Errorf("step %d: %w", step, err)
			}
		}
	}
	return nil
}

func (h *history) anyTable() *Table { return h.Table(TableID{pick[byte](h.rng, 1, 1, 1, 2)}) }

// stepOrCrash takes a step, and sometimes goes on from a power loss in the middle of it.
func (h *history) stepOrCrash() error {
	h.truncating = nil
	if h.rng.IntN(12) > 0 {
		h.step(h.rng.IntN(100))
		return nil
	}
	acknowledged, before := h.acknowledged, map[TableID]model{}
	crashed := h.crashDuring(func() {
		for table, m := range h.models {
			before[table.id] = model{slices.Clone(m.writes)}
		}
		h.step(50 + h.rng.IntN(50))
	})
	last, truncating := h.lastPosition(), h.truncating
	h.abandon()
	h.fs = crashed
	if h.rng.IntN(3) == 0 { // and again, in recovery
		again := h.crashDuring(h.open)
		h.abandon()
		h.fs = again
	}
	h.reopen()

	recovered := h.lastPosition()
	if recovered < acknowledged {
		return fmt.Errorf("mutation %d was acknowledged, but recovery ends at %d", acknowledged, recovered)
	}
	for table, m := range h.models {
		if truncating != nil && table.id == truncating.id && (table.Stats().Runs > 0 || table.flushed < truncating.written) {
			*m = before[table.id] // the truncate did not happen
		}
		m.keep(0, min(recovered, last))
	}
	h.acknowledged = recovered
	return nil
}

// crashDuring returns the disk as a power loss at some write of an action, or just after, leaves it.
func (h *history) crashDuring(action func()) (crashed *crashfs.FS) {
	fs, keep, writes := h.fs, pick(h.rng, 0, 50, 100), h.rng.IntN(pick(h.rng, 4, 20, 60))
	fs.OnWrite(func(errorfs.Op) error {
		if writes--; writes == -1 {
			crashed = fs.Crash(h.rng, keep)
		}
		return nil
	})
	action()
	if fs.OnWrite(nil); crashed == nil {
		crashed = fs.Crash(h.rng, keep)
	}
	return crashed
}

func (h *history) reopen() {
	h.open()
	models := map[*Table]*model{}
	for table, m := range h.models {
		models[h.Table(table.id)] = m
	}
	h.models = models
}

func (h *history) step(choice int) {
	table := h.anyTable()
	switch {
	case choice < 62:
		h.write()
	case choice < 72:
		h.must(h.flushLocked([]*Table{table}, h.rng.IntN(2) == 0))
	case choice < 80:
		h.wait(pick(h.rng, 1, 5, 30, 100, 700))
	case choice < 86: // time passes, and maintenance has yet to notice
		h.must(h.moveClock(pick[time.Duration](h.rng, 1, 5, 30, 100) * time.Second))
	case choice < 95:
		runs := slices.DeleteFunc(slices.Clone(table.version.Load().runs), func(*run) bool { return h.rng.IntN(3) > 0 })
		if len(runs) > 0 {
			h.must(table.rewrite(runs, rewriteOptions{mostRuns: pick(h.rng, 1, 8), clean: h.rng.IntN(3) == 0}))
		}
	case choice < 97:
		h.close()
		h.reopen()
	case choice < 99:
		h.must(h.Compact(table))
	default:
		h.truncating = table
		h.must(h.Truncate(table))
		h.models[table].writes = nil
	}
}

func (h *history) anyPartition() string { return pick(h.rng, "p", "p", "q", "r", "s") }

func (h *history) anyKey(partition string) row.Key {
	if h.rng.IntN(8) == 0 {
		return partitionNamed(partition).Static()
	}
	return keyOf(partition, h.rng.IntN(h.width))
}

func (h *history) anySlice(partition string) row.Span {
	from := h.rng.IntN(h.width)
	return row.Span{Start: keyOf(partition, from), End: keyOf(partition, from+h.rng.IntN(h.width)).PrefixEnd()}
}

// write applies a mutation of a few rows, in either table.
func (h *history) write() {
	var (
		m       Mutation
		written = map[*Table][]modelWrite{}
	)
	for range pick(h.rng, 1, 1, 2, h.width) {
		table, partition := h.anyTable(), h.anyPartition()
		purged, counterPurged := h.models[table].purgeable(partitionNamed(partition), h.now(), table.spec.Load().reclaim(0).Grace)
		h.latest += row.Timestamp(h.rng.IntN(2))
		ts := max(h.latest-pick[row.Timestamp](h.rng, 0, 0, 1, 2, 30), purged+2) // ties, and late writes
		h.latest = max(h.latest, ts)
		key, cells, covers := h.anyWrite(partition, ts, counterPurged)
		for _, c := range cells {
			written[table] = append(written[table], modelWrite{key: key, cell: c, covers: covers})
		}
		m.Put(table, key, cells)
	}
	p, err := h.Apply(&m)
	h.must(err)
	for table, writes := range written {
		for _, w := range writes {
			w.position = p
			h.models[table].writes = append(h.models[table].writes, w)
		}
	}
	if h.rng.IntN(2) == 0 {
		h.must(h.WaitDurable(p))
		h.acknowledged = p
	}
}

func (h *history) anyWrite(partition string, ts row.Timestamp, counterPurged bool) (row.Key, []row.Cell, row.Span) {
	now, ttl := h.now(), pick[int32](h.rng, 0, 0, 5, 5, 6, 40, 300, 3000)
	value := func(column row.ColumnID, path []byte) row.Cell {
		return row.NewValue(column, path, []byte(strings.Repeat(pick(h.rng, "x", "y", "z"), pick(h.rng, 0, 1, 1, 1, 700))), ts, ttl, now)
	}
	column, element := pick(h.rng, columnA, columnB), []byte{pick[byte](h.rng, 'e', 'f', 'g')}
	var cells []row.Cell
	switch choice := h.rng.IntN(40); {
	case choice < 12:
		cells = []row.Cell{row.NewValue(row.MarkerColumn, nil, nil, ts, ttl, now), value(columnA, nil), value(columnB, nil)}
	case choice < 14:
		cells = []row.Cell{row.NewValue(row.MarkerColumn, nil, nil, ts, ttl, now), row.NewTombstone(column, nil, ts, now)}
	case choice < 22:
		cells = []row.Cell{value(column, nil)}
	case choice < 25:
		cells = []row.Cell{value(columnSet, element)}
	case choice < 27:
		cells = []row.Cell{value(columnSet, element), row.NewTombstone(columnSet, nil, ts-1, now)}
	case choice < 28:
		cells = []row.Cell{row.NewTombstone(columnSet, element, ts, now)}
	case choice < 30 && !counterPurged:
		cells = []row.Cell{pick(h.rng, value(columnCounter, nil), row.NewTombstone(columnCounter, nil, row.CounterDeleted, now))}
	case choice < 33:
		cells = []row.Cell{row.NewTombstone(pick(h.rng, column, columnSet), nil, ts, now)}
	case choice < 36:
		cells = []row.Cell{row.NewTombstone(row.DeletionColumn, nil, ts, now)}
	case choice < 39:
		slice := h.anySlice(partition)
		return partitionNamed(partition).Deletions(), []row.Cell{row.NewRangeDeletion(slice, ts, now)}, slice
	default:
		prefix := partitionNamed(partition)
		return prefix.Deletions(), []row.Cell{row.NewTombstone(row.DeletionColumn, nil, ts, now)}, row.AllRows(prefix)
	}
	return h.anyKey(partition), cells, row.Span{}
}

// check compares scans, slices and point reads with the model, now or at a later time.
func (h *history) check(table *Table) error {
	now := h.now() + pick[row.Time](h.rng, 0, 0, 0, 5, 50)
	rows := h.models[table].rows(now)
	partition := h.anyPartition()
	spans := []row.Span{{}, row.AllRows(partitionNamed(partition)), h.anySlice(partition), {Start: h.anyKey(partition)}, {End: h.anyKey(partition)}}
	for _, skipping := range []bool{true, false} {
		r := table.NewReader(now)
		defer r.Close()
		if !skipping {
			r.CountTombstones(math.MaxInt)
		}
		for _, span := range spans {
			reverse := h.rng.IntN(2) == 0
			var got []string
			for r.Seek(span, reverse); r.Next(); {
				got = append(got, describeRow(r.Key(), r.Cells()))
			}
			if want := describeSpan(rows, span, reverse); !slices.Equal(got, want) || r.Err() != nil {
				return fmt.Errorf("span %x, reverse %t, skipping %t, at %d, error %w:\n%s",
					span, reverse, skipping, now, r.Err(), difference(got, want))
			}
		}
		for range 8 {
			key := h.anyKey(h.anyPartition())
			var cells []row.Cell
			if r.Get(key) {
				cells = r.Cells()
			}
			got, want := describeRow(key, cells), describeRow(key, rows[string(key)])
			if all := describeRow(key, row.KeepLive(r.Versions(key), now)); got != want || all != want || r.Err() != nil {
				return fmt.Errorf("get, skipping %t, at %d, error %w:\ngot      %s\nversions %s\nwant     %s", skipping, now, r.Err(), got, all, want)
			}
		}
	}
	return nil
}
