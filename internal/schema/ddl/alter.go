package ddl

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

func (e *execution) alterTable(s *cql.AlterTable) error {
	ks, _, err := e.open(s.Table)
	if err != nil {
		return err
	}
	clause, err := options.ParseTableClause(s.Properties, e.env.LikeCassandra)
	if err != nil {
		return err
	}
	t := ks.Table(s.Table.Name)
	if t == nil {
		return unless(s.IfExists, noSuchTable(ks, s.Table.Name))
	}
	def := t.TableDefinition
	switch s.Kind {
	case cql.AlterAdd:
		def, err = addColumns(ks, t, s)
	case cql.AlterDrop:
		def, err = dropColumns(t, s, e.env.Timestamp)
	case cql.AlterRename:
		def, err = renameColumns(t, s)
	case cql.AlterOptions:
		if def.Options, e.Warnings, err = clause.Alter(t.Options); err == nil {
			err = checkExpiry(t, def.Options)
		}
	case cql.AlterRetype:
		err = cqlerr.Invalidf("Altering column types is no longer supported")
	case cql.AlterDropCompactStorage:
		err = cqlerr.Invalidf("DROP COMPACT STORAGE is disabled. Compact storage is not supported.")
	}
	if err == nil && !reflect.DeepEqual(def, t.TableDefinition) {
		e.commitTable(ks, def)
	}
	return err
}

func addColumns(ks *schema.Keyspace, t *schema.Table, s *cql.AlterTable) (schema.TableDefinition, error) {
	def := t.TableDefinition
	def.Columns = slices.Clone(def.Columns)
	added := map[string]bool{}
	for _, declared := range s.Columns {
		c, err := newColumn(ks, declared, def.NextColumnID)
		if err != nil {
			return def, err
		}
		if t.Column(c.Name) != nil || added[c.Name] {
			if s.Lenient {
				continue
			}
			return def, cqlerr.Invalidf("Column with name '%s' already exists", c.Name)
		}
		if err := checkAddedColumn(t, c); err != nil {
			return def, err
		}
		added[c.Name] = true
		def.Columns = append(def.Columns, c)
		def.NextColumnID++
	}
	return def, checkCounters(t, def.Columns[len(t.Columns):])
}

func checkAddedColumn(t *schema.Table, c *schema.Column) error {
	// Ebb would be safe with any type, as the column gets a new ID. It refuses what Cassandra does
	// so that a migration that was tried here also runs there.
	switch old := t.LastDropped(c.Name); {
	case c.Kind == schema.Static && len(t.Clustering) == 0:
		return cqlerr.Invalidf(uselessStaticMessage)
	case nestsCells(c):
		return cqlerr.Invalidf("%s for column %s", nestedCellsMessage, c)
	case old == nil:
		return nil
	case !c.Type.IsSerializationCompatibleWith(old.Type):
		return cqlerr.Invalidf("Cannot add a column '%s' of type %s, incompatible with previously dropped column '%[1]s' of type %[3]s",
			c, c.Type, old.Type)
	case c.Kind != old.Kind:
		return cqlerr.Invalidf("Cannot re-add previously dropped column '%s' of kind %s, incompatible with previous kind %s",
			c, strings.ToUpper(c.Kind.String()), strings.ToUpper(old.Kind.String()))
	case t.IsCounter():
		return cqlerr.Invalidf("Cannot re-add previously dropped counter column %s", c)
	}
	return nil
}

func checkCounters(t *schema.Table, added []*schema.Column) error {
	for _, c := range added {
		if t.IsCounter() && isOrdinaryValue(c) {
			return invalidTable(t, `Cannot have a non counter column ("%s") in a counter table`, c)
		}
		if !t.IsCounter() && !isOrdinaryValue(c) {
			return invalidTable(t, `Cannot have a counter column ("%s") in a non counter table`, c)
		}
	}
	return nil
}

func dropColumns(t *schema.Table, s *cql.AlterTable, timestamp int64) (schema.TableDefinition, error) {
	if s.Timestamp != nil {
		timestamp = *s.Timestamp
	}
	def := t.TableDefinition
	def.Dropped = slices.Clone(def.Dropped)
	gone := map[*schema.Column]bool{}
	for _, name := range s.Drops {
		c := t.Column(name)
		if c == nil && s.Lenient || gone[c] {
			continue
		}
		if err := checkDroppedColumn(t, c, name); err != nil {
			return def, err
		}
		gone[c] = true
		record := schema.DroppedColumn{Column: *c, Timestamp: timestamp}
		record.Type = withTuplesForUserTypes(c.Type)
		def.Dropped = append(def.Dropped, record)
	}
	def.Columns = slices.DeleteFunc(slices.Clone(def.Columns), func(c *schema.Column) bool { return gone[c] })
	return def, nil
}

func checkDroppedColumn(t *schema.Table, c *schema.Column, name string) error {
	switch {
	case c == nil:
		return cqlerr.Invalidf("Column %s was not found in table '%s'", name, t)
	case c.IsPrimaryKey():
		return cqlerr.Invalidf("Cannot drop PRIMARY KEY column %s", c)
	case isUnfrozenUserType(c.Type):
		return cqlerr.Invalidf("Cannot drop non-frozen column %s of user type %s", c, c.Type)
	case len(t.IndexesOn(c)) > 0:
		return cqlerr.Invalidf("Cannot drop column %s because it has dependent secondary indexes (%s)", c, indexNames(t, c))
	case c.Name == t.Options.Retention.Column:
		return retentionColumnInUse("drop", c)
	}
	return nil
}

func withTuplesForUserTypes(t *types.Type) *types.Type {
	if t.IsNative() {
		return t
	}
	if t.Fields != nil {
		fields := make([]*types.Type, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = withTuplesForUserTypes(field)
		}
		return types.Tuple(fields...)
	}
	expanded := *t
	expanded.Elem = withTuplesForUserTypes(t.Elem)
	if t.Key != nil {
		expanded.Key = withTuplesForUserTypes(t.Key)
	}
	return &expanded
}

func renameColumns(t *schema.Table, s *cql.AlterTable) (schema.TableDefinition, error) {
	names := map[*schema.Column]string{}
	taken := map[string]bool{}
	for _, r := range s.Renames {
		c, err := t.LookupColumn(r.From)
		switch {
		case err != nil: // Cassandra gives this error under IF EXISTS too
		case !c.IsPrimaryKey():
			err = cqlerr.Invalidf("Cannot rename non PRIMARY KEY column %s", c)
		case t.Column(r.To) != nil || taken[r.To]:
			err = cqlerr.Invalidf("Cannot rename column %s to %s in table '%s'; another column with that name already exists", c, r.To, t)
		case len(t.IndexesOn(c)) > 0:
			err = cqlerr.Invalidf("Can't rename column %s because it has dependent secondary indexes (%s)", c, indexNames(t, c))
		case c.Name == t.Options.Retention.Column:
			err = retentionColumnInUse("rename", c)
		}
		if err != nil {
			return t.TableDefinition, err
		}
		names[c], taken[r.To] = r.To, true
	}
	return mapColumns(t, func(c *schema.Column) *schema.Column {
		name, ok := names[c]
		if !ok {
			return c
		}
		renamed := *c
		renamed.Name = name
		return &renamed
	}), nil
}

// mapColumns returns the definition of t with each column replaced by f of it, in its indexes too.
func mapColumns(t *schema.Table, f func(*schema.Column) *schema.Column) schema.TableDefinition {
	def := t.TableDefinition
	def.Columns, def.Indexes = nil, nil
	for _, c := range t.Columns {
		def.Columns = append(def.Columns, f(c))
	}
	for _, index := range t.Indexes {
		moved := *index
		moved.Column = def.Columns[slices.Index(t.Columns, index.Column)]
		def.Indexes = append(def.Indexes, &moved)
	}
	return def
}

func indexNames(t *schema.Table, c *schema.Column) string {
	return joinNames(t.Indexes, func(i *schema.Index) bool { return i.Column == c }, func(i *schema.Index) string { return i.Name })
}
