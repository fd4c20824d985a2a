package workload

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
)

const (
	sessionBytes = 200
	scanPage     = 5000
)

// AppendKey appends the 16 random bytes that are the key of session or lease n.
func AppendKey(dst []byte, n int64) []byte {
	var random rand.PCG
	random.Seed(uint64(n), 0x9e3779b97f4a7c15)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, random.Uint64()), random.Uint64())
}

// BindSession sets the first four values to session n's key, a bigint, a short text and random bytes.
func BindSession(req *wire.Request, n int64, random *rand.Rand) {
	v := req.Values
	v[0].Bytes = AppendKey(v[0].Bytes[:0], n)
	v[1].Bytes = types.AppendBigint(v[1].Bytes[:0], n)
	v[2].Bytes = append(v[2].Bytes[:0], [...]string{"android", "ios", "firefox", "chrome"}[n%4]...)
	data := v[3].Bytes[:0]
	for len(data) < sessionBytes {
		data = binary.LittleEndian.AppendUint64(data, random.Uint64())
	}
	v[3].Bytes = data
}

const insertSession = "INSERT INTO %s.sessions (id, user_id, device, data) VALUES (?, ?, ?, ?) USING TTL 86400"

// fillSessions writes every session once, unless that has been done.
func (k *Keyspace) fillSessions(ctx context.Context) error {
	if k.hasSessions {
		return nil
	}
	k.hasSessions = true
	if err := k.exec("CREATE TABLE %s.sessions (id blob PRIMARY KEY, user_id bigint, device text, data blob)"); err != nil {
		return err
	}
	return k.fill(ctx, k.pipelined(insertSession, 0, func(random *rand.Rand) func(int64, *wire.Request) {
		return func(n int64, req *wire.Request) { BindSession(req, n, random) }
	}), k.sizes.Sessions)
}

func (k *Keyspace) write(ctx context.Context) (*load.Load, error) {
	return k.pipelined(insertSession, 0, func(random *rand.Rand) func(int64, *wire.Request) {
		return func(_ int64, req *wire.Request) { BindSession(req, random.Int64N(k.sizes.Sessions), random) }
	}), k.fillSessions(ctx)
}

func (k *Keyspace) read(ctx context.Context) (*load.Load, error) {
	const statement = "SELECT user_id, device, data, TTL(data) FROM %s.sessions WHERE id = ?"
	return k.pipelined(statement, 1, func(random *rand.Rand) func(int64, *wire.Request) {
		return func(_ int64, req *wire.Request) {
			req.Values[0].Bytes = AppendKey(req.Values[0].Bytes[:0], random.Int64N(k.sizes.Sessions))
		}
	}), k.fillSessions(ctx)
}

func (k *Keyspace) scan(ctx context.Context) (*load.Load, error) {
	// A run goes on from where the last one stopped, so that a slow server too sees the whole table.
	var pagingState []byte
	var seen int64
	generator := load.Generator{
		Next: func(_ int64, req *wire.Request) { req.PageSize, req.PagingState = scanPage, pagingState },
		Check: func(r *wire.Response) error {
			want := min(scanPage, k.sizes.Sessions-seen)
			seen += int64(r.RowCount)
			pagingState = append(pagingState[:0], r.PagingState...)
			if len(pagingState) == 0 {
				if seen != k.sizes.Sessions {
					return fmt.Errorf("the table has %d rows, want %d", seen, k.sizes.Sessions)
				}
				seen = 0
			}
			if int64(r.RowCount) != want {
				return fmt.Errorf("a page has %d rows, want %d", r.RowCount, want)
			}
			return nil
		},
	}
	return &load.Load{
		Statement: fmt.Sprintf("SELECT id, TTL(data) FROM %s.sessions", k.Name), Connections: 1, Depth: 1,
		NewGenerator: func() load.Generator { return generator },
	}, k.fillSessions(ctx)
}
