package query

import (
	"cmp"
	"time"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

func (b *Backend) truncate(keyspace string, name cql.Name) error {
	b.schemaMu.Lock()
	defer b.schemaMu.Unlock()

	t, err := b.catalog.Load().LookupTable(cmp.Or(name.Keyspace, keyspace), name.Name)
	if err != nil {
		return err
	}
	if b.system.Has(t) {
		return cqlerr.Invalidf("Truncation is not supported by table %s", t)
	}
	store, err := b.storeOf(t)
	if err != nil {
		return err
	}
	return b.indexes.Truncate(store)
}

// maintain flushes or compacts the tables of a scope, and their indexes.
func (b *Backend) maintain(scope cql.Scope, work func(...*storage.Table) error) error {
	stores, err := b.storesIn(scope)
	if err != nil || len(stores) == 0 {
		return err
	}
	return work(stores...)
}

// storesIn returns what storage holds for a scope, which for a system table is nothing.
func (b *Backend) storesIn(scope cql.Scope) ([]*storage.Table, error) {
	if scope.Keyspace == "" {
		return b.engine.Tables(), nil
	}
	tables, err := tablesIn(b.catalog.Load(), scope)
	if err != nil {
		return nil, err
	}
	var stores []*storage.Table
	add := func(id [16]byte) {
		if store := b.engine.Table(id); store != nil {
			stores = append(stores, store)
		}
	}
	for _, t := range tables {
		add(t.StorageID)
		for _, index := range t.Indexes {
			add(index.StorageID)
		}
	}
	return stores, nil
}

func tablesIn(catalog *schema.Catalog, scope cql.Scope) ([]*schema.Table, error) {
	if scope.Table != "" {
		t, err := catalog.LookupTable(scope.Keyspace, scope.Table)
		return []*schema.Table{t}, err
	}
	ks, err := catalog.LookupKeyspace(scope.Keyspace)
	if err != nil {
		return nil, err
	}
	return ks.Tables, nil
}

const (
	day = 24 * time.Hour
	// maxAdvanceDays is 100 years, well past the longest TTL and well short of overflow.
	maxAdvanceDays = 36_500
)

func (b *Backend) advanceClock(by *cql.Constant) error {
	text := by.Text
	if by.Kind == cql.IntegerConstant {
		text += "s"
	}
	value, err := types.Duration.Parse(text)
	if err != nil {
		return cqlerr.Invalidf("Cannot advance the clock by %s: %v", by, err)
	}
	period := types.ReadDuration(value)
	switch {
	case period.Months < 0 || period.Days < 0 || period.Nanos < 0:
		return cqlerr.Invalidf("Cannot advance the clock by %s: it only moves forward", by)
	case period.Months > 0:
		return cqlerr.Invalidf("Cannot advance the clock by %s: months and years vary in length, so use days, as in 30d", by)
	case period.Days+period.Nanos/int64(day) > maxAdvanceDays:
		return cqlerr.Invalidf("Cannot advance the clock by %s: the limit is %d days at a time", by, maxAdvanceDays)
	}
	return b.engine.AdvanceClock(time.Duration(period.Days)*day + time.Duration(period.Nanos))
}
