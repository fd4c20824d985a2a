package query

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/query/tablespec"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/ddl"
	"github.com/ebbdb/ebb/internal/storage"
)

// changeSchema runs a schema statement. The change is on disk before any plan can see it.
func (b *Backend) changeSchema(keyspace string, statement cql.SchemaStatement, res *backend.Result) error {
	b.schemaMu.Lock()
	defer b.schemaMu.Unlock()

	current := b.catalog.Load()
	outcome, err := ddl.Apply(current, statement, ddl.Env{
		Keyspace:      keyspace,
		LikeCassandra: b.likeCassandra != nil,
		Timestamp:     int64(b.engine.Clock().Now()),
	})
	if err != nil {
		return err
	}
	res.Warnings = append(res.Warnings, outcome.Warnings...)
	if outcome.Catalog == current {
		return nil
	}
	if err := b.install(outcome.Catalog); err != nil {
		return err
	}
	res.Kind, res.Change = backend.SchemaChanged, outcome.Change
	return nil
}

// install stores a catalog, builds any index that it adds, and only then makes it the current one.
func (b *Backend) install(catalog *schema.Catalog) error {
	encoded, err := catalog.Encode()
	if err == nil {
		err = b.indexes.SetCatalog(catalog, encoded, tablespec.All(catalog, b.likeCassandra != nil))
	}
	if err != nil {
		return fmt.Errorf("store the schema: %w", err)
	}
	b.catalog.Store(catalog)
	b.ledger.Prune(catalog)
	return nil
}

// storeOf returns the rows of a user's table, which may have been dropped since it was looked up.
func (b *Backend) storeOf(t *schema.Table) (*storage.Table, error) {
	if store := b.engine.Table(storage.TableID(t.StorageID)); store != nil {
		return store, nil
	}
	return nil, clientError(storage.ErrDropped)
}
