package load

import (
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/server"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
)

// summer is a back end, and its only statement, which adds up the numbers that it is sent. It sheds
// those that are negative.
type summer struct {
	backend.Backend
	signature backend.Signature
	sum       atomic.Int64
}

func (s *summer) Prepare(_, _ string) (backend.Statement, error) { return s, nil }
func (s *summer) Signature() *backend.Signature                  { return &s.signature }
func (s *summer) Stale() bool                                    { return false }
func (s *summer) Quick() bool                                    { return true }

func (s *summer) Execute(req *backend.Request, res *backend.Result) error {
	n := types.Int64(req.Values[0].Bytes)
	if n < 0 {
		return cqlerr.New(cqlerr.Overloaded, "busy")
	}
	s.sum.Add(n)
	res.Kind, res.Columns, res.RowCount = backend.Rows, s.signature.Result, 1
	res.AppendValue(req.Values[0].Bytes)
	return nil
}

func startSummer(t testing.TB) (*summer, string) {
	columns := []backend.Column{{Name: "n", Type: types.Bigint}}
	s := &summer{signature: backend.Signature{Variables: columns, Result: &backend.Columns{List: columns}}}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	srv := server.New(s, server.Options{})
	go func() { _ = srv.Serve(l) }()
	t.Cleanup(func() { srv.Close() })
	return s, l.Addr().String()
}

func counting(first int64, verdict error) *Load {
	return &Load{Connections: 4, Depth: 64, NewGenerator: func() Generator {
		return Generator{
			Next: func(n int64, req *wire.Request) {
				req.Values[0].Bytes = types.AppendBigint(req.Values[0].Bytes[:0], first+n)
			},
			Check: func(*wire.Response) error { return verdict },
		}
	}}
}

func TestRunsSendEachNumberOnce(t *testing.T) {
	s, address := startSummer(t)
	l := counting(-10, nil)
	for _, failed := range []int64{10, 0} {
		r, err := l.Run(t.Context(), address, Limit{Requests: 1000})
		if err != nil {
			t.Fatal(err)
		}
		if r.Failed != failed || r.Requests != 1000-failed || r.Rows != r.Requests {
			t.Errorf("got %d requests, %d rows and %d failures", r.Requests, r.Rows, r.Failed)
		}
	}
	if got, want := s.sum.Load(), int64(1989*1990/2); got != want {
		t.Errorf("the numbers add up to %d, want %d", got, want)
	}
}

func TestWrongAnswerEndsTheRun(t *testing.T) {
	_, address := startSummer(t)
	wrong := errors.New("wrong")
	if _, err := counting(0, wrong).Run(t.Context(), address, Limit{}); !errors.Is(err, wrong) {
		t.Errorf("got %v, want %v", err, wrong)
	}
}

func TestQuantiles(t *testing.T) {
	var h, merged Histogram
	for i := range time.Duration(1000) {
		h.Add((i + 1) * time.Microsecond)
	}
	merged.Merge(&h)
	for q, want := range map[float64]time.Duration{0.5: 500 * time.Microsecond, 0.99: 990 * time.Microsecond, 1: time.Millisecond} {
		if got := merged.Quantile(q); got < want || got > want+want/50 {
			t.Errorf("quantile %v is %v, want about %v", q, got, want)
		}
	}
}

// BenchmarkRun has the client and a server that does nothing in one process. With -cpu 1 it gives
// the sum of their costs.
func BenchmarkRun(b *testing.B) {
	_, address := startSummer(b)
	b.ReportAllocs()
	if _, err := counting(0, nil).Run(b.Context(), address, Limit{Requests: int64(b.N)}); err != nil {
		b.Fatal(err)
	}
}
