package server

import (
	"container/list"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
)

// prepared is a prepared statement. Preparing it again makes another.
type prepared struct {
	id        wire.Digest
	statement backend.Statement
	signature *backend.Signature
	metadata  *wire.Metadata // of signature.Result
	size      int
	// altered says that an earlier plan with this id had other columns.
	altered bool

	used    atomic.Bool   // executed since eviction last passed it
	element *list.Element // guarded by the cache's mutex
}

func newPrepared(keyspace, text string, statement backend.Statement) *prepared {
	p := &prepared{
		id:        statementID(keyspace, text),
		statement: statement,
		signature: statement.Signature(),
	}
	p.metadata = wire.NewMetadata(p.signature.Result)
	// A plan's memory cannot be measured, but it follows its text and its columns.
	const perPlan, perByte, perColumn = 2048, 8, 256
	p.size = perPlan + perByte*len(text) + perColumn*len(p.signature.Variables) + p.metadata.Size()
	if p.signature.Result != nil {
		p.size += perColumn * len(p.signature.Result.List)
	}
	return p
}

func statementID(keyspace, text string) wire.Digest {
	var stack [512]byte
	b := append(strconv.AppendInt(stack[:0], int64(len(keyspace)), 10), ':')
	return wire.NewDigest(append(append(b, keyspace...), text...))
}

func unprepared(id []byte) *cqlerr.Error {
	return &cqlerr.Error{
		Code:        cqlerr.Unprepared,
		StatementID: id,
		Message: fmt.Sprintf("Prepared query with ID %x not found (either the query was not prepared on this host "+
			"(maybe the host has been restarted?) or you have prepared too many queries and it has been evicted "+
			"from the internal cache)", id),
	}
}

// preparedCache holds the prepared statements of all connections, up to a limit in bytes. Eviction
// is by second chance, so that a lookup takes no lock and as a rule writes nothing. A stale
// statement stays until it is replaced or evicted, to show whether its columns change.
type preparedCache struct {
	limit int
	byID  sync.Map // wire.Digest to *prepared

	mu    sync.Mutex // for changes
	queue list.List  // of *prepared, the next to evict first
	size  int
}

// get returns nil if there is no such statement.
func (c *preparedCache) get(id []byte) *prepared {
	if len(id) != len(wire.Digest{}) {
		return nil
	}
	value, _ := c.byID.Load(wire.Digest(id))
	p, _ := value.(*prepared)
	if p != nil && !p.used.Load() {
		p.used.Store(true)
	}
	return p
}

func (c *preparedCache) put(p *prepared, text string) error {
	if p.size > c.limit {
		return cqlerr.Invalidf("Prepared statement of size %d bytes is larger than allowed maximum of %d MB: %.200s...",
			p.size, c.limit>>20, text)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.get(p.id[:]); old != nil {
		p.altered = old.altered || old.metadata.ID != p.metadata.ID
		c.unlinkLocked(old)
	}
	// Each statement gets one second chance at most, however fast others are using them.
	for chances := c.queue.Len(); c.size+p.size > c.limit; chances-- {
		oldest := c.queue.Front().Value.(*prepared)
		if oldest.used.Swap(false) && chances > 0 {
			c.queue.MoveToBack(oldest.element)
			continue
		}
		c.unlinkLocked(oldest)
		c.byID.Delete(oldest.id)
	}
	p.element = c.queue.PushBack(p)
	c.size += p.size
	c.byID.Store(p.id, p)
	return nil
}

func (c *preparedCache) unlinkLocked(p *prepared) {
	c.queue.Remove(p.element)
	c.size -= p.size
}
