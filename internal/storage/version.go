package storage

import (
	"slices"
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/datafile"
	"github.com/ebbdb/ebb/internal/storage/memtable"
)

// version is the memtables and runs of a table at one moment. It never changes, and its files
// stay readable while it is referenced.
type version struct {
	memtables []*memtable.Memtable // the active one, then those being flushed
	runs      []*run
	// generation names this set of runs in the row cache.
	generation uint64
	refs       atomic.Int32
}

// run is the files that one job wrote for one group of buckets.
type run struct {
	files   datafile.Files
	summary bucket.Summary
	size    int64
	// droppedColumns is how many of the table's dropped columns it is known to be free of.
	droppedColumns int
	refs           atomic.Int32 // of versions

	upkeep upkeep // guarded by Table.work
}

func newRun(files datafile.Files, droppedColumns int) *run {
	r := &run{files: files, summary: bucket.NewSummary(), droppedColumns: droppedColumns}
	for _, f := range files {
		r.summary.Include(&f.Summary)
		r.size += f.Size
	}
	return r
}

func sizeOf(runs []*run) (size int64) {
	for _, r := range runs {
		size += r.size
	}
	return size
}

func without[T comparable](all, removed []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return slices.Contains(removed, x) })
}

func newVersion(memtables []*memtable.Memtable, runs []*run, generation uint64) *version {
	v := &version{memtables: memtables, runs: runs, generation: generation}
	v.refs.Store(1)
	for _, r := range runs {
		r.refs.Add(1)
	}
	return v
}

func (v *version) frozen() []*memtable.Memtable { return v.memtables[1:] }

// acquire returns the current version, which the caller must unref.
func (t *Table) acquire() *version {
	for {
		v := t.version.Load()
		if refs := v.refs.Load(); refs > 0 && v.refs.CompareAndSwap(refs, refs+1) {
			return v
		}
	}
}

func (v *version) unref() {
	if v.refs.Add(-1) > 0 {
		return
	}
	for _, r := range v.runs {
		if r.refs.Add(-1) == 0 {
			for _, f := range r.files {
				_ = f.Close() // it was only read
			}
		}
	}
}

// freeze gives the table a new memtable, unless its own is empty, and acquires the version.
func (t *Table) freeze() *version {
	e := t.engine
	t.mu.Lock()
	defer t.mu.Unlock()
	e.mu.Lock()
	defer e.mu.Unlock()
	if t.activeSize > 0 {
		e.activeSize, e.frozenSize = e.activeSize-t.activeSize, e.frozenSize+t.activeSize
		t.active, t.activeSize = memtable.New(), 0
		v := t.version.Load()
		t.version.Swap(newVersion(slices.Insert(slices.Clone(v.memtables), 0, t.active), v.runs, v.generation)).unref()
	}
	return t.acquire()
}
