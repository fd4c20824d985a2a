// Package workload owns what the benchmark asks of a server: the tables, their data and the loads.
package workload

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/bench/internal/target"
	"github.com/ebbdb/ebb/internal/wire"
)

// The concurrency of every load but those that send one request at a time.
const (
	Connections = 4
	Depth       = 64
)

// Workload is one line of the benchmark's table.
type Workload struct {
	Name string
	// InRows says that its rate is in rows, not requests.
	InRows bool
	// Setup creates and fills what the workload needs, and returns its load.
	Setup func(*Keyspace, context.Context) (*load.Load, error)
}

// All returns the workloads, in the order in which they run.
func All() []Workload {
	return []Workload{
		{Name: "write", Setup: (*Keyspace).write},
		{Name: "read", Setup: (*Keyspace).read},
		{Name: "scan", Setup: (*Keyspace).scan, InRows: true},
		{Name: "series", Setup: (*Keyspace).series},
		{Name: "slice", Setup: (*Keyspace).slice},
		{Name: "lease", Setup: (*Keyspace).lease},
		{Name: "queue", Setup: (*Keyspace).queue},
	}
}

// Sizes are the amounts of data.
type Sizes struct {
	Sessions int64
	Sensors  int64
	Expired  int64 // rows at the head of the queue
}

// Standard returns the sizes of the published figures, divided by shrink.
func Standard(shrink int64) Sizes {
	return Sizes{Sessions: max(500_000/shrink, 1), Sensors: max(1000/shrink, 1), Expired: max(50_000/shrink, 1)}
}

// Keyspace holds the workloads' tables on one server.
type Keyspace struct {
	Name   string
	server *target.Server
	sizes  Sizes

	hasSessions bool
}

// NewKeyspace creates a keyspace with a name of its own.
func NewKeyspace(server *target.Server, sizes Sizes) (*Keyspace, error) {
	k := &Keyspace{Name: fmt.Sprintf("bench_%08x", rand.Uint32()), server: server, sizes: sizes}
	return k, k.exec("CREATE KEYSPACE %s WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
}

// Drop drops the keyspace.
func (k *Keyspace) Drop() error { return k.exec("DROP KEYSPACE %s") }

// exec runs a statement in which %s is the keyspace.
func (k *Keyspace) exec(format string) error { return k.server.Exec(fmt.Sprintf(format, k.Name)) }

// pipelined returns a load at the usual concurrency. In its statement %s is the keyspace. Each
// connection calls newNext once, with random numbers of its own, and every reply has the given rows.
func (k *Keyspace) pipelined(format string, rows int, newNext func(*rand.Rand) func(int64, *wire.Request)) *load.Load {
	var seed uint64
	return &load.Load{
		Statement: fmt.Sprintf(format, k.Name), Connections: Connections, Depth: Depth,
		NewGenerator: func() load.Generator {
			seed++
			return load.Generator{Next: newNext(rand.New(rand.NewPCG(seed, 0))), Check: expectRows(rows)}
		},
	}
}

func expectRows(want int) func(*wire.Response) error {
	return func(r *wire.Response) error {
		if r.RowCount != want {
			return fmt.Errorf("got %d rows, want %d", r.RowCount, want)
		}
		return nil
	}
}

// fill sends the first n requests of a load, all of which must succeed.
func (k *Keyspace) fill(ctx context.Context, l *load.Load, n int64) error {
	r, err := l.Run(ctx, k.server.Address, load.Limit{Requests: n})
	if err == nil && r.Failed > 0 {
		return fmt.Errorf("%s: %d requests timed out or were shed", l.Statement, r.Failed)
	}
	return err
}
