package memtable

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"
	"unsafe"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
	"github.com/ebbdb/ebb/internal/storage/hugepage"
)

// partition holds no pointers, so the garbage collector skips the many that have one row.
type partition struct {
	only    entry // the row, until there is a second; its key always names the partition
	written commitlog.Position
	wide    int32 // where in partitions.wide its rows are, from one, or zero
}

const (
	shardBits = 8
	// maxUnsorted is how many members a shard of any size may leave for a scan to sort.
	maxUnsorted = 8192

	// partitionSize is the memory of a partition with its place in the index and in a shard, which
	// all keep room to grow.
	partitionSize = int64(unsafe.Sizeof(partition{})) + 64
)

// partitions are numbered from one, in the order of their first writes.
type partitions struct {
	index  index
	all    []partition
	wide   []*stretch
	shards [1 << shardBits]shard
}

// shard lists the partitions in a range of tokens. Hashed tokens leave it small enough to sort
// whenever a scan reaches it. Those of an ordered index crowd into one, so writes sort a large shard
// as it grows.
type shard struct {
	members   []member
	sorted    int // how many members at the front are in order
	liveUntil row.Time
}

type member struct {
	token  row.Token
	number int32
}

func (p *partitions) at(number int32) *partition {
	return &p.all[number-1]
}

func shardNumber(token row.Token) int { return int(token>>(64-shardBits)) + 1<<(shardBits-1) }

func (p *partitions) shardOf(token row.Token) *shard { return &p.shards[shardNumber(token)] }

func (s *shard) raise(liveUntil row.Time) { s.liveUntil = max(s.liveUntil, liveUntil) }

func (t *Memtable) findPartition(prefix row.Key) *partition {
	p := &t.partitions
	number := p.index.find(prefix, func(number int32) bool {
		only := &p.at(number).only
		// The row is wanted next. Loaded now, its cache miss falls together with the key's.
		runtime.KeepAlive(t.arena.at(only.head)[0])
		return bytes.HasPrefix(t.arena.key(only.key), prefix)
	})
	if number == 0 {
		return nil
	}
	return p.at(number)
}

// partitionFor returns the partition of a row, adding it with that row's key if it is new.
func (t *Memtable) partitionFor(key row.Key) *partition {
	p, prefix, token := &t.partitions, key.Partition(), key.Token()
	if part := t.findPartition(prefix); part != nil {
		return part
	}
	if len(p.all) == cap(p.all) {
		p.all = append(hugepage.Make[partition](4 + len(p.all)*3/2)[:0], p.all...)
	}
	p.all = p.all[:len(p.all)+1]
	number := int32(len(p.all))
	p.index.add(prefix, number)
	s := p.shardOf(token)
	s.members = append(s.members, member{token, number})
	t.size += partitionSize

	part := p.at(number)
	*part = partition{only: entry{key: t.storeKey(key), liveUntil: row.Always}}
	if len(s.members)-s.sorted > max(maxUnsorted, s.sorted/32) {
		t.sort(s)
	}
	return part
}

// putRow has write change the entry of a row, which it adds if it is new.
func (t *Memtable) putRow(part *partition, key row.Key, at commitlog.Position, write func(*entry)) {
	p := &t.partitions
	if part.wide == 0 {
		if part.only.head == 0 || bytes.Equal(t.arena.key(part.only.key), key) {
			write(&part.only)
			return
		}
		p.wide = append(p.wide, &stretch{entries: []entry{part.only}, last: part.only.key, liveUntil: part.only.liveUntil})
		part.wide = int32(len(p.wide))
		t.size += wideSize
	}
	p.wide[part.wide-1].put(t.arena, key, at, func(e *entry) {
		if e.key == 0 {
			e.key = t.storeKey(key)
			t.size += entrySize
		}
		write(e)
	})
}

// sort puts a shard in key order, by merging in the members that have come since it last was.
func (t *Memtable) sort(s *shard) {
	if s.sorted == len(s.members) {
		return
	}
	compare := func(a, b member) int {
		if a.token != b.token {
			return cmp.Compare(a.token, b.token)
		}
		return bytes.Compare(t.arena.key(t.partitions.at(a.number).only.key), t.arena.key(t.partitions.at(b.number).only.key))
	}
	slices.SortFunc(s.members[s.sorted:], compare)
	if s.sorted > 0 {
		added := slices.Clone(s.members[s.sorted:])
		for end, n := s.sorted, len(added); n > 0; n-- {
			at, _ := slices.BinarySearchFunc(s.members[:end], added[n-1], compare)
			copy(s.members[at+n:], s.members[at:end])
			s.members[at+n-1], end = added[n-1], at
		}
	}
	s.sorted = len(s.members)
}
