package server

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/quota"
)

// Limits that refuse a request.
const (
	// maxFrameSize is Cassandra's default. It bounds a frame both as sent and once decompressed.
	maxFrameSize = 16 << 20
	// taskOverhead is what a request in its own goroutine is charged beyond its bytes.
	taskOverhead = 4 << 10
)

// Limits that make a connection wait, and so its client.
const (
	maxTasks          = 1024    // requests of one connection in goroutines of their own
	maxRunningPerConn = 16      // of those, how many execute at once, each building a reply
	maxRunning        = 256     // the same over all connections
	maxUnsent         = 1 << 20 // bytes of replies queued behind a write, and again behind a sync, at most
)

// Limits on what a connection's goroutine does in line.
const (
	maxInlineBody  = 64 << 10
	maxInlineText  = 2 << 10
	maxInlineBatch = 32
	// flushSize is how many bytes of replies go out without waiting for the input to drain.
	flushSize = 64 << 10
)

const (
	// tick is how long a connection must be silent to give up its read buffer.
	tick = time.Second
	// stallTimeout is how long a client may take to finish a frame, or to accept any of a reply.
	stallTimeout = 30 * time.Second
	// lingerTimeout is how long a closing connection waits for the client to close first.
	lingerTimeout = 250 * time.Millisecond
)

// budget counts the memory that waiting requests hold.
type budget struct {
	limit int64
	used  atomic.Int64
}

// raise takes enough for a request that holds *held to hold size. A quarter is kept for small
// requests, so that large ones cannot shut everybody out.
func (b *budget) raise(held *int64, size int64) error {
	if size <= *held {
		return nil
	}
	limit := b.limit
	if size > maxInlineBody+taskOverhead {
		limit -= limit / 4
	}
	if size > limit {
		return cqlerr.Invalidf("Request is too big: this server's memory budget allows %d bytes for one (see --memory)", limit)
	}
	if b.used.Add(size-*held) > limit {
		b.release(size - *held)
		return cqlerr.New(cqlerr.Overloaded,
			"Request breached global limit on bytes in flight (%d). Server is overloaded; try again later", b.limit)
	}
	*held = size
	return nil
}

func (b *budget) release(n int64) {
	if n != 0 {
		b.used.Add(-n)
	}
}

// allowance is how large each of a connection's buffers may grow: an even share of a total.
type allowance struct {
	total       int64
	connections atomic.Int64
}

func (a *allowance) bytes() int {
	// A connection holds input, and replies being built, parked, queued and being written.
	const buffers, least = 5, 1 << 10
	return int(min(max(a.total/(buffers*max(a.connections.Load(), 1)), least), maxUnsent))
}

// maxPooled is the capacity over which a buffer is left to the garbage collector.
const maxPooled = 2 << 20

// bufferPool lends buffers for replies, so that a connection with none to send holds none.
type bufferPool struct{ pool sync.Pool }

type buffer struct {
	bytes []byte
	// large is the part of them that is large replies, while they wait for the client to read.
	large quota.Claim
}

func (p *bufferPool) get() *buffer {
	if b, ok := p.pool.Get().(*buffer); ok {
		return b
	}
	return new(buffer)
}

func (p *bufferPool) put(b *buffer) {
	b.large.Set(0)
	if cap(b.bytes) <= maxPooled {
		b.bytes = b.bytes[:0]
		p.pool.Put(b)
	}
}
