package memtable

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
	"github.com/ebbdb/ebb/internal/storage/hugepage"
)

// arena holds keys and rows in a few large chunks, where the garbage collector does not look.
// What it holds never changes, so a copy of the slice may be read without the memtable's lock.
type arena [][]byte

// ref locates bytes in an arena: the chunk's number, from one, and an offset. Zero is none.
type ref uint64

// A chunk is a quarter of all before it, so that a table with a few rows takes little memory.
const (
	minChunk = 4 << 10
	maxChunk = 4 * hugepage.Size
)

func (a arena) at(r ref) []byte { return a[r>>32-1][uint32(r):] }

func (a arena) key(r ref) row.Key {
	key, _ := row.CutBytes(a.at(r))
	return key
}

// version is one write to a row, or several merged:
//
//	position (8) | previous (8) | under (8) | length (4) | encoded row
//
// Previous is the row's newest version before this write, for readers that must not see it yet.
// Under holds the rest of the row's cells, if this version was not merged with them.
type version []byte

const versionHeader = 28

func (a arena) version(r ref) version { return a.at(r) }

func (v version) position() commitlog.Position {
	return commitlog.Position(binary.LittleEndian.Uint64(v))
}
func (v version) previous() ref { return ref(binary.LittleEndian.Uint64(v[8:])) }
func (v version) under() ref    { return ref(binary.LittleEndian.Uint64(v[16:])) }
func (v version) row() []byte {
	return v[versionHeader : versionHeader+binary.LittleEndian.Uint32(v[24:])]
}

// visible returns the newest version from head that a reader at snapshot may see, if any.
func (a arena) visible(head ref, snapshot commitlog.Position) ref {
	for head != 0 && a.version(head).position() > snapshot {
		head = a.version(head).previous()
	}
	return head
}

// touch loads a byte of the keys and rows of some entries, and returns nothing of use. The loads
// do not depend on each other, so the processor waits for their cache misses all at once.
func (a arena) touch(entries []entry) (sum byte) {
	for i := range entries {
		sum += a.at(entries[i].key)[0] + a.at(entries[i].head)[0]
	}
	const cacheLine, mostLines = 64, 4
	for i := range entries {
		encoded := a.version(entries[i].head).row()
		for at := min(len(encoded), mostLines*cacheLine) - 1; at >= 0; at -= cacheLine {
			sum += encoded[at]
		}
	}
	return sum
}

// addTo merges a version, with all that is under it, into m.
func (a arena) addTo(m row.Sink, r ref) error {
	for r != 0 {
		v := a.version(r)
		if err := m.Add(v.row()); err != nil {
			return err
		}
		r = v.under()
	}
	return nil
}

// allocate returns room for n bytes, as an empty slice to append to.
func (t *Memtable) allocate(n int) (ref, []byte) {
	if n > len(t.free) {
		size := max(n, min(maxChunk, int(t.size/4)&^(minChunk-1)), minChunk)
		t.arena = append(t.arena, hugepage.Make[byte](size))
		t.free = t.arena[len(t.arena)-1]
		t.size += int64(size)
	}
	r := ref(len(t.arena))<<32 | ref(len(t.arena[len(t.arena)-1])-len(t.free))
	room := t.free[:0:n]
	t.free = t.free[n:]
	return r, room
}

func (t *Memtable) storeKey(key row.Key) ref {
	var length [binary.MaxVarintLen32]byte
	r, room := t.allocate(binary.PutUvarint(length[:], uint64(len(key))) + len(key))
	row.AppendBytes(room, key)
	return r
}

func (t *Memtable) storeVersion(p commitlog.Position, previous, under ref, encoded []byte) ref {
	r, room := t.allocate(versionHeader + len(encoded))
	room = room[:cap(room)]
	binary.LittleEndian.PutUint64(room, uint64(p))
	binary.LittleEndian.PutUint64(room[8:], uint64(previous))
	binary.LittleEndian.PutUint64(room[16:], uint64(under))
	binary.LittleEndian.PutUint32(room[24:], uint32(len(encoded)))
	copy(room[versionHeader:], encoded)
	return r
}
