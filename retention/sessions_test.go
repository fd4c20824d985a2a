package retention_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/retention"
)

const idle = 15 * time.Minute

func (p *process) sessions() *retention.Sessions[int] {
	return must(retention.OpenSessions[int](p.w.Context(), p.DB, p.w.name("sessions"), retention.MustTTL(idle)))
}

func increment(n *int) error {
	*n++
	return nil
}

func TestSessionOutlivesItsIdleTime(t *testing.T) {
	onEach(t, func(w *world) {
		sessions, ctx := w.process().sessions(), w.Context()
		// The uses fall on each side of the moment from which a use rewrites the session.
		for _, first := range []time.Duration{0, idle, idle + time.Second, idle + 1001*time.Millisecond, idle + 2*time.Second} {
			w.advanceToNext(time.Second)
			w.advance(999 * time.Millisecond)
			id := must(sessions.Create(ctx, 7))
			for _, pause := range []time.Duration{first, idle, idle, idle} {
				w.advance(pause)
				w.ok(failure(sessions.Get(ctx, id)))
			}
			w.advance(2*idle + 2*time.Second)
			w.is(failure(sessions.Get(ctx, id)), retention.ErrNotFound)
			w.is(sessions.Update(ctx, id, increment), retention.ErrNotFound)
		}
		w.equal("rows left", w.dump("sessions"), "[]")
	})
}

// The article's service has 20 requests in a 40-minute visit and a 30-minute window. Its writes fall
// from 60 million a day to 12.
func TestSessionWritesFallFivefold(t *testing.T) {
	onEach(t, func(w *world) {
		const visits, requests = 10, 20
		p, random := w.process(), rand.New(rand.NewPCG(1, 2))
		sessions := p.sessions()
		for range visits {
			times := []int{0, 40 * 60}
			for len(times) <= requests {
				times = append(times, random.IntN(40*60))
			}
			slices.Sort(times)
			id := must(sessions.Create(w.Context(), 0))
			for i := range requests {
				w.advance(time.Duration(times[i+1]-times[i]) * time.Second)
				must(sessions.Get(w.Context(), id))
			}
		}
		writes := p.conditional.Load()
		w.Logf("%d requests made %d writes, logins included", visits*requests, writes)
		if writes*5 > visits*requests || writes < 2*visits {
			w.Errorf("%d writes for %d requests", writes, visits*requests)
		}
	})
}

func TestSessionRaces(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		p.skew = time.Hour // a client's timestamps must play no part
		mine, theirs := p.sessions(), w.process().sessions()
		due := func() string {
			id := must(mine.Create(ctx, 0))
			w.advance(idle + time.Minute)
			return id
		}

		id := due() // a logout between a refresh's read and its write
		p.on("UPDATE", before(func() { w.ok(theirs.Delete(ctx, id)) }))
		w.is(failure(mine.Get(ctx, id)), retention.ErrNotFound)
		w.is(failure(theirs.Get(ctx, id)), retention.ErrNotFound)

		id = due() // an update there
		p.on("UPDATE", before(func() { w.ok(theirs.Update(ctx, id, increment)) }))
		must(mine.Get(ctx, id))
		w.equal("after a refresh against an update", must(theirs.Get(ctx, id)), 1)

		id = due() // a logout between an update's read and its write
		p.on("UPDATE", before(func() { w.ok(theirs.Delete(ctx, id)) }))
		w.is(mine.Update(ctx, id, increment), retention.ErrNotFound)
		w.is(failure(theirs.Get(ctx, id)), retention.ErrNotFound)

		id = due() // an update there
		p.on("UPDATE", before(func() { w.ok(theirs.Update(ctx, id, increment)) }))
		w.ok(mine.Update(ctx, id, increment))
		w.equal("after two updates", must(theirs.Get(ctx, id)), 2)

		id = due() // a refresh that timed out, and finishes after a logout
		stall, finish := w.stall()
		p.on("UPDATE", stall)
		must(mine.Get(ctx, id))
		w.ok(theirs.Delete(ctx, id))
		finish()
		w.is(failure(theirs.Get(ctx, id)), retention.ErrNotFound)
	})
}

func TestSessionUpdateIsNeverMadeTwice(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		mine, theirs := p.sessions(), w.process().sessions()
		id := must(mine.Create(ctx, 0))
		p.on("UPDATE", loseRequest, loseReply)
		w.ok(mine.Update(ctx, id, increment))
		w.equal("value", must(mine.Get(ctx, id)), 1)

		p.on("UPDATE", after(loseReply, func() { w.ok(theirs.Update(ctx, id, increment)) }))
		w.is(mine.Update(ctx, id, increment), retention.ErrUnknownOutcome)
		w.equal("value", must(mine.Get(ctx, id)), 3)

		refusal := errors.New("no")
		w.is(mine.Update(ctx, id, func(n *int) error { *n = 9; return refusal }), refusal)
		w.equal("value", must(mine.Get(ctx, id)), 3)
	})
}

func TestSessionUnderRacingUpdates(t *testing.T) {
	onEach(t, func(w *world) {
		sessions := w.process().sessions()
		id := must(sessions.Create(w.Context(), 0))
		var sure, unsure atomic.Int64
		race(6, func(int) {
			if err := sessions.Update(w.Context(), id, increment); errors.Is(err, retention.ErrUnknownOutcome) {
				unsure.Add(1)
			} else {
				w.ok(err)
				sure.Add(1)
			}
		})
		if n := int64(must(sessions.Get(w.Context(), id))); n < sure.Load() || n > sure.Load()+unsure.Load() {
			w.Errorf("%d updates and %d of unknown outcome made %d", sure.Load(), unsure.Load(), n)
		}
		if strings.Contains(fmt.Sprintf("%s", w.dump("sessions")), id) {
			w.Error("the session's ID is stored")
		}
	})
}
