package storage

import (
	"fmt"
	"time"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

// Apply logs a mutation and makes it visible. It is durable once WaitDurable returns for its
// position, and until then a reader that has seen it reports that position.
func (e *Engine) Apply(m *Mutation) (Position, error) {
	if m.Empty() {
		return 0, nil
	}
	if m.Size() > MaxMutationSize {
		return 0, ErrTooLarge
	}
	e.mu.Lock()
	p, logFull, err := e.logAndApplyLocked(m)
	pause := e.throttle.charge(m.Size())
	e.mu.Unlock()

	if logFull && err == nil {
		err = e.log.Sync(p)
	}
	if pause > 0 {
		time.Sleep(pause)
	}
	return p, err
}

func (e *Engine) logAndApplyLocked(m *Mutation) (p Position, logFull bool, err error) {
	if err := e.awaitRoomLocked(); err != nil {
		return 0, false, err
	}
	tables := *e.tables.Load()
	for _, entry := range m.entries {
		if tables[entry.table.id] != entry.table {
			return 0, false, ErrDropped
		}
	}
	if p, logFull, err = e.log.Append(m.data); err != nil {
		return 0, false, err
	}
	err = e.applyLocked(p, m.data)
	if e.activeSize > e.options.flushSize() {
		e.background.wakeFlush()
	}
	return p, logFull, err
}

// awaitRoomLocked holds a writer back while the memtables are at their limit.
func (e *Engine) awaitRoomLocked() error {
	for !e.closed && e.activeSize+e.frozenSize > e.options.memtableLimit() && !e.options.manual {
		if e.flushErr != nil {
			return fmt.Errorf("memory is full of writes that cannot be flushed: %w", e.flushErr)
		}
		e.background.wakeFlush()
		e.room.Wait()
	}
	if e.closed {
		return ErrClosed
	}
	return nil
}

// expiredInLog is the seconds for which an expired value may stay in the log.
const expiredInLog = 2 * 60

// applyLocked puts a mutation in the memtables, for a live write and for replay alike.
func (e *Engine) applyLocked(p Position, mutation []byte) error {
	tables := *e.tables.Load()
	for len(mutation) > 0 {
		id, key, encoded, rest := cutEntry(mutation)
		if rest == nil {
			return errMalformedMutation
		}
		mutation = rest
		// Replay meets dropped tables, and writes that have been flushed or truncated since.
		// Applying those again could bring back what a purged tombstone deleted.
		t := tables[id]
		if t == nil || p < t.written || p == t.written && t.activeSize == 0 {
			continue
		}
		scheme := t.spec.Load().scheme(row.Always)
		grown, firstExpiry, err := t.active.Put(p, key, encoded, &scheme)
		if err != nil {
			return err
		}
		t.written, t.activeSize, e.activeSize = p, t.activeSize+grown, e.activeSize+grown
		if firstExpiry != row.Never {
			e.logDue = min(e.logDue, firstExpiry+expiredInLog)
		}
	}
	e.visible.Store(uint64(p))
	return nil
}

// throttle slows writers in step with how far compaction lags, so that they never meet a wall.
// It is guarded by Engine.mu.
type throttle struct {
	excess map[*Table]int // the runs that a table has over the limit
	worst  int
	owed   time.Duration
}

const (
	// throttleRuns leaves room for the runs of a flush or two before they are merged.
	throttleRuns = compaction.MaxRuns + 16
	// Each run over the limit adds this to the time of a megabyte.
	delayPerMegabyte = 2 * time.Millisecond
)

func (th *throttle) observe(t *Table, runs int) {
	if runs > throttleRuns && !t.spec.Load().Compaction.Disabled {
		if th.excess == nil {
			th.excess = map[*Table]int{}
		}
		th.excess[t] = runs - throttleRuns
	} else {
		delete(th.excess, t)
	}
	th.worst = 0
	for _, excess := range th.excess {
		th.worst = max(th.worst, excess)
	}
}

// charge returns how long to pause after writing so many bytes. Short pauses are saved up.
func (th *throttle) charge(bytes int) (pause time.Duration) {
	th.owed += time.Duration(th.worst*bytes) * delayPerMegabyte >> 20
	if th.owed >= time.Millisecond {
		pause, th.owed = th.owed, 0
	}
	return pause
}
