package storage

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/internal/clock"
)

// background is the engine's goroutines: one keeps time, one flushes, and two compact, so that a
// long merge of one table does not delay the expiry of the others. One more only erases, since
// that has a deadline.
type background struct {
	flush, compaction, erasure chan struct{}
	done                       chan struct{}
	stopping                   atomic.Bool
	running                    sync.WaitGroup
}

const (
	compactors = 2
	// tick is how often the engine looks for work that time has made due. It is also the period
	// of SyncPeriodic, so that a write and its sync fit in a second.
	tick = 500 * time.Millisecond
	// idleSave is how often the time is saved while nothing reads.
	idleSave = clock.Instant(time.Minute / time.Microsecond)
	// retryDelay follows a job that failed, as for a full disk.
	retryDelay = 5 * time.Second
)

func (b *background) init() {
	b.flush, b.compaction, b.erasure = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	b.done = make(chan struct{})
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (b *background) wakeFlush()      { wake(b.flush) }
func (b *background) wakeCompaction() { wake(b.compaction) }

func (b *background) stop() {
	b.stopping.Store(true)
	close(b.done)
	b.running.Wait()
}

func (e *Engine) startBackground() {
	b := &e.background
	b.running.Go(e.keepTime)
	b.running.Go(func() { e.serve(b.flush, "flush", e.maybeFlush) })
	b.running.Go(func() { e.serve(b.erasure, "erasure", func() error { return e.workOnTables((*Table).erase, false) }) })
	for range compactors {
		b.running.Go(func() { e.serve(b.compaction, "compaction", func() error { return e.maintainTables(false) }) })
	}
}

// serve does some work each time that it is woken.
func (e *Engine) serve(woken <-chan struct{}, name string, work func() error) {
	for {
		select {
		case <-e.background.done:
			return
		case <-woken:
		}
		if err := work(); err != nil {
			e.options.Logger.Error(name+" failed, and will be tried again", "error", err)
			select {
			case <-e.background.done:
			case <-time.After(retryDelay):
			}
		}
	}
}

func (e *Engine) keepTime() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	saved, failing := clock.Instant(0), false
	for {
		select {
		case <-e.background.done:
			return
		case <-ticker.C:
		}
		err := e.log.Sync(e.lastPosition())
		// A row that a read has shown as expired must stay so, if the clock is behind after a crash.
		if now := e.clock.Now(); e.read.Swap(false) || now < saved || now-saved > idleSave {
			saved, err = now, errors.Join(err, e.saveCheckpoint(0))
		}
		if err != nil && !failing {
			e.options.Logger.Error("cannot write to the data directory", "error", err)
		}
		failing = err != nil
		e.background.wakeFlush()
		e.background.wakeCompaction()
		wake(e.background.erasure)
	}
}

func (e *Engine) maintainTables(wait bool) error { return e.workOnTables((*Table).maintain, wait) }

// workOnTables does all the work that is due, a job for each table in turn. Every round takes in
// every table, so that one which is always busy starves no other. A table that another goroutine
// is working on is left to that one, unless wait is set.
func (e *Engine) workOnTables(work func(*Table) (bool, error), wait bool) error {
	var (
		failed   []*Table
		failures error
	)
	for again := true; again; {
		again = false
		for _, t := range without(e.Tables(), failed) {
			if wait {
				t.work.Lock()
			} else if !t.work.TryLock() {
				continue
			}
			worked, err := work(t)
			t.work.Unlock()
			switch {
			case errors.Is(err, ErrClosed), errors.Is(err, ErrDropped):
			case errors.Is(err, errInterrupted):
				again = again || wait
			case err != nil:
				failed, failures = append(failed, t), errors.Join(failures, err)
			case worked:
				again = true
			}
		}
	}
	return failures
}

// settle returns once every flush, drop, merge and erasure that is due has been done.
func (e *Engine) settle() error {
	if err := e.maybeFlush(); err != nil {
		return err
	}
	return e.maintainTables(true)
}

// AdvanceClock moves the test clock forward, and returns once what fell due has been done.
func (e *Engine) AdvanceClock(d time.Duration) error {
	if !e.clock.IsTest() {
		return ErrNoTestClock
	}
	if e.background.stopping.Load() {
		return ErrClosed
	}
	e.mu.Lock()
	e.noteLogAgeLocked(e.clock.Now().Seconds())
	e.mu.Unlock()
	if err := e.moveClock(d); err != nil {
		return err
	}
	return e.settle()
}

// moveClock saves the new time before anyone sees it, so that a crash cannot revive what it expires.
func (e *Engine) moveClock(d time.Duration) error {
	e.checkpointMu.Lock()
	defer e.checkpointMu.Unlock()
	next := checkpoint{Clock: e.clock.State(), LogTrimmed: e.checkpoint.LogTrimmed}
	next.Clock.Time += clock.Instant(d.Microseconds())
	err := e.replaceCheckpointLocked(next)
	if err == nil {
		e.clock.Advance(d)
	}
	return err
}

// pacer has a long job give way to requests.
type pacer struct{ rows int }

const rowsPerTurn = 256

// step counts a row. It reports whether the job has just given way, which is when to check on it.
func (p *pacer) step() bool {
	if p.rows++; p.rows%rowsPerTurn != 0 {
		return false
	}
	runtime.Gosched()
	return true
}
