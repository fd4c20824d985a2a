package ddl

import (
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// maxTableNameLength is Cassandra's limit, which comes from the name of a table's directory.
const maxTableNameLength = 222

func (e *execution) createTable(s *cql.CreateTable) error {
	if err := e.checkDeclarations(s); err != nil {
		return err
	}
	ks, exists, err := e.open(s.Table)
	if err != nil {
		return err
	}
	clause, err := options.ParseTableClause(s.Properties, e.env.LikeCassandra)
	if err != nil {
		return err
	}
	if !exists {
		return noSuchKeyspace(ks.Name)
	}
	if t := ks.Table(s.Table.Name); t != nil {
		return unless(s.IfNotExists, tableExists(t, `Cannot add already existing table "%s" to keyspace "%s"`, t.Name, ks.Name))
	}
	t, err := e.newTable(ks, s, clause)
	if err != nil {
		return err
	}
	e.commit(ks.WithTable(t), created, tableTarget, t.Name)
	return nil
}

func tableExists(t *schema.Table, format string, args ...any) error {
	return &cqlerr.Error{Code: cqlerr.AlreadyExists, Keyspace: t.Keyspace, Name: t.Name, Message: fmt.Sprintf(format, args...)}
}

// checkDeclarations makes the checks that Cassandra makes as it parses the statement.
func (e *execution) checkDeclarations(s *cql.CreateTable) error {
	if name, found := firstRepeat(s.Columns, func(c cql.ColumnDefinition) string { return c.Name }); found {
		return cqlerr.Invalidf("Duplicate column '%s' declaration for table '%s'", name, s.Table)
	}
	if len(s.PrimaryKeys) > 1 {
		return cqlerr.Invalidf("Multiple PRIMARY KEY specified for table '%s' (exactly one required)", s.Table)
	}
	if name, found := firstRepeat(s.ClusteringOrder, func(o cql.Ordering) string { return o.Column }); found {
		return cqlerr.Invalidf("Duplicate column '%s' in CLUSTERING ORDER BY clause for table '%s'", name, s.Table)
	}
	if _, err := e.keyspaceOf(s.Table); err != nil {
		return err
	}
	if len(s.PrimaryKeys) == 0 {
		return cqlerr.Invalidf("No PRIMARY KEY specifed for table '%s' (exactly one required)", s.Table) //nolint:misspell // Cassandra's spelling
	}
	return nil
}

func firstRepeat[T any](list []T, name func(T) string) (string, bool) {
	seen := make(map[string]bool, len(list))
	for _, e := range list {
		if seen[name(e)] {
			return name(e), true
		}
		seen[name(e)] = true
	}
	return "", false
}

func (e *execution) newTable(ks *schema.Keyspace, s *cql.CreateTable, clause *options.TableClause) (*schema.Table, error) {
	def := schema.TableDefinition{Keyspace: ks.Name, Name: s.Table.Name, ID: e.env.NewID(), StorageID: e.env.NewID()}
	var err error
	if def.Options, e.Warnings, err = clause.Create(); err != nil {
		return nil, err
	}
	if def.Columns, err = declareColumns(ks, s); err != nil {
		return nil, err
	}
	def.NextColumnID = row.FirstColumn + row.ColumnID(len(def.Columns))

	t := schema.NewTable(def)
	if t.IsCounter() && slices.ContainsFunc(t.Columns, isOrdinaryValue) {
		return nil, cqlerr.Invalidf("Cannot mix counter and non counter columns in the same table")
	}
	if err := checkExpiry(t, t.Options); err != nil {
		return nil, err
	}
	if err := e.chooseID(t, clause); err != nil {
		return nil, err
	}
	return t, checkTableName(t)
}

// isOrdinaryValue reports whether c is a column that a counter table cannot have.
func isOrdinaryValue(c *schema.Column) bool { return !c.IsPrimaryKey() && c.Type != types.Counter }

// chooseID gives a table that is being created the id that its clause asks for, if any.
func (e *execution) chooseID(t *schema.Table, clause *options.TableClause) error {
	id, given, err := clause.ID()
	if !given {
		return err
	}
	for _, ks := range e.Catalog.Keyspaces {
		for _, other := range ks.Tables {
			if other.ID == id {
				return tableExists(other, "ID %s used in existing table %s", id, other)
			}
		}
	}
	t.ID = id
	return nil
}

func checkTableName(t *schema.Table) error {
	if !word.MatchString(t.Name) {
		return invalidTable(t, `Table name must not be empty or not contain non-alphanumeric-underscore characters (got "%s")`, t.Name)
	}
	if len(t.Name) > maxTableNameLength {
		return invalidTable(t, `Table name must not be more than %d characters long (got %d characters for "%s")`,
			maxTableNameLength, len(t.Name), t.Name)
	}
	return nil
}

func invalidTable(t *schema.Table, format string, args ...any) error {
	return cqlerr.Configf("%s.%s: %s", t.Keyspace, t.Name, fmt.Sprintf(format, args...))
}

func (e *execution) dropTable(s *cql.DropTable) error {
	ks, _, err := e.open(s.Table)
	if err != nil {
		return err
	}
	if ks.Table(s.Table.Name) == nil {
		return unless(s.IfExists, noSuchTable(ks, s.Table.Name))
	}
	e.commit(ks.WithoutTable(s.Table.Name), dropped, tableTarget, s.Table.Name)
	return nil
}

func noSuchTable(ks *schema.Keyspace, name string) error {
	return cqlerr.Invalidf("Table '%s.%s' doesn't exist", ks.Name, name)
}
