package retention_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/retention"
)

func (p *process) tokens() *retention.Tokens[string] {
	return must(retention.OpenTokens[string](p.w.Context(), p.DB, p.w.name("tokens"), seconds(3600)))
}

func (p *process) codes(secret string) *retention.Codes {
	return must(retention.OpenCodes(p.w.Context(), p.DB, p.w.name("codes"), seconds(300), []byte(strings.Repeat(secret, 16))))
}

// winners counts the racing calls that succeed.
func (w *world) winners(callers int, redeem func() error) int64 {
	var n atomic.Int64
	race(callers, func(int) {
		if err := redeem(); !errors.Is(err, retention.ErrNotFound) {
			w.ok(err)
			n.Add(1)
		}
	})
	return n.Load()
}

func TestTokenIsRedeemedOnce(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		mine, theirs := p.tokens(), w.process().tokens()
		token := must(mine.Issue(ctx, "ann"))
		if strings.Contains(fmt.Sprintf("%s", w.dump("tokens")), token) {
			w.Error("the token is stored")
		}
		w.equal("winners", w.winners(6, func() error { return failure(mine.Redeem(ctx, token)) }), 1)
		w.advance(20 * time.Minute)
		w.is(failure(mine.Redeem(ctx, token)), retention.ErrNotFound)
		w.is(failure(mine.Redeem(ctx, "")), retention.ErrNotFound)

		token = must(mine.Issue(ctx, "bob"))
		p.on("redeemer = ?", loseReply)
		w.equal("after a lost reply", must(mine.Redeem(ctx, token)), "bob")

		token = must(mine.Issue(ctx, "cy"))
		p.on("redeemer = ?", after(loseRequest, func() { must(theirs.Redeem(ctx, token)) }))
		w.is(failure(mine.Redeem(ctx, token)), retention.ErrNotFound)

		token = must(mine.Issue(ctx, "di"))
		p.on("redeemer = ?", before(func() { w.advance(time.Hour) }))
		w.is(failure(mine.Redeem(ctx, token)), retention.ErrNotFound)
		w.equal("rows left", w.dump("tokens"), "[]")
	})
}

func TestCodeIsRedeemedOnce(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		codes := p.codes("a")
		code := must(codes.Issue(ctx, "ann"))
		w.is(codes.Redeem(ctx, "bob", code), retention.ErrNotFound)
		w.is(p.codes("b").Redeem(ctx, "ann", code), retention.ErrNotFound)
		w.equal("winners", w.winners(2, func() error { return codes.Redeem(ctx, "ann", code) }), 1)

		code = must(codes.Issue(ctx, "ann"))
		p.on("redeemer = ?", loseReply)
		w.ok(codes.Redeem(ctx, "ann", code))
		w.is(codes.Redeem(ctx, "ann", code), retention.ErrNotFound)

		code = must(codes.Issue(ctx, "ann"))
		w.advance(4 * time.Minute)
		w.is(codes.Redeem(ctx, "ann", "wrong"), retention.ErrNotFound)
		w.advance(time.Minute) // the guess did not lengthen the code's life
		w.is(codes.Redeem(ctx, "ann", code), retention.ErrNotFound)
		w.advance(10 * time.Minute)
		w.equal("rows left", w.dump("codes"), "[]")
	})
}

func TestCodeHasFiveGuesses(t *testing.T) {
	onEach(t, func(w *world) {
		codes, ctx := w.process().codes("a"), w.Context()
		guess := func() error { return codes.Redeem(ctx, "ann", "wrong") }
		code := must(codes.Issue(ctx, "ann"))
		w.equal("winners", w.winners(5, guess), 0)
		w.is(codes.Redeem(ctx, "ann", code), retention.ErrNotFound)

		code = must(codes.Issue(ctx, "ann"))
		for range 4 {
			w.is(guess(), retention.ErrNotFound)
		}
		w.ok(codes.Redeem(ctx, "ann", code))
	})
}
