package index

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/quota"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

// Manager keeps the indexes of one engine. Every write, truncation and change of schema must go
// through it. It is safe for concurrent use, but for one SetCatalog or Truncate at a time.
type Manager struct {
	engine *storage.Engine
	// tables changes only under all partition locks. So a write that holds one sees each index that
	// it must keep, even one that is newer than its plan.
	tables atomic.Pointer[tableMap]
	// stamp is at least the timestamp of every entry. Unlike the clock, it never falls.
	stamp     atomic.Int64
	largeRows largeRows
	// ranges is the memory in which all queries together sort the entries of ranges of terms.
	ranges *quota.Quota
}

// tableMap holds the base tables that have indexes.
type tableMap map[*storage.Table]*table

// table is a base table and its indexes.
type table struct {
	store   *storage.Table
	indexes []*index
}

// NewManager returns a manager that knows no indexes until SetCatalog.
func NewManager(engine *storage.Engine) *Manager {
	share := int(min(engine.Memory()/32, math.MaxInt))
	m := &Manager{engine: engine, largeRows: largeRows{memory: share}, ranges: quota.New(share)}
	m.tables.Store(&tableMap{})
	return m
}

// SetCatalog is storage.Engine.SetCatalog for a schema that may have indexes. It first builds
// those that are new, while writes go on, so that an index is whole before any stored schema names
// it. After a crash in mid-build, the next call drops the part that was built.
func (m *Manager) SetCatalog(catalog *schema.Catalog, encoded []byte, specs []storage.TableSpec) error {
	known, stored := *m.tables.Load(), m.specs()
	commit := func() error { return m.engine.SetCatalog(encoded, specs) }
	added := m.addedIndexes(catalog, specs)
	if len(added) == 0 {
		return m.adopt(catalog, commit)
	}
	previous := m.engine.Catalog()
	err := m.engine.SetCatalog(previous, slices.Concat(stored, added))
	if err != nil {
		return err
	}
	if err = m.buildAdded(catalog, added); err == nil {
		return m.adopt(catalog, commit)
	}
	m.exclusively(func() { m.tables.Store(&known) })
	return errors.Join(err, m.engine.SetCatalog(previous, stored))
}

func (m *Manager) specs() []storage.TableSpec {
	var specs []storage.TableSpec
	for _, t := range m.engine.Tables() {
		specs = append(specs, t.Spec())
	}
	return specs
}

// addedIndexes returns the specs of the indexes that storage lacks, of tables that it has.
func (m *Manager) addedIndexes(catalog *schema.Catalog, specs []storage.TableSpec) []storage.TableSpec {
	var added []storage.TableSpec
	for _, t := range indexedTables(catalog) {
		for _, x := range t.Indexes {
			id := storage.TableID(x.StorageID)
			if m.engine.Table(id) == nil && m.engine.Table(storage.TableID(t.StorageID)) != nil {
				added = append(added, specs[slices.IndexFunc(specs, func(s storage.TableSpec) bool { return s.ID == id })])
			}
		}
	}
	return added
}

func indexedTables(catalog *schema.Catalog) []*schema.Table {
	var tables []*schema.Table
	for _, keyspace := range catalog.Keyspaces {
		for _, t := range keyspace.Tables {
			if len(t.Indexes) > 0 {
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// buildAdded has writes keep the added indexes from now on, and fills in what was written before.
func (m *Manager) buildAdded(catalog *schema.Catalog, added []storage.TableSpec) error {
	var tables tableMap
	m.exclusively(func() { tables = m.track(catalog) })
	for _, t := range tables {
		for _, x := range t.indexes {
			if !slices.ContainsFunc(added, func(s storage.TableSpec) bool { return s.ID == storage.TableID(x.StorageID) }) {
				continue
			}
			if err := m.build(t.store, x); err != nil {
				return err
			}
		}
	}
	return nil
}

// adopt commits a schema and tracks its indexes in one step, as no write may miss an index that the
// stored schema has, or go to one that it has lost.
func (m *Manager) adopt(catalog *schema.Catalog, commit func() error) (err error) {
	if len(*m.tables.Load()) == 0 && len(indexedTables(catalog)) == 0 {
		return commit()
	}
	m.exclusively(func() {
		if err = commit(); err == nil {
			err = m.finishRemovals(m.track(catalog))
		}
	})
	return err
}

// track makes a schema's indexes those that writes keep. The caller holds all locks.
func (m *Manager) track(catalog *schema.Catalog) tableMap {
	tables := tableMap{}
	for _, definition := range indexedTables(catalog) {
		t := &table{store: m.engine.Table(storage.TableID(definition.StorageID))}
		for _, x := range definition.Indexes {
			store := m.engine.Table(storage.TableID(x.StorageID))
			t.indexes = append(t.indexes, newIndex(definition, x, store))
			m.stamp.Store(max(m.stamp.Load(), int64(store.MaxTimestamp())))
		}
		tables[t.store] = t
	}
	m.tables.Store(&tables)
	m.largeRows.clear()
	return tables
}

// Truncate empties a table and its indexes. The table goes first, so that no crash leaves a row
// without its entries.
func (m *Manager) Truncate(store *storage.Table) (err error) {
	m.exclusively(func() {
		stores := []*storage.Table{store}
		if t := (*m.tables.Load())[store]; t != nil {
			for _, x := range t.indexes {
				stores = append(stores, x.store)
			}
			m.largeRows.clear()
			err = m.leaveNotes(t)
		}
		if err == nil {
			err = m.engine.Truncate(stores...)
		}
	})
	return err
}

// exclusively runs f while no write is under way.
func (m *Manager) exclusively(f func()) {
	var all storage.LockSet
	all.AddAll()
	m.engine.Lock(&all)
	defer m.engine.Unlock(&all)
	f()
}

// stamps are the timestamps of one change to the indexes. The tombstones precede the entries, for a
// write may hide a value and add it again.
type stamps struct{ remove, add row.Timestamp }

func (m *Manager) nextStamps() stamps {
	add := row.Timestamp(m.stamp.Add(2))
	return stamps{remove: add - 1, add: add}
}
