package retention_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/retention"
)

func (p *process) idempotency() *retention.Idempotency[int] {
	return must(retention.OpenIdempotency[int](p.w.Context(), p.DB, p.w.name("keys"), seconds(86400), seconds(30)))
}

func TestOneOfRacingCallersRuns(t *testing.T) {
	onEach(t, func(w *world) {
		const callers = 6
		p, ctx := w.process(), w.Context()
		keys := p.idempotency()
		var runs atomic.Int64
		var group sync.WaitGroup
		proceed, returned := make(chan struct{}), make(chan struct{}, callers)
		for range callers {
			group.Go(func() {
				result, err := keys.Do(ctx, "k", func(context.Context) (int, error) {
					<-proceed
					return 100 + int(runs.Add(1)), nil
				})
				w.ok(err)
				w.equal("result", result, 101)
				returned <- struct{}{}
			})
		}
		w.awaitTimers(p, callers+1) // the runner has two
		close(proceed)
		<-returned
		w.advance(time.Second)
		group.Wait()

		w.advance(86398 * time.Second)
		w.equal("result within a day", must(keys.Do(ctx, "k", returns(2))), 101)
		w.advance(time.Second)
		w.equal("rows after a day", w.dump("keys"), "[]")
		w.equal("result after a day", must(keys.Do(ctx, "k", returns(2))), 2)
	})
}

func TestCrashedRunnerIsReplaced(t *testing.T) {
	onEach(t, func(w *world) {
		p, q, ctx := w.process(), w.process(), w.Context()
		mine, theirs := p.idempotency(), q.idempotency()
		result := must(mine.Do(ctx, "k", func(ctx context.Context) (int, error) {
			w.advance(2 * time.Minute) // long work keeps its claim
			w.ok(ctx.Err())
			waiter := make(chan int)
			go func() { waiter <- must(theirs.Do(w.Context(), "k", returns(2))) }()
			w.awaitTimers(q, 1)

			p.paused.Store(true)
			q.paused.Store(true)
			w.advance(30 * time.Second)
			q.paused.Store(false)
			w.advance(0)
			w.equal("the waiter's result", <-waiter, 2)

			p.paused.Store(false)
			w.advance(0)
			<-ctx.Done()
			w.is(context.Cause(ctx), retention.ErrLost)
			return 1, nil
		}))
		w.equal("the first runner's result, once it wakes", result, 2)
	})
}

func TestIdempotencyFaults(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		keys := p.idempotency()

		declined := errors.New("declined")
		w.is(failure(keys.Do(ctx, "failed", func(context.Context) (int, error) { return 0, declined })), declined)
		w.equal("after a failure", must(keys.Do(ctx, "failed", returns(2))), 2)

		p.on("SET owner = ?", loseReply)
		p.on("SET result", loseRequest, loseReply)
		w.equal("with lost replies", must(keys.Do(ctx, "lost", returns(3))), 3)
		w.equal("again", must(keys.Do(ctx, "lost", returns(4))), 3)

		impatient, cancel := context.WithCancel(ctx)
		must(keys.Do(impatient, "abandoned", func(ctx context.Context) (int, error) {
			cancel()
			<-ctx.Done()
			return 5, nil
		}))
		w.equal("after the caller gave up", must(keys.Do(ctx, "abandoned", returns(6))), 5)

		func() {
			defer func() { w.equal("panic", recover(), "bug") }()
			must(keys.Do(ctx, "panicked", func(context.Context) (int, error) { panic("bug") }))
		}()
		w.equal("timers left", p.timers(), 0)
		w.advance(30 * time.Second)
		w.equal("after a panic", must(keys.Do(ctx, "panicked", returns(7))), 7)
	})
}
