//go:build interop

package retention_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/retention"
)

const turns = 10

// The program is the page's examples, and then this. It is given a session and a token that Go made.
const pythonMain = `
assert touch(sys.argv[3], idle=900) == {"User": "ann"}
assert touch(sys.argv[3], idle=3600) == {"User": "ann"}  # a longer window makes it due for a rewrite
assert touch("unknown", idle=900) is None
assert [redeem(sys.argv[4]), redeem(sys.argv[4])] == ["ann", None]
assert [allow("ann", limit=2, window=31536000) for _ in range(3)] == [True, True, False]
assert try_acquire("job", ttl=30) is None
print("ready", flush=True)
for _ in sys.stdin:
    print(take_turn(), flush=True)
`

// TestPythonExamples runs the examples in docs/patterns.md on tables that Go uses at the same time.
// Both sides go by the real clock.
func TestPythonExamples(t *testing.T) {
	onEach(t, func(w *world) {
		ctx, db := w.Context(), must(retention.New(w.session, w.keyspace, retention.Options{}))
		type visit struct{ User string }
		sessions := must(retention.OpenSessions[visit](ctx, db, "sessions", seconds(900)))
		resets := must(retention.OpenTokens[string](ctx, db, "resets", seconds(900)))
		limits := must(retention.OpenLimiter(ctx, db, "limits", 2, 365*day))
		leases := must(retention.OpenLeases(ctx, db, "leases", seconds(30)))
		totals := must(retention.OpenFenced[int](ctx, db, "totals"))
		id, token := must(sessions.Create(ctx, visit{"ann"})), must(resets.Issue(ctx, "ann"))
		first := must(leases.TryAcquire(ctx, "job"))
		w.ok(totals.Put(ctx, "turns", first.Epoch(), 0))

		_, port, _ := net.SplitHostPort(w.address)
		program := strings.Join(codeBlocks("python"), "\n") + pythonMain
		python := exec.CommandContext(ctx, "python3", "-c", program, port, w.keyspace, id, token)
		python.Stderr = w.Output()
		in, out := must(python.StdinPipe()), bufio.NewReader(must(python.StdoutPipe()))
		check(python.Start())
		if line, _ := out.ReadString('\n'); line != "ready\n" {
			w.Fatalf("Python printed %q: %v", line, python.Wait())
		}
		w.ok(first.Release(ctx))

		var epochs []retention.Epoch
		for range turns {
			must(fmt.Fprintln(in)) // both go for the lease at once
			lease := must(leases.Acquire(ctx, "job"))
			total := must(totals.Claim(ctx, "turns", lease.Epoch()))
			w.ok(errors.Join(totals.Put(ctx, "turns", lease.Epoch(), total+1), lease.Release(ctx)))
			var theirs retention.Epoch
			must(fmt.Fscanln(out, &theirs))
			epochs = append(epochs, lease.Epoch(), theirs)
		}
		w.ok(in.Close())
		w.ok(python.Wait())
		slices.Sort(epochs)
		w.equal("distinct epochs", len(slices.Compact(epochs)), 2*turns)
		w.equal("total", must(totals.Get(ctx, "turns")), 2*turns)

		var left int
		w.ok(w.session.Query("SELECT TTL(value) FROM " + w.keyspace + ".sessions").Scan(&left))
		w.equal("Python rewrote the session", left > 3600, true)
		w.equal("session", must(sessions.Get(ctx, id)), visit{"ann"})
		w.is(failure(resets.Redeem(ctx, token)), retention.ErrNotFound)
		w.equal("allowed after Python's calls", must(limits.Allow(ctx, "ann")).Allowed, false)
	})
}
