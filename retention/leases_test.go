package retention_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/retention"
)

const acquisition, renewal = "BEGIN BATCH", "AND beat <"

func (p *process) leases() *retention.Leases {
	return must(retention.OpenLeases(p.w.Context(), p.DB, p.w.name("leases"), seconds(30)))
}

func TestLeaseIsRenewedUntilReleased(t *testing.T) {
	onEach(t, func(w *world) {
		p, theirs, ctx := w.process(), w.process().leases(), w.Context()
		brief, cancel := context.WithCancel(ctx)
		lease := must(p.leases().TryAcquire(brief, "job"))
		cancel()
		w.advance(100 * time.Second)
		w.equal("renewals", p.conditional.Load()-1, 10)
		w.ok(lease.Err())
		w.is(failure(theirs.TryAcquire(ctx, "job")), retention.ErrHeld)

		p.on("owner = null", before(func() { w.is(lease.Context().Err(), context.Canceled) }))
		w.ok(lease.Release(ctx))
		w.equal("timers left", p.timers(), 0)
		next := must(theirs.TryAcquire(ctx, "job"))
		w.equal("epochs", []retention.Epoch{lease.Epoch(), next.Epoch()}, "[1 2]")
		w.ok(lease.Release(ctx))
		w.is(failure(theirs.TryAcquire(ctx, "job")), retention.ErrHeld)
	})
}

func TestLeaseIsCancelledBeforeItLapses(t *testing.T) {
	onEach(t, func(w *world) {
		p, theirs, ctx := w.process(), w.process().leases(), w.Context()
		// The reply is slow, and then the network fails.
		p.on(acquisition, after(deliver, func() { w.advance(5 * time.Second) }))
		p.on(renewal, loseRequest, loseRequest, loseRequest, loseRequest)
		lease := must(p.leases().TryAcquire(ctx, "job"))
		w.advance(21 * time.Second)
		w.ok(lease.Context().Err())
		w.advance(3 * time.Second)
		w.is(context.Cause(lease.Context()), retention.ErrLost)
		w.is(failure(theirs.TryAcquire(ctx, "job")), retention.ErrHeld)
		w.advance(time.Millisecond) // 29.001 s of a TTL of 30
		w.equal("epoch", must(theirs.TryAcquire(ctx, "job")).Epoch(), 2)
	})
}

func TestLeaseRenewalFaults(t *testing.T) {
	onEach(t, func(w *world) {
		p, theirs, ctx := w.process(), w.process().leases(), w.Context()
		lease := must(p.leases().TryAcquire(ctx, "job"))

		// One hangs for longer than the TTL, and is overtaken by the next.
		p.on(renewal, before(func() { w.advance(40 * time.Second) }))
		w.advance(10 * time.Second)
		w.ok(lease.Err())

		// One stalls in the server until after the next, and must not bring the expiry forward.
		stall, finish := w.stall()
		p.on(renewal, stall, after(deliver, finish))
		w.advance(10 * time.Second)
		p.paused.Store(true)
		w.advance(26 * time.Second)
		w.ok(lease.Err())
		w.is(failure(theirs.TryAcquire(ctx, "job")), retention.ErrHeld)

		// One finds that an operator has taken the lease away.
		w.ok(w.cql("UPDATE %s SET owner = null WHERE name = 'job' IF EXISTS", "leases").Exec())
		p.paused.Store(false)
		w.advance(0)
		w.is(context.Cause(lease.Context()), retention.ErrLost)
	})
}

func TestPausedHolderIsFenced(t *testing.T) {
	onEach(t, func(w *world) {
		p, q, ctx := w.process(), w.process(), w.Context()
		mine := must(retention.OpenFenced[string](ctx, p.DB, w.name("fenced")))
		theirs := must(retention.OpenFenced[string](ctx, q.DB, w.name("fenced")))
		old := must(p.leases().TryAcquire(ctx, "job"))
		w.equal("unwritten value", must(mine.Claim(ctx, "x", old.Epoch())), "")
		w.is(failure(mine.Get(ctx, "x")), retention.ErrNotFound)
		w.ok(mine.Put(ctx, "x", old.Epoch(), "first"))

		var next *retention.Lease
		p.on("value = ?", before(func() {
			p.paused.Store(true)
			w.advance(30 * time.Second)
			next = must(q.leases().TryAcquire(ctx, "job"))
			w.equal("claimed value", must(theirs.Claim(ctx, "x", next.Epoch())), "first")
		}))
		w.ok(old.Err())
		w.is(mine.Put(ctx, "x", old.Epoch(), "stale"), retention.ErrFenced)
		w.is(old.Err(), retention.ErrLost)
		w.is(failure(mine.Claim(ctx, "x", old.Epoch())), retention.ErrFenced)
		w.ok(old.Release(ctx))
		w.advance(time.Minute)
		w.ok(next.Err())
		w.equal("value", must(theirs.Get(ctx, "x")), "first")

		// The two race for a value's first write.
		p.on("IF epoch = null", before(func() { w.ok(theirs.Put(ctx, "y", next.Epoch(), "new")) }))
		w.is(mine.Put(ctx, "y", old.Epoch(), "stale"), retention.ErrFenced)
		w.equal("value", must(theirs.Get(ctx, "y")), "new")
		if theirs.Put(ctx, "z", 0, "") == nil {
			w.Error("epoch 0 was accepted")
		}
	})
}

func TestLeaseAcquisitionFaults(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		mine, theirs := p.leases(), w.process().leases()

		p.on(acquisition, loseReply)
		w.equal("epoch after a lost reply", must(mine.TryAcquire(ctx, "a")).Epoch(), 1)

		p.on(acquisition, after(loseRequest, func() { must(theirs.TryAcquire(ctx, "b")) }))
		w.is(failure(mine.TryAcquire(ctx, "b")), retention.ErrHeld)

		p.on(acquisition, loseReply, loseReply, loseReply, loseReply)
		w.is(failure(mine.TryAcquire(ctx, "c")), retention.ErrUnknownOutcome)
		w.advance(30 * time.Second)
		w.equal("epoch after an unknown outcome", must(theirs.TryAcquire(ctx, "c")).Epoch(), 2)

		p.on(acquisition, after(deliver, func() { w.advance(29 * time.Second) }))
		w.is(failure(mine.TryAcquire(ctx, "d")), retention.ErrLost)

		stall, finish := w.stall()
		p.on(acquisition, stall)
		w.ok(must(mine.TryAcquire(ctx, "e")).Release(ctx))
		finish()
		w.equal("epoch after a late copy", must(theirs.TryAcquire(ctx, "e")).Epoch(), 2)

		// Another acquires and releases between the read and the write: its epoch is not used again.
		p.on(acquisition, before(func() { w.ok(must(theirs.TryAcquire(ctx, "f")).Release(ctx)) }))
		w.is(failure(mine.TryAcquire(ctx, "f")), retention.ErrHeld)
		w.equal("epoch", must(mine.TryAcquire(ctx, "f")).Epoch(), 2)
	})
}

func TestLeaseRowWithoutOwnerIsTakenOver(t *testing.T) {
	onEach(t, func(w *world) {
		leases := w.process().leases()
		const insert = "INSERT INTO %s (name, owner, epoch) VALUES ('job', 'other', 41) IF NOT EXISTS USING TTL 300"
		w.ok(w.cql(insert, "leases").Exec())
		w.ok(w.cql("UPDATE %s USING TTL 10 SET owner = 'other' WHERE name = 'job' IF owner = 'other'", "leases").Exec())
		w.advance(10 * time.Second)
		w.equal("IF NOT EXISTS applied", must(w.cql(insert, "leases").MapScanCAS(map[string]any{})), false)
		w.ok(must(leases.TryAcquire(w.Context(), "job")).Release(w.Context()))
		w.advance(time.Hour)
		w.equal("epoch", must(leases.TryAcquire(w.Context(), "job")).Epoch(), 43)
	})
}

func TestLeaseHasOneHolderUnderRaces(t *testing.T) {
	onEach(t, func(w *world) {
		leases := w.process().leases()
		var epochs []retention.Epoch
		for range 3 {
			var winner atomic.Pointer[retention.Lease]
			race(6, func(int) {
				lease, err := leases.TryAcquire(w.Context(), "job")
				if !errors.Is(err, retention.ErrHeld) && (err != nil || winner.Swap(lease) != nil) {
					w.Errorf("a second holder, or an error: %v", err)
				}
			})
			epochs = append(epochs, winner.Load().Epoch())
			w.ok(winner.Load().Release(w.Context()))
		}
		if !slices.Equal(epochs, []retention.Epoch{1, 2, 3}) {
			w.Errorf("epochs: %v", epochs)
		}
	})
}

func TestAcquireWaits(t *testing.T) {
	onEach(t, func(w *world) {
		p := w.process()
		leases, held := p.leases(), must(w.process().leases().Acquire(w.Context(), "job"))
		results := make(chan error)
		impatient, cancel := context.WithCancel(w.Context())
		go func() { results <- failure(leases.Acquire(impatient, "job")) }()
		go func() { results <- failure(leases.Acquire(w.Context(), "job")) }()
		w.awaitTimers(p, 2)
		cancel()
		w.is(<-results, context.Canceled)
		w.ok(held.Release(w.Context()))
		w.advance(time.Second)
		w.ok(<-results)
	})
}
