package memtable

import (
	"bytes"
	"math"
	"sort"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
)

// Cursor walks the rows of a span. It takes them a batch at a time, so that it never holds the
// memtable's lock for long, and finds its place again by key.
type Cursor struct {
	table    *Memtable
	snapshot commitlog.Position
	liveAt   row.Time
	reverse  bool

	span  row.Span // what is left to fetch
	start row.Key  // backs span.Start
	done  bool

	arena   arena
	batch   []entry
	limit   int // of the next batch
	at      int
	touched byte // keeps the compiler from removing the loads
}

// Batches grow, since most reads want few rows.
const (
	minBatch = 16
	maxBatch = 256
)

// Open readies c to read a memtable. It may skip rows that have nothing live at liveAt.
func (c *Cursor) Open(t *Memtable, snapshot commitlog.Position, liveAt row.Time) {
	c.table, c.snapshot, c.liveAt = t, snapshot, liveAt
}

// Close lets go of the memtable.
func (c *Cursor) Close() { c.table, c.arena, c.span = nil, nil, row.Span{} }

// Err is always nil.
func (c *Cursor) Err() error { return nil }

// Seek returns the first key of a span, or the last in reverse, or nil if it has none.
func (c *Cursor) Seek(span row.Span, reverse bool) row.Key {
	c.span, c.reverse, c.done = span, reverse, false
	c.batch, c.at, c.limit = c.batch[:0], -1, minBatch
	return c.Next()
}

// Next returns the next key, or nil.
func (c *Cursor) Next() row.Key {
	for {
		if c.at++; c.at >= len(c.batch) && !c.fetch() {
			return nil
		}
		e := &c.batch[c.at]
		if e.head = c.arena.visible(e.head, c.snapshot); e.head != 0 {
			return c.arena.key(e.key)
		}
	}
}

// AddTo merges the current row into m.
func (c *Cursor) AddTo(m row.Sink) error { return c.arena.addTo(m, c.batch[c.at].head) }

func (c *Cursor) fetch() bool {
	if c.batch, c.at = c.batch[:0], 0; c.done {
		return false
	}
	if prefix := c.span.Partition(); prefix != nil {
		c.fetchPartition(prefix)
	} else {
		c.fetchShards()
	}
	c.touched = c.arena.touch(c.batch)
	if c.done = !c.full(); c.done {
		return len(c.batch) > 0
	}
	c.limit = min(4*c.limit, maxBatch)
	if last := c.arena.key(c.batch[len(c.batch)-1].key); c.reverse {
		c.span.End = last
	} else {
		c.start = append(append(c.start[:0], last...), 0)
		c.span.Start = c.start
	}
	return true
}

func (c *Cursor) full() bool { return len(c.batch) >= c.limit }

// each visits the numbers from start up to end, in the cursor's direction, until the batch is full.
func (c *Cursor) each(start, end int, visit func(int)) {
	for n := 0; n < end-start && !c.full(); n++ {
		if c.reverse {
			visit(end - 1 - n)
		} else {
			visit(start + n)
		}
	}
}

// dead reports whether rows may be skipped, given their latest expiry and their last write.
// The expiry is that of the newest versions, which an older snapshot does not see.
func (c *Cursor) dead(liveUntil row.Time, written commitlog.Position) bool {
	return c.liveAt != row.Always && liveUntil <= c.liveAt && written <= c.snapshot
}

func (c *Cursor) fetchPartition(prefix row.Key) {
	c.table.mu.RLock()
	defer c.table.mu.RUnlock()
	c.arena = c.table.arena
	if part := c.table.findPartition(prefix); part != nil {
		c.addPartition(part, true)
	}
}

func (c *Cursor) fetchShards() {
	low, high := boundToken(c.span.Start), row.Token(math.MaxInt64)
	if c.span.End != nil {
		high = boundToken(c.span.End)
	}
	t := c.table
	c.each(shardNumber(low), shardNumber(high)+1, func(n int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		s := &t.partitions.shards[n]
		if c.arena = t.arena; c.dead(s.liveUntil, 0) { // a shard's expiry never falls
			return
		}
		t.sort(s)
		start, end := c.within(s.members, low, high)
		c.each(start, end, func(i int) {
			m := s.members[i]
			c.addPartition(t.partitions.at(m.number), m.token == low || m.token == high)
		})
	})
}

// within returns the part of a sorted shard that may have rows in the span, given its tokens.
func (c *Cursor) within(members []member, low, high row.Token) (start, end int) {
	prefix := func(m member) row.Key { return c.arena.key(c.table.partitions.at(m.number).only.key).Partition() }
	start = sort.Search(len(members), func(i int) bool {
		if m := members[i]; m.token != low {
			return m.token > low
		}
		p := prefix(members[i])
		return bytes.Compare(p, c.span.Start) >= 0 || bytes.HasPrefix(c.span.Start, p)
	})
	end = sort.Search(len(members), func(i int) bool {
		m := members[i]
		return m.token > high || m.token == high && !c.span.EndsAfter(prefix(m))
	})
	return start, end
}

// boundToken returns the token of a bound, which may be shorter than one.
func boundToken(bound row.Key) row.Token {
	var token [row.TokenSize]byte
	copy(token[:], bound)
	return row.Key(token[:]).Token()
}

// addPartition adds a partition's rows to the batch: all, unless it lies at an edge of the span.
func (c *Cursor) addPartition(part *partition, atEdge bool) {
	if part.wide == 0 {
		if !c.dead(part.only.liveUntil, part.written) && (!atEdge || c.span.Contains(c.arena.key(part.only.key))) {
			c.batch = append(c.batch, part.only)
		}
		return
	}
	c.addStretch(c.table.partitions.wide[part.wide-1], atEdge, atEdge && c.span.End != nil)
}

// addStretch adds the rows of a stretch, which may begin before the span, or end after it.
func (c *Cursor) addStretch(s *stretch, cutStart, cutEnd bool) {
	if c.dead(s.liveUntil, s.written) {
		return
	}
	start, end := 0, s.length()
	if cutStart {
		start = s.search(c.arena, c.span.Start)
	}
	if cutEnd {
		end = s.search(c.arena, c.span.End)
	}
	if s.parts != nil {
		c.each(start, min(end+1, len(s.parts)), func(i int) { c.addStretch(&s.parts[i], cutStart && i == start, i == end) })
		return
	}
	c.each(start, end, func(i int) {
		if !c.dead(s.entries[i].liveUntil, s.written) {
			c.batch = append(c.batch, s.entries[i])
		}
	})
}
