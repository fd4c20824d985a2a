package retention_test

import (
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/retention"
)

func (p *process) limiter(limit int64) *retention.Limiter {
	return must(retention.OpenLimiter(p.w.Context(), p.DB, p.w.name("limits"), limit, time.Minute))
}

func TestLimitHoldsUnderRaces(t *testing.T) {
	onEach(t, func(w *world) {
		const limit = 10
		limiter, ctx := w.process().limiter(limit), w.Context()
		w.advanceToNext(time.Minute)
		var allowed, unsure atomic.Int64
		race(6, func(int) {
			for range 4 {
				decision, err := limiter.Allow(ctx, "ann")
				if errors.Is(err, retention.ErrUnknownOutcome) {
					unsure.Add(1) // Cassandra times out under contention
				} else if w.ok(err); decision.Allowed {
					allowed.Add(1)
				}
			}
		})
		if allowed.Load() > limit || allowed.Load()+unsure.Load() < limit {
			w.Errorf("%d allowed and %d of unknown outcome, with a limit of %d", allowed.Load(), unsure.Load(), limit)
		}
	})
}

func TestLimiterWindows(t *testing.T) {
	onEach(t, func(w *world) {
		p, behind, ctx := w.process(), w.process(), w.Context()
		behind.skew = -50 * time.Second
		mine, theirs := p.limiter(2), behind.limiter(2)
		allow := func(l *retention.Limiter, key string) retention.Decision { return must(l.Allow(ctx, key)) }
		w.advanceToNext(time.Minute)

		p.on("IF n = null", before(func() { allow(mine, "ann") })) // two race to be first
		w.equal("second", allow(mine, "ann"), "{true 0s}")
		w.advance(59 * time.Second)
		w.equal("third", allow(mine, "ann"), "{false 1s}")
		w.equal("another key", allow(mine, "bob"), "{true 0s}")
		w.advance(time.Second)
		w.equal("next window", allow(mine, "ann"), "{true 0s}")
		w.advance(45 * time.Second)
		w.equal("a slow clock, still in the first window", allow(theirs, "ann"), "{false 5s}")

		p.on("n = n + ?", loseReply)
		decision, err := mine.Allow(ctx, "ann")
		w.is(err, retention.ErrUnknownOutcome)
		w.equal("allowed on an error, and after it", []bool{decision.Allowed, allow(mine, "ann").Allowed}, "[false false]")
		w.advance(2 * time.Minute)
		w.equal("rows left", w.dump("limits"), "[]")
	})
}

func TestCountersExpire(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		counters := must(retention.OpenCounters(ctx, p.DB, w.name("counts"), time.Minute, seconds(600)))
		w.advanceToNext(time.Minute)
		w.equal("empty", must(counters.Sum(ctx, "k")), 0)
		p.on("IF n = null", before(func() { w.ok(counters.Add(ctx, "k", 1)) }))
		w.ok(counters.Add(ctx, "k", 2))
		w.advance(5 * time.Minute)
		w.ok(counters.Add(ctx, "k", 10))
		p.on("n = n + ?", loseReply)
		w.is(counters.Add(ctx, "k", 10), retention.ErrUnknownOutcome)
		for _, n := range []int64{0, -1, math.MaxInt64} {
			if counters.Add(ctx, "k", n) == nil {
				w.Errorf("%d was added", n)
			}
		}
		w.advance(6*time.Minute - time.Millisecond)
		w.equal("while the first bucket is partly in range", must(counters.Sum(ctx, "k")), 23)
		w.advance(time.Millisecond)
		w.equal("after it", must(counters.Sum(ctx, "k")), 20)
		w.advance(6 * time.Minute)
		w.equal("rows left", w.dump("counts"), "[]")
	})
}
