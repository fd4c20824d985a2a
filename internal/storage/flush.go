package storage

import (
	"errors"
	"slices"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

const (
	// maxLogAge is the seconds for which a write may stay in the log, so that an idle table does
	// not keep all the others' there.
	maxLogAge = 10 * 60
	// flushRuns is the most runs of one class that a flush writes.
	flushRuns = 6
)

// checkpoint is the file that holds what the log would tell, had it not been trimmed.
type checkpoint struct {
	Clock      clock.State
	LogTrimmed Position
}

// saveCheckpoint saves the clock, and that the log is needed only after logTrimmed.
func (e *Engine) saveCheckpoint(logTrimmed Position) error {
	e.checkpointMu.Lock()
	defer e.checkpointMu.Unlock()
	return e.replaceCheckpointLocked(checkpoint{Clock: e.clock.State(), LogTrimmed: max(logTrimmed, e.checkpoint.LogTrimmed)})
}

func (e *Engine) replaceCheckpointLocked(next checkpoint) error {
	if next == e.checkpoint {
		return nil
	}
	if err := disk.Save(e.options.FS, e.path(checkpointName), &next); err != nil {
		return err
	}
	e.checkpoint = next
	return nil
}

// Flush writes the memtables of tables to files, and removes what it can of the log.
func (e *Engine) Flush(tables ...*Table) error {
	e.flushMu.Lock()
	defer e.flushMu.Unlock()
	if e.background.stopping.Load() {
		return ErrClosed
	}
	return e.flushLocked(tables, false)
}

func (e *Engine) flushAll() error {
	e.flushMu.Lock()
	defer e.flushMu.Unlock()
	return e.flushAllLocked()
}

// flushAllLocked removes from the log all that it now holds.
func (e *Engine) flushAllLocked() error {
	e.mu.Lock()
	due := e.logDue
	e.logDue = row.Never
	e.mu.Unlock()
	err := e.flushLocked(e.Tables(), false)
	if err != nil {
		e.flushLogBy(due)
	}
	return err
}

func (e *Engine) flushLogBy(due row.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.logDue = min(e.logDue, due)
}

// eraseLog has the log removed at once if the table's data must not linger in it.
func (t *Table) eraseLog() {
	if t.Spec().EraseWithin > 0 {
		t.engine.flushLogBy(row.Always)
		t.engine.background.wakeFlush()
	}
}

// maybeFlush flushes everything if the log is old or large, or else the largest memtables if
// memory calls for it.
func (e *Engine) maybeFlush() error {
	e.flushMu.Lock()
	defer e.flushMu.Unlock()
	now, tables := e.clock.Now().Seconds(), e.Tables()
	e.mu.Lock()
	e.noteLogAgeLocked(now)
	all := e.logDue <= now || e.log.Size() > 2*e.options.memtableLimit() || e.flushErr != nil
	var largest []*Table
	if e.activeSize > e.options.flushSize() || e.frozenSize > 0 {
		slices.SortStableFunc(tables, func(a, b *Table) int { return int(b.activeSize - a.activeSize) })
		for left := e.activeSize; left > e.options.flushSize()/2 && len(largest) < len(tables); {
			t := tables[len(largest)]
			largest, left = append(largest, t), left-t.activeSize
		}
		all = all || e.frozenSize > 0 // left by a truncate that failed
	}
	e.mu.Unlock()
	switch {
	case all:
		return e.flushAllLocked()
	case len(largest) > 0:
		return e.flushLocked(largest, true)
	}
	return nil
}

// noteLogAgeLocked starts the log's time running if it holds anything.
func (e *Engine) noteLogAgeLocked(now row.Time) {
	if e.log.Holds(e.lastPosition()) {
		e.logDue = min(e.logDue, now+maxLogAge)
	}
}

// flushLocked has the log reuse its files only if told to, which is when writes are coming fast.
// What is left in them goes with the rest of the log when that is due.
func (e *Engine) flushLocked(tables []*Table, reuseLog bool) error {
	var spareErr error
	if !reuseLog {
		spareErr = e.log.RemoveSpares()
	}
	// The segment ends before the memtables are frozen, so that they hold all that it does.
	err := e.log.Rotate()
	if err == nil {
		for _, t := range tables {
			err = errors.Join(err, t.flush())
		}
		err = errors.Join(err, e.trimLog(reuseLog), spareErr)
	}
	e.mu.Lock()
	e.flushErr = err
	e.room.Broadcast()
	e.mu.Unlock()
	e.background.wakeCompaction()
	return err
}

// flush is called with flushMu. It cuts expired values to stubs but purges nothing, so it need
// not look at any file, and can run beside a compaction of the same table.
func (t *Table) flush() error {
	if t.dropped {
		return nil
	}
	v := t.freeze()
	defer v.unref()
	if len(v.frozen()) == 0 {
		return nil
	}
	j := t.newJob(flushRuns)
	j.inputs = sourcesOf(v.frozen(), nil)
	for _, m := range v.frozen() {
		j.summary.Include(m.Summary())
	}
	added, err := j.run()
	if err != nil {
		return err
	}
	return t.commit(edit{added: added, flushed: v.frozen(), count: func(n *Totals) { n.BytesFlushed += sizeOf(added) }})
}

// trimLog removes the segments that no memtable needs.
func (e *Engine) trimLog(reuse bool) error {
	e.mu.Lock()
	unneeded := e.lastPosition()
	for _, t := range *e.tables.Load() {
		for _, m := range t.version.Load().memtables {
			if first := m.State().First; first != 0 {
				unneeded = min(unneeded, first-1)
			}
		}
	}
	e.mu.Unlock()
	through := e.log.Trimmable(unneeded)
	if through == 0 {
		return nil
	}
	if err := e.saveCheckpoint(through); err != nil {
		return err
	}
	return e.log.Trim(through, reuse)
}
