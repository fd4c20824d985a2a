package server

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fake is a back end with a language of its own: see plan.
type fake struct {
	written, durable atomic.Uint64
	alterations      atomic.Int32

	// A test that sets a gate has to open it for each sync, or each SLOW statement.
	syncGate chan error
	slowGate chan struct{}
	executed atomic.Int64 // SLOW and BIG statements begun
	syncs    atomic.Int64
}

func (f *fake) Durable() backend.Position { return backend.Position(f.durable.Load()) }

func (f *fake) WaitDurable(p backend.Position) error {
	if p <= f.Durable() {
		return nil
	}
	f.syncs.Add(1)
	written := f.written.Load()
	if f.syncGate != nil {
		if err := <-f.syncGate; err != nil {
			return err
		}
	}
	f.durable.Store(max(written, f.durable.Load()))
	return nil
}

// Batch answers with its kind, and the values of its statements.
func (f *fake) Batch(kind backend.BatchKind, entries []backend.BatchEntry, _ *backend.Request, res *backend.Result) error {
	answer := fmt.Sprint(kind)
	for _, e := range entries {
		for _, v := range e.Values {
			answer += " " + string(v.Bytes)
		}
	}
	res.Position = backend.Position(f.written.Add(1))
	return oneValue(res, textColumn, []byte(answer))
}

type fakeStatement struct {
	fake        *fake
	alterations int32
	signature   backend.Signature
	slow        bool
	execute     func(*backend.Request, *backend.Result) error
}

func (s *fakeStatement) Signature() *backend.Signature { return &s.signature }
func (s *fakeStatement) Stale() bool                   { return s.alterations != s.fake.alterations.Load() }
func (s *fakeStatement) Quick() bool                   { return !s.slow }

func (s *fakeStatement) Execute(req *backend.Request, res *backend.Result) error {
	if len(req.Values) != len(s.signature.Variables) {
		return cqlerr.Invalidf("Invalid amount of bind variables")
	}
	return s.execute(req, res)
}

func column(name string, t *types.Type) backend.Column {
	return backend.Column{Keyspace: "ks", Table: "t", Name: name, Type: t}
}

var textColumn = &backend.Columns{List: []backend.Column{column("v", types.Text)}}

func oneValue(res *backend.Result, columns *backend.Columns, value []byte) error {
	res.Kind, res.Columns, res.RowCount = backend.Rows, columns, 1
	for range columns.List {
		res.AppendValue(value)
	}
	return nil
}

func (f *fake) Prepare(keyspace, text string) (backend.Statement, error) {
	s := &fakeStatement{fake: f, alterations: f.alterations.Load()}
	return s, s.plan(keyspace, strings.TrimSpace(text))
}

func (s *fakeStatement) plan(keyspace, text string) error {
	f := s.fake
	verb, argument, _ := strings.Cut(text, " ")
	switch {
	case strings.Contains(text, "system."):
		s.planSystem(strings.Contains(text, "system.local"))
	case text == "SELECT echo": // returns its one value
		s.signature = backend.Signature{Variables: textColumn.List, PartitionKey: []uint16{0}, Result: textColumn}
		s.execute = func(req *backend.Request, res *backend.Result) error {
			return oneValue(res, textColumn, req.Values[0].Bytes)
		}
	case text == "SELECT *": // has a column more after each ALTER
		s.signature.Result = &backend.Columns{}
		for i := range s.alterations + 1 {
			s.signature.Result.List = append(s.signature.Result.List, column(fmt.Sprint("c", i), types.Text))
		}
		s.execute = func(_ *backend.Request, res *backend.Result) error {
			return oneValue(res, s.signature.Result, []byte("x"))
		}
	case text == "SELECT pages": // has three pages of one row
		s.signature.Result = textColumn
		s.execute = func(req *backend.Request, res *backend.Result) error {
			if len(req.PagingState) < 2 {
				res.PagingState = append(append(res.PagingState, req.PagingState...), '.')
			}
			return oneValue(res, textColumn, fmt.Append(nil, len(req.PagingState)))
		}
	case text == "SELECT request": // describes the request, and needs a keyspace
		if keyspace == "" {
			return cqlerr.Invalidf("No keyspace has been specified")
		}
		s.signature.Variables = []backend.Column{column("a", types.Text), column("b", types.Text)}
		s.signature.Result = textColumn
		s.execute = func(req *backend.Request, res *backend.Result) error {
			return oneValue(res, textColumn, []byte(describeRequest(keyspace, req)))
		}
	case verb == "INSERT":
		s.signature.Variables = textColumn.List
		s.execute = func(_ *backend.Request, res *backend.Result) error {
			res.Position = backend.Position(f.written.Add(1))
			return nil
		}
	case verb == "USE":
		s.execute = func(_ *backend.Request, res *backend.Result) error {
			res.Kind, res.Keyspace = backend.SetKeyspace, argument
			return nil
		}
	case verb == "ALTER":
		s.slow = true
		s.execute = func(_ *backend.Request, res *backend.Result) error {
			f.alterations.Add(1)
			res.Kind, res.Change, res.Position = backend.SchemaChanged, tableUpdated, backend.Position(f.written.Add(1))
			return nil
		}
	default:
		return s.planTrouble(verb, argument)
	}
	return nil
}

var tableUpdated = backend.SchemaChange{Change: "UPDATED", Target: "TABLE", Keyspace: "ks", Name: "t"}

var failures = map[string]error{
	"plain":      errors.New("disk on fire"),
	"exists":     &cqlerr.Error{Code: cqlerr.AlreadyExists, Message: "exists", Keyspace: "ks", Name: "t"},
	"function":   &cqlerr.Error{Code: cqlerr.Function, Message: "failed", Keyspace: "system", Name: "f", ArgumentTypes: []string{"int"}},
	"tombstones": cqlerr.New(cqlerr.ReadFailure, "Operation failed"),
}

func (s *fakeStatement) planTrouble(verb, argument string) error {
	f := s.fake
	s.slow = argument == "slowly"
	switch verb {
	case "SLOW":
		s.slow = true
		s.execute = func(*backend.Request, *backend.Result) error {
			f.executed.Add(1)
			if f.slowGate != nil {
				<-f.slowGate
			}
			return nil
		}
	case "BIG":
		s.execute = func(_ *backend.Request, res *backend.Result) error {
			f.executed.Add(1)
			return oneValue(res, textColumn, make([]byte, 256<<10))
		}
	case "PANIC":
		s.execute = func(*backend.Request, *backend.Result) error { panic("oops") }
	case "WARN":
		s.signature.Warnings = []string{"planning"}
		s.execute = func(_ *backend.Request, res *backend.Result) error {
			res.Warnings = append(res.Warnings, "running")
			return failures[argument]
		}
	default:
		return cqlerr.Syntaxf("no viable alternative")
	}
	return nil
}

// planSystem answers what the Go driver asks when it connects.
func (s *fakeStatement) planSystem(local bool) {
	id, address := bytes.Repeat([]byte{0x41}, 16), []byte{127, 0, 0, 1}
	columns := &backend.Columns{List: []backend.Column{
		column("host_id", types.UUID), column("schema_version", types.UUID), column("rpc_address", types.Inet),
		column("data_center", types.Text), column("rack", types.Text), column("release_version", types.Text),
		column("partitioner", types.Text), column("tokens", types.Set(types.Text)),
	}}
	s.signature.Result = columns
	s.execute = func(_ *backend.Request, res *backend.Result) error {
		res.Kind, res.Columns = backend.Rows, columns
		if local {
			res.RowCount = 1
			for _, value := range [][]byte{
				id, id, address, []byte("dc"), []byte("rack"), []byte("5.0.9"),
				[]byte("Murmur3Partitioner"), types.AppendElement(types.AppendCount(nil, 1), []byte("0")),
			} {
				res.AppendValue(value)
			}
		}
		return nil
	}
}

func describeRequest(keyspace string, req *backend.Request) string {
	s := keyspace
	for _, v := range req.Values {
		switch {
		case v.Unset:
			s += " unset"
		case v.Bytes == nil:
			s += " null"
		default:
			s += fmt.Sprintf(" %q", v.Bytes)
		}
	}
	s += fmt.Sprint(" ", req.Consistency, req.SerialConsistency)
	if req.PageSize > 0 {
		s += fmt.Sprint(" page=", req.PageSize)
	}
	if req.HasTimestamp {
		s += fmt.Sprint(" timestamp=", req.Timestamp)
	}
	if req.HasNow {
		s += fmt.Sprint(" now=", req.Now)
	}
	return s
}

// fixture is a running server.
type fixture struct {
	t      testing.TB
	server *Server
	dial   func() net.Conn
	port   int
}

// overTCP starts a server on loopback.
func overTCP(t testing.TB, f *fake, opts Options) *fixture {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	fx := &fixture{t: t, server: New(f, opts), port: l.Addr().(*net.TCPAddr).Port}
	fx.dial = func() net.Conn { return must(net.Dial("tcp", l.Addr().String())) }
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := fx.server.Serve(l); !errors.Is(err, ErrClosed) {
			t.Errorf("Serve: %v", err)
		}
	})
	t.Cleanup(func() {
		fx.server.Close()
		serving.Wait()
	})
	return fx
}

// overPipes starts a server for a synctest bubble, where a test can wait until nothing more will
// happen, and move the clock. A pipe has no buffer.
func overPipes(t testing.TB, f *fake, opts Options) *fixture {
	fx := &fixture{t: t, server: New(f, opts)}
	fx.dial = func() net.Conn {
		near, far := net.Pipe()
		fx.server.admit(far)
		return near
	}
	t.Cleanup(func() { fx.server.Close() })
	return fx
}

func (fx *fixture) raw() net.Conn {
	nc := fx.dial()
	_ = nc.SetDeadline(time.Now().Add(time.Minute))
	fx.t.Cleanup(func() { nc.Close() })
	return nc
}

func (fx *fixture) connect(opts client.Options) *client.Conn {
	return must(client.New(fx.raw(), opts))
}

var (
	v4 = client.Options{Version: wire.V4}
	v5 = client.Options{Version: wire.V5}
)

func eachFraming(t *testing.T, test func(*testing.T, client.Options)) {
	for v := wire.V3; v <= wire.V5; v++ {
		for _, c := range []wire.Compression{wire.NoCompression, wire.LZ4, wire.Snappy} {
			if v < wire.V5 || c != wire.Snappy {
				t.Run(fmt.Sprintf("v%d%s", v, c), func(t *testing.T) { test(t, client.Options{Version: v, Compression: c}) })
			}
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		t.Fatalf("got %.200s, want %.200s", g, w)
	}
}

func refused(t testing.TB, err error, code cqlerr.Code, message string) {
	t.Helper()
	e, _ := errors.AsType[*cqlerr.Error](err)
	if e == nil || e.Code != code || !strings.HasPrefix(e.Message, message) {
		t.Fatalf("got %#v, want code %#x and %q", err, code, message)
	}
}

func values(texts ...string) []backend.Value {
	var list []backend.Value
	for _, s := range texts {
		list = append(list, backend.Value{Bytes: []byte(s)})
	}
	return list
}

// answer returns the first value of a result.
func answer(res *client.Result, err error) string { return string(must(res, err).Rows[0][0]) }

// query appends a QUERY frame.
func query(dst []byte, v wire.Version, stream int, text string, args ...string) []byte {
	req := wire.Request{Text: []byte(text), Request: backend.Request{Values: values(args...)}}
	return req.Append(dst, wire.Header{Version: v, Stream: int16(stream), Opcode: wire.OpQuery})
}

// works fails unless the connection still answers.
func works(t testing.TB, c *client.Conn) {
	t.Helper()
	equal(t, answer(c.Query("SELECT echo", client.Params{Values: values("alive")})), "alive")
}
