package server

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/apache/cassandra-gocql-driver/v2/lz4"
	"github.com/apache/cassandra-gocql-driver/v2/snappy"

	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// The Apache Go driver has a codec of its own, so it catches what our client would agree with.

func driverSession(t *testing.T, fx *fixture, opts client.Options) *gocql.Session {
	cluster := gocql.NewCluster("127.0.0.1")
	cluster.Port, cluster.ProtoVersion, cluster.Timeout = fx.port, int(opts.Version), time.Minute
	cluster.Metadata.CacheMode, cluster.WriteCoalesceWaitTime = gocql.Disabled, 0
	cluster.NumConns = 1 // Others would be opened in the background, and could outlive the test.
	switch opts.Compression {
	case wire.LZ4:
		cluster.Compressor = lz4.LZ4Compressor{}
	case wire.Snappy:
		cluster.Compressor = snappy.SnappyCompressor{}
	}
	session := must(cluster.CreateSession())
	t.Cleanup(session.Close)
	return session
}

func TestDriver(t *testing.T) {
	eachFraming(t, func(t *testing.T, opts client.Options) {
		f := &fake{}
		session := driverSession(t, overTCP(t, f, Options{}), opts)

		var workers sync.WaitGroup
		for i, size := range []int{0, 1, 10, 100, 1000, 10_000, 100_000, 300_000} {
			workers.Go(func() {
				want, got := strings.Repeat(fmt.Sprint(i), size), ""
				err := errors.Join(session.Query("INSERT v", want).Exec(), session.Query("SELECT echo", want).Scan(&got))
				if err != nil || got != want {
					t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
				}
			})
		}
		workers.Wait()

		equal(t, fmt.Sprint(must(session.Query("SELECT pages").Iter().SliceMap())), "[map[v:0] map[v:1] map[v:2]]")
		batch := session.Batch(gocql.UnloggedBatch).Query("INSERT v", "a").Query("INSERT v", "b")
		equal(t, fmt.Sprint(must(batch.Iter().SliceMap())), "[map[v:1 a b]]")

		for _, want := range []string{"[map[c0:x]]", "[map[c0:x c1:x]]"} {
			equal(t, fmt.Sprint(must(session.Query("SELECT *").Iter().SliceMap())), want)
			f.alterations.Add(1)
		}
		checkDriverErrors(t, session, opts.Version)
	})
}

func checkDriverErrors(t *testing.T, session *gocql.Session, v wire.Version) {
	run := func(failure string) error { return session.Query("WARN " + failure).Consistency(gocql.Two).Exec() }
	equal(t, as[*gocql.RequestErrAlreadyExists](run("exists")).Table, "t")
	if v == wire.V3 {
		equal(t, as[gocql.RequestError](run("function")).Code(), gocql.ErrCodeInvalid)
		equal(t, as[*gocql.RequestErrReadTimeout](run("tombstones")).Consistency, gocql.Two)
		return
	}
	equal(t, as[*gocql.RequestErrFunctionFailure](run("function")).ArgTypes, []string{"int"})
	failure := as[*gocql.RequestErrReadFailure](run("tombstones"))
	equal(t, fmt.Sprint(failure.Consistency, failure.BlockFor, failure.NumFailures), "TWO 1 1")
	if v == wire.V5 {
		equal(t, failure.ErrorMap, gocql.ErrorMap{"127.0.0.1": 1})
	}
}

func TestDriverNegotiatesV5(t *testing.T) {
	session := driverSession(t, overTCP(t, &fake{}, Options{}), client.Options{})
	var got string
	check(session.Query("SELECT request", "a", gocql.UnsetValue).SetKeyspace("other").WithNowInSeconds(9).
		WithTimestamp(8).PageSize(7).Scan(&got))
	equal(t, got, `other "a" unset QUORUM SERIAL page=7 timestamp=8 now=9`)
}

func as[E error](err error) E {
	e, ok := errors.AsType[E](err)
	if !ok {
		panic(fmt.Sprintf("got %#v, want a %T", err, e))
	}
	return e
}
