package retention_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ebbdb/ebb/retention"
)

func (p *process) cache() *retention.Cache[int] {
	return must(retention.OpenCache[int](p.w.Context(), p.DB, p.w.name("cache"), seconds(60)))
}

func TestCacheIsNeverStalerThanItsTTL(t *testing.T) {
	onEach(t, func(w *world) {
		cache, ctx := w.process().cache(), w.Context()
		for _, loading := range []time.Duration{0, 20 * time.Second, time.Minute} {
			key := loading.String()
			must(cache.Get(ctx, key, func(context.Context) (int, error) {
				w.advance(loading)
				return 1, nil
			}))
			if loading < time.Minute {
				w.advance(59*time.Second - loading)
				w.equal("at 59 s", must(cache.Get(ctx, key, returns(2))), 1)
				w.advance(time.Second)
			}
			w.equal("at 60 s", must(cache.Get(ctx, key, returns(2))), 2)
		}
	})
}

func TestCacheInvalidationBeatsASlowLoad(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		mine := p.cache()
		for key, invalidator := range map[string]*retention.Cache[int]{"same process": mine, "another": w.process().cache()} {
			w.advance(time.Millisecond)
			must(mine.Get(ctx, key, func(context.Context) (int, error) {
				defer w.advance(time.Millisecond)
				return 1, invalidator.Invalidate(ctx, key)
			}))
			w.equal("reloaded", must(mine.Get(ctx, key, returns(2))), 2)
			w.equal("kept", must(mine.Get(ctx, key, returns(3))), 2)
		}

		down := errors.New("down")
		w.is(failure(mine.Get(ctx, "k", func(context.Context) (int, error) { return 0, down })), down)
		p.on("UPDATE", loseRequest)
		w.equal("loaded though not stored", must(mine.Get(ctx, "k", returns(4))), 4)
	})
}
