package index

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// chunkSize is about the most bytes of tombstones that join a client's mutation, and the size of
// each mutation of a longer job.
const chunkSize = 1 << 20

// writer puts cells into a mutation. Given an engine, it applies the mutation whenever it fills.
type writer struct {
	mutation *storage.Mutation
	// room is the bytes left for tombstones, of a writer without an engine.
	room int

	engine   *storage.Engine
	position storage.Position
	err      error

	cell [1]row.Cell
}

func newStreamingWriter(engine *storage.Engine) writer {
	return writer{mutation: new(storage.Mutation), engine: engine}
}

func (w *writer) put(store *storage.Table, key row.Key, cell row.Cell) {
	w.cell[0] = cell
	w.mutation.Put(store, key, w.cell[:])
	if w.engine != nil && w.mutation.Size() >= chunkSize {
		w.apply()
	}
}

// remove puts a tombstone, unless the writer is full.
func (w *writer) remove(store *storage.Table, key row.Key, tombstone row.Cell) {
	if !w.full() {
		w.room -= len(key) + tombstone.Size()
		w.put(store, key, tombstone)
	}
}

// full reports that the writer takes no more tombstones, and may have left some out.
func (w *writer) full() bool { return w.err != nil || w.engine == nil && w.room <= 0 }

func (w *writer) apply() {
	if w.err == nil && !w.mutation.Empty() {
		w.position, w.err = w.engine.Apply(w.mutation)
	}
	w.mutation.Reset()
}

// finish applies what is left, and returns the position of the last write.
func (w *writer) finish() (storage.Position, error) {
	w.apply()
	return w.position, w.err
}
