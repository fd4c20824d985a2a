package storage

import (
	"bytes"
	"cmp"
	"errors"
	"math"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// errInterrupted ends a job that a truncate, a drop or Close cannot wait for.
var errInterrupted = errors.New("the compaction was interrupted")

// job streams some sources into new runs. A flush and every kind of compaction are jobs.
type job struct {
	table   *Table
	inputs  []source
	summary bucket.Summary // of the inputs
	// mostRuns limits the runs of one class that the job writes.
	mostRuns int
	// gate sees all of the table but the replaced runs, as of a generation. Without one nothing is purged.
	gate       *gate
	replaced   []*run
	generation uint64
	// hiding lists runs outside the job whose cells remove those that they hide.
	hiding []source

	spec    *TableSpec
	reclaim row.Reclaim
	hiders  hiders
	// The deletions of the current partition among the inputs, before any were purged.
	partition row.Key
	deletions row.Deletions
}

// everything is the view of a job. What is in a memtable counts, visible yet or not.
func everything() view { return view{snapshot: math.MaxUint64, bulk: true} }

// newJob fixes the time by which a job reclaims. That comes before its gate looks at the table,
// so that the gate sees every write that arrived within the grace of what is purged.
func (t *Table) newJob(mostRuns int) *job {
	spec := t.spec.Load()
	return &job{
		table: t, summary: bucket.NewSummary(), mostRuns: mostRuns,
		spec: spec, reclaim: spec.reclaim(t.engine.clock.ReclaimTime()),
	}
}

// run returns the new runs, synced but not yet in the manifest.
func (j *job) run() ([]*run, error) {
	t := j.table
	out := newOutput(t, j.spec, j.reclaim.Now, j.summary.Shares, j.mostRuns)
	j.hiders.open(t, j.hiding, everything())
	defer j.hiders.close()
	var in merge
	defer in.close()
	in.seek(j.inputs, everything(), bucket.Unfiltered(), row.Span{}, false)

	var err error
	for pace := (pacer{}); err == nil && in.next(); {
		if cells := j.reduce(in.key, in.row.Cells); len(cells) > 0 {
			err = out.add(in.key, cells)
		}
		if pace.step() && j.gate != nil {
			err = cmp.Or(err, j.gate.err, t.checkInterrupt())
			j.followFlushes()
		}
	}
	if j.gate != nil {
		err = cmp.Or(err, j.gate.err)
	}
	return out.finish(cmp.Or(err, in.err, j.hiders.err))
}

// replace makes runs the job's inputs, and gives it a gate, which must be closed. The caller holds
// the work lock, which keeps every run of the table open.
func (j *job) replace(runs []*run) {
	v := j.table.version.Load()
	j.inputs, j.replaced = sourcesOf(nil, runs), runs
	j.gate, j.generation = newGate(j.table.outside(v, runs...)), v.generation
	for _, r := range runs {
		j.summary.Include(&r.summary)
	}
}

// followFlushes moves the gate from flushed memtables to their runs. A long job would otherwise
// keep in memory what the budget counts as freed.
func (j *job) followFlushes() {
	if v := j.table.version.Load(); v.generation != j.generation {
		j.gate.watch(j.table.outside(v, j.replaced...))
		j.generation = v.generation
	}
}

func (t *Table) checkInterrupt() error {
	if t.interrupted.Load() > 0 || t.engine.background.stopping.Load() {
		return errInterrupted
	}
	return nil
}

// reduce returns what must be kept of a row that has been merged from all inputs.
func (j *job) reduce(key row.Key, cells []row.Cell) []row.Cell {
	if key.IsDeletions() {
		cells = row.DropSuperseded(cells)
		kept, _ := row.Decode(nil, row.Encode(nil, cells)) // a copy that outlasts the merge's next move
		j.partition, j.deletions = append(j.partition[:0], key.Partition()...), row.NewDeletions(kept)
	} else {
		cells = row.DropColumns(cells, j.spec.Dropped)
		if len(j.partition) > 0 && bytes.HasPrefix(key, j.partition) {
			cells = row.DeleteThrough(cells, j.deletions.Covering(key))
		}
		if len(j.hiding) > 0 {
			cells = j.hiders.hide(key, cells, everySource)
		}
	}
	if j.gate == nil {
		return j.reclaim.Purge(cells, row.KeepAll)
	}
	return j.reclaim.Purge(cells, func(c *row.Cell) bool { return j.gate.hides(key, c) })
}
