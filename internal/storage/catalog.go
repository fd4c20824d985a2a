package storage

import (
	"errors"
	"math/rand/v2"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/storage/disk"
)

// catalog is the file that says which tables exist.
type catalog struct {
	ID uuid.UUID
	// Salt seeds the checksums of the log.
	Salt uint32
	// TestClock is set if the directory was made with one, and so holds nothing of value.
	TestClock bool
	Schema    []byte
	Tables    []TableSpec
}

func newCatalog(testClock bool) catalog {
	return catalog{ID: uuid.New(), Salt: rand.Uint32(), TestClock: testClock}
}

// Catalog returns the schema that SetCatalog last saved, or nil.
func (e *Engine) Catalog() []byte {
	e.schemaMu.Lock()
	defer e.schemaMu.Unlock()
	return e.catalog.Schema
}

// SetCatalog saves a schema, which storage does not read, with the tables that it calls for.
// Atomically and durably it creates those that are new, alters the rest, and drops any others.
func (e *Engine) SetCatalog(schema []byte, specs []TableSpec) error {
	e.schemaMu.Lock()
	defer e.schemaMu.Unlock()
	if e.background.stopping.Load() {
		return ErrClosed
	}
	next := e.catalog
	next.Schema, next.Tables = schema, specs
	if err := disk.Save(e.options.FS, e.path(catalogName), &next); err != nil {
		if errors.Is(err, disk.ErrUncertain) {
			// A restart may find a table gone, so no more writes to it can be acknowledged.
			e.log.Fail(err)
		}
		return err
	}
	e.catalog.Schema, e.catalog.Tables = schema, specs

	before := e.Tables()
	tables := make(map[TableID]*Table, len(specs))
	for _, spec := range specs {
		if t := e.Table(spec.ID); t != nil {
			t.setSpec(spec)
			tables[spec.ID] = t
		} else {
			tables[spec.ID] = e.newTable(spec)
		}
	}
	e.mu.Lock()
	e.tables.Store(&tables)
	e.mu.Unlock()
	for _, t := range before {
		if tables[t.id] == nil {
			t.drop()
		}
	}
	e.background.wakeCompaction()
	return nil
}

// drop frees a table that the catalog no longer lists.
func (t *Table) drop() {
	e := t.engine
	defer t.interrupt()()
	e.flushMu.Lock()
	defer e.flushMu.Unlock()
	t.dropped = true
	all := t.freeze()
	defer all.unref()
	t.install(edit{removed: all.runs, flushed: all.frozen()})
	t.eraseLog()
	err := errors.Join(t.unlink(all.runs), e.options.FS.RemoveAll(t.dir.Path))
	if err = errors.Join(err, disk.SyncDir(e.options.FS, e.path(tablesDirName))); err != nil {
		e.options.Logger.Error("cannot remove a dropped table's files; the next start will", "table", t.Spec().Name, "error", err)
	}
}

// Truncate removes all rows from tables, durably and one table after another.
func (e *Engine) Truncate(tables ...*Table) error {
	for _, t := range tables {
		if err := t.truncate(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) truncate() error {
	e := t.engine
	defer t.interrupt()()
	e.flushMu.Lock()
	defer e.flushMu.Unlock()
	if err := t.usable(); err != nil {
		return err
	}
	all := t.freeze()
	defer all.unref()
	if len(all.runs)+len(all.frozen()) == 0 {
		return nil
	}
	t.eraseLog()
	return t.commit(edit{removed: all.runs, flushed: all.frozen()})
}
