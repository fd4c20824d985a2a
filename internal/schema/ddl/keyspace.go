package ddl

import (
	"fmt"
	"reflect"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
)

func (e *execution) createKeyspace(s *cql.CreateKeyspace) error {
	if err := e.checkKeyspaceName(s.Keyspace); err != nil {
		return err
	}
	clause, err := options.ParseKeyspaceClause(s.Properties)
	if err != nil {
		return err
	}
	if !clause.HasReplication() {
		return cqlerr.Invalidf("Missing mandatory option 'replication'")
	}
	if e.Catalog.Keyspace(s.Keyspace) != nil {
		return unless(s.IfNotExists, &cqlerr.Error{
			Code: cqlerr.AlreadyExists, Keyspace: s.Keyspace, Message: fmt.Sprintf(`Cannot add existing keyspace "%s"`, s.Keyspace),
		})
	}
	ks := &schema.Keyspace{Name: s.Keyspace}
	if ks.Options, e.Warnings, err = clause.Apply(ks.Name, options.DefaultKeyspace()); err != nil {
		return err
	}
	e.commit(ks, created, keyspaceTarget, "")
	return nil
}

func (e *execution) alterKeyspace(s *cql.AlterKeyspace) error {
	ks, exists, err := e.open(cql.Name{Keyspace: s.Keyspace})
	if err != nil {
		return err
	}
	clause, err := options.ParseKeyspaceClause(s.Properties)
	if err != nil {
		return err
	}
	if !exists {
		return unless(s.IfExists, noSuchKeyspace(ks.Name))
	}
	next := *ks
	if next.Options, e.Warnings, err = clause.Apply(ks.Name, ks.Options); err != nil {
		return err
	}
	if !reflect.DeepEqual(next.Options, ks.Options) {
		e.commit(&next, updated, keyspaceTarget, "")
	}
	return nil
}

func (e *execution) dropKeyspace(s *cql.DropKeyspace) error {
	ks, exists, err := e.open(cql.Name{Keyspace: s.Keyspace})
	if err != nil {
		return err
	}
	if !exists {
		return unless(s.IfExists, noSuchKeyspace(ks.Name))
	}
	e.Catalog = e.Catalog.Without(ks.Name, e.env.NewID())
	e.Change = backend.SchemaChange{Change: dropped, Target: keyspaceTarget, Keyspace: ks.Name}
	return nil
}
