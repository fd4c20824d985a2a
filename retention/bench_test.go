//go:build interop

package retention_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/ebbdb/ebb"
	"github.com/ebbdb/ebb/retention"
)

func ebbOnDisk(b *testing.B, options *ebb.Options) server {
	store, listener := must(ebb.Open(b.TempDir(), options)), must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = store.Serve(listener) }()
	s := server{session: must(connect(listener.Addr().String())), keyspace: "app", keyKeyspace: "app_keys"}
	must(store.Exec(b.Context(), createKeyspace(s.keyspace)))
	must(store.Exec(b.Context(), createKeyspace(s.keyKeyspace)))
	b.Cleanup(func() {
		s.session.Close()
		check(store.Close())
	})
	return s
}

// BenchmarkCalls times each call from one client, and prints the table in docs/patterns.md. The time
// that a call's preparation takes counts towards -benchtime, but not towards the median that is reported.
func BenchmarkCalls(b *testing.B) {
	names := []string{"cassandra", "ebb-periodic", "ebb-always"}
	var suites [][]call
	for _, s := range []server{joinCassandra(nil), ebbOnDisk(b, &ebb.Options{SyncPeriodic: true}), ebbOnDisk(b, nil)} {
		suites = append(suites, calls(b.Context(), must(retention.New(s.session, s.keyspace, retention.Options{})), s, time.Now))
	}
	// Cassandra's JIT compiler needs to have seen the work.
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end); {
		for _, c := range suites[0] {
			c.run(rand.Text(), func(call func()) { call() })
		}
	}
	table := "| Call | Cassandra, µs | Ebb, periodic sync, µs | Ratio | Ebb, sync on each write, µs | Ratio |\n|---|--:|--:|--:|--:|--:|\n"
	for i, c := range suites[0] {
		var micros [3]float64
		for s, name := range names {
			b.Run(c.name+"/"+name, func(b *testing.B) { micros[s] = median(b, suites[s][i]).Seconds() * 1e6 })
		}
		table += fmt.Sprintf("| %s | %.0f | %.0f | %.1f | %.0f | %.1f |\n", c.name, micros[0], micros[1], micros[0]/micros[1], micros[2], micros[0]/micros[2])
	}
	fmt.Print("\n", table, "\n")
}

func median(b *testing.B, c call) time.Duration {
	var times []time.Duration
	for b.Loop() {
		c.run(rand.Text(), func(call func()) {
			start := time.Now()
			call()
			times = append(times, time.Since(start))
		})
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
	return times[len(times)/2]
}
