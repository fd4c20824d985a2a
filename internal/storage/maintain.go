package storage

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/compaction"
	"github.com/ebbdb/ebb/internal/storage/memtable"
)

// upkeep is what maintenance remembers of a run. After a restart it finds it all out again.
type upkeep struct {
	// since is when the run was written, or first seen.
	since row.Time
	// A held run was last found to hide values in these. It stays until one of them changes.
	hiddenRuns      []*run
	hiddenMemtables []*memtable.Memtable
	// loose is set if less of it may be needed than when it was written. It is rewritten once rested.
	loose bool

	// hiddenShare is what the last sample found, and unsampled the bytes that may be hidden besides.
	hiddenShare, unsampled float64
	counted                bool // its rows are in the other runs' unsampled bytes
	swept                  bool // an erasure sweep has checked it against every older run
}

// restTime is the seconds for which a run is left alone after it is written, unless its time has
// come. Under a stream of overwrites, what is a fifth hidden now is wholly so a little later.
const restTime = 60

func (r *run) rested(now row.Time) bool {
	if r.upkeep.since == 0 || r.upkeep.since > now {
		r.upkeep.since = now
	}
	return now-r.upkeep.since >= restTime
}

// maintenance is one step of work on a table's runs, done with the work lock.
type maintenance struct {
	*Table
	spec    *TableSpec
	reclaim row.Reclaim
	// runs are the table's. They stay open, since only the holder of the work lock removes any.
	runs []*run
}

func (t *Table) maintenance() maintenance {
	spec := t.spec.Load()
	return maintenance{t, spec, spec.reclaim(t.engine.clock.ReclaimTime()), t.version.Load().runs}
}

// maintain does the most pressing job that is due, and reports whether there was one.
func (t *Table) maintain() (bool, error) {
	if err := t.usable(); err != nil {
		return false, err
	}
	m := t.maintenance()
	for _, step := range []func() (bool, error){m.sweep, m.dropDead, m.cutOverdue, m.mergeRuns, m.cleanHidden} {
		if worked, err := step(); worked || err != nil {
			return worked, err
		}
	}
	return false, nil
}

// dropDead unlinks a run that is wholly past its grace. If it hides something, it is cut down to
// the cells that do, and those are held.
func (m maintenance) dropDead() (bool, error) {
	v := m.version.Load()
	// The oldest values go first, since the others may hide them.
	for _, r := range slices.SortedStableFunc(slices.Values(m.runs), func(a, b *run) int {
		return cmp.Compare(a.summary.OldestValue, b.summary.OldestValue)
	}) {
		if r.summary.PurgeTime(m.reclaim) > m.reclaim.Now || r.stillHeld(v, m.reclaim.Now) {
			continue
		}
		for _, other := range m.outside(v, r) {
			hides, err := m.hidesAny(r, other)
			if err != nil {
				return false, err
			}
			if hides && r.upkeep.held() && !r.rested(m.reclaim.Now) {
				r.upkeep.hold([]source{other}, true) // not worth rewriting again so soon
				return true, nil
			}
			if hides {
				return true, m.rewrite([]*run{r}, rewriteOptions{mostRuns: 1, reclaims: true})
			}
		}
		return true, m.commit(edit{removed: []*run{r}, count: func(n *Totals) { n.BytesDroppedUnread += r.size }})
	}
	return false, nil
}

func (u *upkeep) held() bool { return len(u.hiddenRuns)+len(u.hiddenMemtables) > 0 }

func (u *upkeep) hold(hidden []source, loose bool) {
	u.hiddenRuns, u.hiddenMemtables, u.loose = nil, nil, loose
	for _, s := range hidden {
		if s.run != nil {
			u.hiddenRuns = append(u.hiddenRuns, s.run)
		} else {
			u.hiddenMemtables = append(u.hiddenMemtables, s.memtable)
		}
	}
}

func (r *run) stillHeld(v *version, now row.Time) bool {
	u := &r.upkeep
	if u.loose && r.rested(now) {
		return false
	}
	return u.held() && len(without(u.hiddenRuns, v.runs))+len(without(u.hiddenMemtables, v.memtables)) == 0
}

// cutOverdue rewrites a run whose first bucket, or dropped columns, cannot wait for the rest.
func (m maintenance) cutOverdue() (bool, error) {
	for _, r := range m.runs {
		if r.summary.Overdue(m.reclaim) || r.droppedColumns < len(m.spec.Dropped) {
			return true, m.rewrite([]*run{r}, rewriteOptions{mostRuns: compaction.Room(len(m.runs)), reclaims: true})
		}
	}
	return false, nil
}

func (m maintenance) mergeRuns() (bool, error) {
	described := make([]compaction.Run, len(m.runs))
	for i, r := range m.runs {
		described[i] = compaction.Run{Summary: &r.summary, Size: r.size}
	}
	var inputs []*run
	for _, i := range compaction.Pick(described, m.spec.Compaction, m.reclaim) {
		inputs = append(inputs, m.runs[i])
	}
	if inputs == nil {
		return false, nil
	}
	return true, m.rewrite(inputs, rewriteOptions{mostRuns: 1})
}

type rewriteOptions struct {
	mostRuns int
	// clean also removes what the table's other runs hide.
	clean bool
	// reclaims counts what the rewrite saves as expired data.
	reclaims bool
}

// rewrite replaces runs with what must be kept of them. It is called with the work lock.
func (t *Table) rewrite(inputs []*run, options rewriteOptions) error {
	j := t.newJob(options.mostRuns)
	j.replace(inputs)
	defer j.gate.close()
	runs := t.version.Load().runs
	countArrivals(runs)
	if options.clean {
		j.hiding = sourcesOf(nil, without(runs, inputs))
	}
	added, err := j.run()
	if err != nil {
		return err
	}
	for _, r := range added {
		r.upkeep.since, r.upkeep.counted = j.reclaim.Now, true
		if !options.clean {
			r.upkeep.unsampled = mayBeHidden(inputs)
		}
		if r.summary.First().Class == bucket.Held {
			r.upkeep.hold(j.gate.hidden, j.gate.partial)
		}
	}
	return t.commit(edit{added: added, removed: inputs, count: func(n *Totals) {
		n.BytesRewritten += sizeOf(added)
		if options.reclaims {
			n.BytesExpiredByRewrite += max(sizeOf(inputs)-sizeOf(added), 0)
		}
	}})
}

// Compact flushes tables and rewrites each whole, so that its files hold only what they must.
// It also vouches for the clock, after a jump.
func (e *Engine) Compact(tables ...*Table) error {
	e.clock.Trust()
	if err := e.Flush(tables...); err != nil {
		return err
	}
	for _, t := range tables {
		if err := t.compact(); err != nil {
			return err
		}
	}
	return nil
}

// compact interrupts any other job. If it is interrupted itself it waits its turn, and starts again.
func (t *Table) compact() error {
	unlock := t.interrupt()
	for {
		err := t.usable()
		if runs := t.version.Load().runs; err == nil && len(runs) > 0 {
			err = t.rewrite(runs, rewriteOptions{mostRuns: compaction.MaxRuns * 3 / 4})
		}
		unlock()
		if !errors.Is(err, errInterrupted) {
			return err
		}
		t.work.Lock()
	}
}
