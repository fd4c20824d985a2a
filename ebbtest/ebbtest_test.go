package ebbtest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"go.uber.org/goleak"

	"github.com/ebbdb/ebb"
	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t ebbtest.TB, options ...ebbtest.Option) *ebbtest.Server {
	return ebbtest.Start(t, append(options, ebbtest.Keyspace("app"), ebbtest.Schema("CREATE TABLE t (k int, c int, PRIMARY KEY (k, c))"))...)
}

func TestServersAreApart(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			s := start(t)
			before, step := s.Now(), time.Duration(i)*(time.Hour+time.Microsecond)
			s.Exec("INSERT INTO t (k, c) VALUES (0, ?)", i)
			s.Advance(step)
			var count int
			err := s.DB().QueryRow(t.Context(), "SELECT count(*) FROM t").Scan(&count)
			if moved := s.Now().Sub(before); err != nil || count != 1 || moved != step {
				t.Errorf("%d rows, clock moved by %v, error %v", count, moved, err)
			}
		})
	}
}

func TestStartAt(t *testing.T) {
	for _, year := range []int{2001, 2040} {
		at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		s := start(t, ebbtest.StartAt(at))
		session, err := gocql.NewCluster(s.Addr()).CreateSession()
		if err != nil {
			t.Fatal(err)
		}
		// The driver's timestamp, from the real clock, must neither beat the delete nor lose to it.
		s.Exec("DELETE FROM t WHERE k = 0")
		err = errors.Join(
			session.Query("INSERT INTO app.t (k, c) VALUES (0, 0)").Exec(),
			session.Query("INSERT INTO app.t (k, c) VALUES (0, 1)").Exec())
		session.Close()
		s.Exec("DELETE FROM t WHERE k = 0 AND c = 0")
		var first int
		if err = errors.Join(err, s.DB().QueryRow(t.Context(), "SELECT c FROM t").Scan(&first)); err != nil || first != 1 || !s.Now().Equal(at) {
			t.Errorf("first row %d at %v, error %v", first, s.Now(), err)
		}
	}
}

func TestLimits(t *testing.T) {
	s := start(t, ebbtest.Limits(&ebb.Limits{TombstoneFailureThreshold: 2}))
	for c := range 3 {
		s.Exec("INSERT INTO t (k, c) VALUES (0, ?) USING TTL 1", c)
	}
	s.Advance(time.Second)
	_, err := s.DB().Query(t.Context(), "SELECT * FROM t WHERE k = 0")
	if e, ok := errors.AsType[*ebb.Error](err); !ok || e.Code != ebb.CodeReadFailure {
		t.Errorf("got %v, want a read failure", err)
	}
}

func TestMisuseFailsTheTest(t *testing.T) {
	for want, misuse := range map[string]func(ebbtest.TB){
		"cannot move a RealClock": func(t ebbtest.TB) { start(t, ebbtest.RealClock()).Advance(time.Second) },
		"cannot StartAt":          func(t ebbtest.TB) { start(t, ebbtest.RealClock(), ebbtest.StartAt(time.Now())) },
		"only moves forward":      func(t ebbtest.TB) { start(t).Advance(-time.Second) },
		"CREATE TABEL":            func(t ebbtest.TB) { ebbtest.Start(t, ebbtest.Schema("CREATE TABEL")) },
		"2038": func(t ebbtest.TB) {
			start(t, ebbtest.LikeCassandra()).Exec("INSERT INTO t (k, c) VALUES (0, 0) USING TTL 630720000")
		},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if failure := fmt.Sprint(recover()); !strings.Contains(failure, want) {
					t.Errorf("got %s", failure)
				}
			}()
			misuse(panicking{t})
		})
	}
}

type panicking struct{ *testing.T }

func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// BenchmarkStart measures a server's whole life: Start, a client's handshake, and the cleanup.
func BenchmarkStart(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		t := new(exampleT)
		conn, err := client.Dial(ebbtest.Start(t).Addr(), client.Options{Version: wire.V4})
		if err != nil {
			b.Fatal(err)
		}
		conn.Close()
		t.end()
	}
}
