package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
)

func (k *Keyspace) lease(context.Context) (*load.Load, error) {
	generator := load.Generator{
		Next: func(n int64, req *wire.Request) {
			req.Values[0].Bytes = AppendKey(req.Values[0].Bytes[:0], n)
			req.Values[1].Bytes = append(req.Values[1].Bytes[:0], "host-17"...)
		},
		Check: func(r *wire.Response) error {
			if r.RowCount != 1 || !types.Bool(r.FirstValue()) {
				return errors.New("a new lease was not granted")
			}
			return nil
		},
	}
	return &load.Load{
		Statement:   fmt.Sprintf("INSERT INTO %s.leases (name, owner) VALUES (?, ?) IF NOT EXISTS USING TTL 30", k.Name),
		Connections: Connections, Depth: Depth,
		NewGenerator: func() load.Generator { return generator },
	}, k.exec("CREATE TABLE %s.leases (name blob PRIMARY KEY, owner text)")
}

const liveJobs = 100

func (k *Keyspace) queue(ctx context.Context) (*load.Load, error) {
	if err := k.exec("CREATE TABLE %s.jobs (queue int, id bigint, payload text, PRIMARY KEY (queue, id))"); err != nil {
		return nil, err
	}
	const enqueue = "INSERT INTO %s.jobs (queue, id, payload) VALUES (1, ?, 'send the welcome mail') USING TTL ?"
	err := k.fill(ctx, k.pipelined(enqueue, 0, func(*rand.Rand) func(int64, *wire.Request) {
		return func(n int64, req *wire.Request) {
			ttl := int32(86400)
			if n < k.sizes.Expired {
				ttl = 1
			}
			req.Values[0].Bytes = types.AppendBigint(req.Values[0].Bytes[:0], n)
			req.Values[1].Bytes = types.AppendInt(req.Values[1].Bytes[:0], ttl)
		}
	}), k.sizes.Expired+liveJobs)
	if err != nil {
		return nil, err
	}
	time.Sleep(2 * time.Second) // for them to expire

	generator := load.Generator{
		Next: func(int64, *wire.Request) {},
		Check: func(r *wire.Response) error {
			if first := types.Int64(r.FirstValue()); first != k.sizes.Expired {
				return fmt.Errorf("the queue starts at %d, want %d", first, k.sizes.Expired)
			}
			return expectRows(10)(r)
		},
	}
	return &load.Load{
		Statement: fmt.Sprintf("SELECT id, payload FROM %s.jobs WHERE queue = 1 LIMIT 10", k.Name), Connections: 1, Depth: 1,
		NewGenerator: func() load.Generator { return generator },
	}, nil
}
