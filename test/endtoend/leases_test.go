package endtoend

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/wire/client"
)

const (
	leaseTTL = 10
	holders  = 4
)

// lease is who holds it and for how many seconds more. The zero value is a free one.
type lease struct{ owner, ttl int }

type verb string

const (
	acquire verb = "acquire"
	renew   verb = "renew"
	release verb = "release"
	read    verb = "read"
	advance verb = "advance"
)

// request is a verb with its owner or, for advance, its seconds.
type request struct {
	verb verb
	n    int
}

type reply struct {
	applied bool
	seen    lease // by a read
	// lost means that the server went down first: the request may have taken effect, or not.
	lost bool
}

// after is the specification of a lease.
func (l lease) after(r request) (lease, reply) {
	switch {
	case r.verb == read:
		return l, reply{seen: l}
	case r.verb == advance && r.n < l.ttl:
		return lease{l.owner, l.ttl - r.n}, reply{}
	case r.verb == advance:
		return lease{}, reply{}
	case r.verb == acquire && l.owner == 0, r.verb == renew && l.owner == r.n:
		return lease{r.n, leaseTTL}, reply{applied: true}
	case r.verb == release && l.owner == r.n:
		return lease{}, reply{applied: true}
	}
	return l, reply{}
}

func checkLeases(history []porcupine.Operation) porcupine.CheckResult {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{lease{}} },
		Step: func(state, input, output any) []any {
			next, want := state.(lease).after(input.(request))
			switch got := output.(reply); {
			case got.lost:
				return []any{state, next}
			case got == want:
				return []any{next}
			}
			return nil
		},
	}
	return porcupine.CheckOperationsTimeout(model.ToModel(), history, patience)
}

func (r request) send(conn *client.Conn) (reply, error) {
	text, params := map[verb]string{
		acquire: "INSERT INTO ks.leases (name, owner) VALUES ('leader', %d) IF NOT EXISTS",
		renew:   "UPDATE ks.leases SET owner = %[1]d WHERE name = 'leader' IF owner = %[1]d",
		release: "DELETE FROM ks.leases WHERE name = 'leader' IF owner = %d",
		advance: "ADVANCE CLOCK BY %d",
	}[r.verb], client.Params{}
	if r.verb == read {
		text, params.Consistency = "SELECT owner, TTL(owner) FROM ks.leases WHERE name = 'leader'", backend.Serial
	} else {
		text = fmt.Sprintf(text, r.n)
	}
	result, err := conn.Query(text, params)
	switch {
	case err != nil || len(result.Rows) == 0:
		return reply{}, err
	case r.verb == read:
		return reply{seen: lease{intOf(result.Rows[0][0]), intOf(result.Rows[0][1])}}, nil
	}
	return reply{applied: result.Rows[0][0][0] == 1}, nil
}

// intOf decodes an int, and gives -1 for null.
func intOf(value []byte) int {
	if value == nil {
		return -1
	}
	return int(binary.BigEndian.Uint32(value))
}

// race records what the clients of one lease ask and are told. Client 0 moves the clock.
type race struct {
	t    *testing.T
	tick atomic.Int64 // orders calls and returns
	// ending and cut are as in load.
	ending, cut atomic.Bool

	mu      sync.Mutex
	history []porcupine.Operation
}

func (r *race) length() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.history)
}

// ask records one request, and reports whether it was answered.
func (r *race) ask(id int, conn *client.Conn, next request) bool {
	call := r.tick.Add(1)
	got, err := next.send(conn)
	if err != nil && !r.ending.Load() {
		r.t.Errorf("%v: %v", next, err)
	}
	if err != nil || r.cut.Load() {
		got = reply{lost: true}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{ClientId: id, Input: next, Call: call, Output: got, Return: r.tick.Add(1)})
	return !got.lost
}

func randomRequest(id int, rng *rand.Rand) request {
	if id == 0 {
		return request{advance, 1 + rng.IntN(1+rng.IntN(leaseTTL))}
	}
	return request{[]verb{acquire, acquire, renew, renew, release, read, read}[rng.IntN(7)], id}
}

// outage is how a round ends.
type outage int

const (
	powerLossUnderLoad outage = iota
	closeUnderLoad
	// With no request in doubt, nothing can explain away a write that was lost.
	powerLossAtRest
	outages
)

// round lets the clients race for some requests, and restarts the server.
func (r *race) round(server *server, requests int, end outage) {
	r.ending.Store(false)
	r.cut.Store(false)
	first := r.length()
	var clients sync.WaitGroup
	for id := range 1 + holders {
		conn, rng := dial(r.t, server.address, 5), newRand(first+id)
		if id == 0 {
			r.ask(id, conn, request{verb: read}) // what the restart left, before anything changes it
		}
		clients.Go(func() {
			defer conn.Close()
			for r.ask(id, conn, randomRequest(id, rng)) {
				if end == powerLossAtRest && r.ending.Load() {
					return
				}
			}
		})
	}
	eventually(r.t, "the requests are answered", func() bool { return r.length() >= first+requests || r.t.Failed() })
	r.ending.Store(true)
	switch end {
	case powerLossUnderLoad:
		server.restartOn(server.losePowerUnderLoad(&r.cut))
	case closeUnderLoad:
		server.restart()
	default:
		clients.Wait()
		server.losePower()
	}
	clients.Wait()
	// A request without a reply may have taken effect at any time until now.
	for i := first; i < len(r.history); i++ {
		if r.history[i].Output.(reply).lost {
			r.history[i].Return = r.tick.Add(1)
		}
	}
}

func TestLeasesAreLinearizable(t *testing.T) {
	t.Parallel()
	server := serve(t, node.Config{TestClock: true})
	create(t, server.address, fmt.Sprint("CREATE TABLE ks.leases (name text PRIMARY KEY, owner int) WITH gc_grace_seconds = 20 AND default_time_to_live = ", leaseTTL)).Close()
	r := &race{t: t}
	for round := range outage(12 * *rounds) {
		r.round(server, 200, round%outages)
	}
	if result := checkLeases(r.history); result != porcupine.Ok {
		t.Fatalf("the history of %d requests is %s:\n%s", len(r.history), result, firstViolation(r.history))
	}

	// The checker must notice a change to one reply of that very history.
	for name, doctor := range map[string]func(request, *reply) bool{
		"a lease that was never granted": func(_ request, got *reply) bool {
			got.seen.owner *= 100
			return got.seen.owner != 0
		},
		"a lease that is too long": func(_ request, got *reply) bool {
			got.seen.ttl += leaseTTL
			return got.seen.owner != 0
		},
	} {
		history := slices.Clone(r.history)
		for i, op := range history {
			if got := op.Output.(reply); doctor(op.Input.(request), &got) {
				history[i].Output = got
				break
			}
		}
		if result := checkLeases(history); result != porcupine.Illegal {
			t.Errorf("with %s the history is %s", name, result)
		}
	}
}

// firstViolation shows the requests around the first reply that cannot be explained.
func firstViolation(history []porcupine.Operation) (text string) {
	until := func(end int64) (prefix []porcupine.Operation) {
		for _, op := range history {
			if op.Return > end {
				op.Output = reply{lost: true}
			}
			if op.Call <= end {
				prefix = append(prefix, op)
			}
		}
		return prefix
	}
	bad := sort.Search(int(history[len(history)-1].Return)+2*holders, func(end int) bool { return checkLeases(until(int64(end))) != porcupine.Ok })
	for _, op := range history {
		if op.Return > int64(bad-60) && op.Call <= int64(bad) {
			text += fmt.Sprintf("%d to %d: %v: %+v\n", op.Call, op.Return, op.Input, op.Output)
		}
	}
	return text + fmt.Sprint("It goes wrong at ", bad)
}

func TestLeaseChecker(t *testing.T) {
	t.Parallel()
	type step struct {
		request
		reply
	}
	granted, lost := reply{applied: true}, reply{lost: true}
	annHolds, bobTakes := step{request{acquire, 1}, granted}, step{request{acquire, 2}, granted}
	sees := func(l lease) step { return step{request{verb: read}, reply{seen: l}} }
	for _, test := range []struct {
		name  string
		steps []step
		want  porcupine.CheckResult
	}{
		{"taken over at expiry", []step{annHolds, {request: request{advance, leaseTTL}}, bobTakes}, porcupine.Ok},
		{"taken over a second early", []step{annHolds, {request: request{advance, leaseTTL - 1}}, bobTakes}, porcupine.Illegal},
		{"renewed after expiry", []step{annHolds, {request: request{advance, leaseTTL}}, {request{renew, 1}, granted}}, porcupine.Illegal},
		{"back after its release", []step{annHolds, {request{release, 1}, granted}, sees(lease{1, leaseTTL})}, porcupine.Illegal},
		{"granted and forgotten", []step{annHolds, sees(lease{})}, porcupine.Illegal},
		{"unanswered and kept", []step{{request{acquire, 1}, lost}, sees(lease{1, leaseTTL})}, porcupine.Ok},
		{"unanswered and forgotten", []step{{request{acquire, 1}, lost}, bobTakes}, porcupine.Ok},
		{"unanswered, seen and forgotten", []step{{request{acquire, 1}, lost}, sees(lease{1, leaseTTL}), bobTakes}, porcupine.Illegal},
	} {
		var history []porcupine.Operation
		for i, s := range test.steps {
			history = append(history, porcupine.Operation{Input: s.request, Call: int64(2 * i), Output: s.reply, Return: int64(2*i + 1)})
		}
		if got := checkLeases(history); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}
