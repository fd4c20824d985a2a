package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// These tests run in synctest bubbles, where sleeping moves a fake clock and takes no time.

func nextStream(c *client.Conn) int { return int(must(c.Receive()).Header.Stream) }

func TestParkedRepliesHoldUpNothingAndShareASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{syncGate: make(chan error)}
		c := overPipes(t, f, Options{}).connect(v5)
		writesThenRead := query(query(query(nil, wire.V5, 1, "INSERT", "a"), wire.V5, 2, "INSERT", "b"), wire.V5, 3, "SELECT echo", "c")

		check(c.Send(writesThenRead))
		equal(t, nextStream(c), 3)
		works(t, c)
		f.syncGate <- nil
		equal(t, []int{nextStream(c), nextStream(c)}, []int{1, 2})
		equal(t, f.syncs.Load(), 1)

		check(c.Send(writesThenRead))
		equal(t, nextStream(c), 3)
		f.syncGate <- errors.New("sync failed")
		for stream := range int16(2) {
			r := must(c.Receive())
			refused(t, r.Err, cqlerr.Server, "sync failed")
			equal(t, r.Header.Stream, stream+1)
		}
	})
}

func TestSlowStatementsHoldUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{slowGate: make(chan struct{})}
		c := overPipes(t, f, Options{}).connect(v4)
		for stream := range 100 {
			check(c.Send(query(nil, wire.V4, stream+1, "SLOW")))
		}
		works(t, c)
		synctest.Wait()
		equal(t, f.executed.Load(), maxRunningPerConn)
		close(f.slowGate)
		answered := map[int]bool{}
		for range 100 {
			answered[nextStream(c)] = true
		}
		equal(t, len(answered), 100)
	})
}

func TestShutdownAnswersWhatWasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{syncGate: make(chan error), slowGate: make(chan struct{})}
		fx := overPipes(t, f, Options{})
		busy, idle := fx.connect(v4), fx.connect(v4)
		check(busy.Send(query(query(nil, wire.V4, 1, "INSERT", "a"), wire.V4, 2, "SLOW")))
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, fx.server.Shutdown(ctx), context.DeadlineExceeded)
		_, err := idle.Receive()
		if err == nil {
			t.Fatal("the idle connection is open")
		}

		f.syncGate <- nil
		equal(t, nextStream(busy), 1)
		close(f.slowGate)
		equal(t, nextStream(busy), 2)
		check(fx.server.Shutdown(t.Context()))
		equal(t, fx.server.Connections(), 0)
	})
}

func TestClientThatDoesNotRead(t *testing.T) {
	for _, text := range []string{"BIG", "BIG slowly"} {
		synctest.Test(t, func(t *testing.T) {
			f := &fake{}
			fx := overPipes(t, f, Options{})
			deaf, other := fx.connect(v4), fx.connect(v4)
			go func() { _ = deaf.Send(bytes.Repeat(query(nil, wire.V4, 1, text), 5000)) }()
			synctest.Wait()
			if n := f.executed.Load(); n == 0 || n > 3*maxRunningPerConn {
				t.Errorf("%s: %d replies were built", text, n)
			}
			works(t, other)
			if fx.server.results.Used() == 0 {
				t.Errorf("%s: the replies that wait are not counted", text)
			}

			time.Sleep(stallTimeout + tick)
			equal(t, fx.server.results.Used(), 0)
			equal(t, fx.server.Connections(), 1)
			equal(t, fx.server.requests.used.Load(), 0)
		})
	}
}

func TestLargeRequestsShareABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fx := overPipes(t, &fake{}, Options{RequestBytes: 300_000})
		large := strings.Repeat("x", 200_000)
		stalled, other := fx.raw(), fx.connect(v4)
		must(client.New(stalled, v4))
		frame := query(nil, wire.V4, 1, "INSERT", large)
		must(stalled.Write(frame[:100]))
		synctest.Wait()
		equal(t, fx.server.requests.used.Load(), 0)
		must(stalled.Write(frame[100 : len(frame)-1]))
		synctest.Wait()

		go func() { check(other.Send(query(nil, wire.V4, 1, "INSERT", large))) }()
		refused(t, must(other.Receive()).Err, cqlerr.Overloaded, "Request breached global limit")
		synctest.Wait()
		must(other.Query("SLOW", client.Params{}))

		time.Sleep(stallTimeout + tick)
		equal(t, fx.server.Connections(), 1)
		must(other.Query("INSERT", client.Params{Values: values(large)}))
	})
}

func TestRequestLargerThanTheBudget(t *testing.T) {
	c := overTCP(t, &fake{}, Options{RequestBytes: 200_000}).connect(v4)
	_, err := c.Query("INSERT", client.Params{Values: values(strings.Repeat("x", 200_000))})
	refused(t, err, cqlerr.Invalid, "Request is too big")
	works(t, c)
}

func TestConnectionsShareTheirBuffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const budget = 256 << 10
		f := &fake{syncGate: make(chan error)}
		defer close(f.syncGate)
		fx := overPipes(t, f, Options{BufferBytes: budget})
		var deaf []*client.Conn
		for range 16 {
			deaf = append(deaf, fx.connect(v4))
		}
		// No sync ends, so replies pile up for as long as the server takes requests.
		requests := bytes.Repeat(query(nil, wire.V4, 1, "INSERT", "a"), 20_000)
		for _, c := range deaf {
			go func() { _ = c.Send(requests) }()
		}
		synctest.Wait()
		held := 0
		for c := range fx.server.conns {
			if c.parked.replies != nil {
				held += len(c.parked.replies.bytes)
			}
		}
		if held == 0 || held > budget {
			t.Errorf("%d bytes of replies are parked", held)
		}
	})
}

func TestConnectionLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fx := overPipes(t, &fake{}, Options{MaxConnections: 1})
		first := fx.connect(v4)
		if _, err := client.New(fx.raw(), v4); err == nil {
			t.Fatal("a second connection was accepted")
		}
		first.Close()
		synctest.Wait()
		works(t, fx.connect(v4))
	})
}

func TestIdleConnectionsHoldLittle(t *testing.T) {
	heap := func() int64 {
		runtime.GC()
		runtime.GC() // Pools last for two.
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	synctest.Test(t, func(t *testing.T) {
		fx := overPipes(t, &fake{}, Options{})
		clients := make([]*client.Conn, 50)
		before := heap()
		for i := range clients {
			clients[i] = fx.connect(v5)
			must(clients[i].Query("INSERT", client.Params{Values: values(strings.Repeat("x", 60_000))}))
		}
		time.Sleep(3 * tick)
		if each := (heap() - before) / int64(len(clients)); each > 10<<10 {
			t.Errorf("an idle connection holds %d bytes, with its client", each)
		}
		for _, c := range clients {
			works(t, c)
		}
	})
}

func textLogger(w io.Writer) *slog.Logger { return slog.New(slog.NewTextHandler(w, nil)) }

// scriptedConn is a connection whose input is given in advance.
type scriptedConn struct {
	net.Conn
	input  io.Reader
	output bytes.Buffer
}

func (c *scriptedConn) Read(p []byte) (int, error)     { return c.input.Read(p) }
func (c *scriptedConn) Write(p []byte) (int, error)    { return c.output.Write(p) }
func (*scriptedConn) Close() error                     { return nil }
func (*scriptedConn) LocalAddr() net.Addr              { return nil }
func (*scriptedConn) RemoteAddr() net.Addr             { return nil }
func (*scriptedConn) SetReadDeadline(time.Time) error  { return nil }
func (*scriptedConn) SetWriteDeadline(time.Time) error { return nil }

// pipeline returns a function that has a connection handle a round of prepared reads.
func pipeline(v wire.Version, depth int) func() {
	framing, input := wire.Framing{Version: v}, new(bytes.Reader)
	nc := &scriptedConn{input: input}
	f := &fake{}
	c := newConn(New(f, Options{}), nc)
	handle := func(b []byte) {
		input.Reset(b)
		nc.output.Reset()
		for c.handleFrame() == nil { //nolint:revive // The condition does the work.
		}
	}
	p := newPrepared("", "SELECT echo", must(f.Prepare("", "SELECT echo")))
	req := wire.Request{Text: []byte("SELECT echo"), ID: p.id[:], ResultMetadataID: p.metadata.ID[:], SkipMetadata: true}
	req.Values = values(strings.Repeat("x", 200))
	handle(wire.AppendStartup(nil, 0, framing))
	handle(framing.Append(nil, req.Append(nil, wire.Header{Version: v, Opcode: wire.OpPrepare})))
	round := framing.Append(nil, bytes.Repeat(req.Append(nil, wire.Header{Version: v, Opcode: wire.OpExecute}), depth))
	return func() {
		if handle(round); nc.output.Len() < 200*depth {
			panic(fmt.Sprintf("bad replies: %q", nc.output.Bytes()))
		}
	}
}

func TestExecuteAllocatesNothing(t *testing.T) {
	for _, v := range []wire.Version{wire.V4, wire.V5} {
		// Under the race detector pools forget at random, which costs a few allocations a round.
		const depth = 200
		if n := testing.AllocsPerRun(20, pipeline(v, depth)); n > depth/10 {
			t.Errorf("%v: %v allocations for %d requests", v, n, depth)
		}
	}
}

// BenchmarkExecute measures the server's own share of a pipelined read, without the kernel's.
func BenchmarkExecute(b *testing.B) {
	for _, v := range []wire.Version{wire.V4, wire.V5} {
		b.Run(fmt.Sprintf("v%d", v), func(b *testing.B) {
			const depth = 64
			round := pipeline(v, depth)
			b.ReportAllocs()
			for b.Loop() {
				round()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*depth), "ns/request")
		})
	}
}
