package retention_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/retention"
)

// A world is a server, a time that the test moves, and the client processes that share them.
type world struct {
	*testing.T
	server

	mu     sync.Mutex
	now    time.Time
	timers []*timer
	armed  chan struct{} // signalled when a timer is set
}

type server struct {
	address               string
	session               *gocql.Session
	keyspace, keyKeyspace string
	suffix                string // keeps apart the tables of tests that share a keyspace
	start                 time.Time
	// ebb is nil for Cassandra, which is told the time with each request.
	ebb *ebbtest.Server
}

func connect(address string) (*gocql.Session, error) {
	cluster := gocql.NewCluster(address)
	cluster.ProtoVersion, cluster.NumConns, cluster.WriteCoalesceWaitTime = 5, 1, 0
	cluster.Timeout, cluster.ConnectTimeout = time.Minute, time.Minute
	cluster.Metadata.CacheMode = gocql.Disabled
	return cluster.CreateSession()
}

func createKeyspace(name string) string {
	return "CREATE KEYSPACE " + name + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
}

func startEbb(t *testing.T) server {
	ebb := ebbtest.Start(t, ebbtest.Schema(createKeyspace("app"), createKeyspace("app_keys")))
	session := must(connect(ebb.Addr()))
	t.Cleanup(session.Close)
	return server{address: ebb.Addr(), session: session, keyspace: "app", keyKeyspace: "app_keys", start: ebb.Now(), ebb: ebb}
}

// onEach runs a test on each server. It starts a millisecond before a whole second, where TTLs are
// at their shortest.
func onEach(t *testing.T, test func(w *world)) {
	t.Parallel()
	for name, start := range servers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &world{T: t, server: start(t), armed: make(chan struct{}, 1)}
			w.now = w.start
			w.advance(w.now.Truncate(time.Second).Add(2*time.Second - time.Millisecond).Sub(w.now))
			test(w)
		})
	}
}

func (w *world) name(table string) string { return table + w.suffix }

// cql makes a statement that bypasses the library. In it, %s is the table.
func (w *world) cql(statement, table string, values ...any) *gocql.Query {
	q := w.session.Query(fmt.Sprintf(statement, w.keyspace+"."+w.name(table)), values...)
	return w.tellTime(q)
}

func (w *world) tellTime(q *gocql.Query) *gocql.Query {
	if w.ebb == nil {
		q.WithNowInSeconds(int(w.time().Unix()))
	}
	return q
}

func (w *world) dump(table string) []map[string]any {
	return must(w.cql("SELECT * FROM %s", table).Iter().SliceMap())
}

func (w *world) time() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

type timer struct {
	process *process
	due     time.Time
	f       func()
}

// advance moves time on, and runs each timer to its end at the time that it is due.
func (w *world) advance(d time.Duration) {
	for end := w.time().Add(d); ; {
		w.mu.Lock()
		next := &timer{due: end}
		for _, t := range slices.Backward(w.timers) {
			if !t.process.paused.Load() && !t.due.After(next.due) {
				next = t
			}
		}
		w.timers = slices.DeleteFunc(w.timers, func(t *timer) bool { return t == next })
		if step := next.due.Sub(w.now); step > 0 {
			if w.now = next.due; w.ebb != nil {
				w.ebb.Advance(step)
			}
		}
		w.mu.Unlock()
		if next.f == nil {
			return
		}
		next.f()
	}
}

// advanceToNext moves to the next multiple of a width.
func (w *world) advanceToNext(width time.Duration) {
	w.advance(w.time().Truncate(width).Add(width).Sub(w.time()))
}

// awaitTimers returns once a process has n timers set, which shows that its goroutines are waiting.
func (w *world) awaitTimers(p *process, n int) {
	for p.timers() < n {
		<-w.armed
	}
}

// A process is a client, with its own timers, clock error and network faults.
type process struct {
	*retention.DB
	w                  *world
	paused             atomic.Bool // its timers do not fire
	skew               time.Duration
	trips, conditional atomic.Int64

	mu    sync.Mutex
	traps []trap
}

// A fault stands in for the sending of a request.
type fault func(q *gocql.Query, send func() error) error

type trap struct {
	match string
	fault fault
}

func (w *world) process() *process {
	p := &process{w: w}
	p.DB = must(retention.New(w.session, w.keyspace, retention.Options{Clock: p}))
	retention.Intercept(p.DB, p.intercept)
	return p
}

func (p *process) Now() time.Time { return p.w.time().Add(p.skew) }

func (p *process) AfterFunc(d time.Duration, f func()) func() bool {
	w := p.w
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &timer{p, w.now.Add(d), f}
	w.timers = append(w.timers, t)
	select {
	case w.armed <- struct{}{}:
	default:
	}
	return func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		before := len(w.timers)
		w.timers = slices.DeleteFunc(w.timers, func(other *timer) bool { return other == t })
		return len(w.timers) < before
	}
}

func (p *process) timers() (n int) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	for _, t := range p.w.timers {
		if t.process == p {
			n++
		}
	}
	return n
}

// on applies faults, one each, to the next requests whose CQL holds match. All must be used.
func (p *process) on(match string, faults ...fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range faults {
		p.traps = append(p.traps, trap{match, f})
	}
	p.w.Cleanup(func() {
		if len(p.traps) > 0 {
			p.w.Errorf("too few requests matched %q", p.traps[0].match)
		}
	})
}

func (p *process) intercept(q *gocql.Query, send func() error) error {
	p.trips.Add(1)
	if _, ok := q.GetSerialConsistency(); ok {
		p.conditional.Add(1)
	}
	timely := func() error {
		p.w.tellTime(q)
		return send()
	}
	p.mu.Lock()
	i := slices.IndexFunc(p.traps, func(t trap) bool { return strings.Contains(q.Statement(), t.match) })
	if i < 0 {
		p.mu.Unlock()
		return timely()
	}
	f := p.traps[i].fault
	p.traps = slices.Delete(p.traps, i, i+1)
	p.mu.Unlock()
	return f(q, timely)
}

func loseRequest(*gocql.Query, func() error) error { return gocql.ErrTimeoutNoResponse }

func loseReply(_ *gocql.Query, send func() error) error {
	return errors.Join(send(), gocql.ErrTimeoutNoResponse)
}

func before(f func()) fault {
	return func(_ *gocql.Query, send func() error) error {
		f()
		return send()
	}
}

func after(first fault, f func()) fault {
	return func(q *gocql.Query, send func() error) error {
		defer f()
		return first(q, send)
	}
}

func deliver(_ *gocql.Query, send func() error) error { return send() }

// stall returns a fault that times a request out inside the server, and a function that lets it
// finish there, with the time at which it arrived.
func (w *world) stall() (f fault, finish func()) {
	var stalled *gocql.Query
	f = func(q *gocql.Query, _ func() error) error {
		stalled = q.WithNowInSeconds(int(w.time().Unix()))
		return gocql.ErrTimeoutNoResponse
	}
	return f, func() { w.ok(stalled.ExecContext(w.Context())) }
}

// race runs f in n goroutines at once.
func race(n int, f func(i int)) {
	var group sync.WaitGroup
	start := make(chan struct{})
	for i := range n {
		group.Go(func() {
			<-start
			f(i)
		})
	}
	close(start)
	group.Wait()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func (w *world) ok(err error) {
	w.Helper()
	w.is(err, nil)
}

func (w *world) is(err, want error) {
	w.Helper()
	if !errors.Is(err, want) {
		w.Errorf("got error %v, want %v", err, want)
	}
}

// equal compares values by how they print.
func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func seconds(n int) retention.TTL { return retention.MustTTL(time.Duration(n) * time.Second) }

func returns[T any](value T) func(context.Context) (T, error) {
	return func(context.Context) (T, error) { return value, nil }
}
