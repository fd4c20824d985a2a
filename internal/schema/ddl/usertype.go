package ddl

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// maxTypeSize bounds the types inside a type, at any depth. Without it, a few dozen user types
// that each use the last one twice would describe a type too large to walk, or to send to a client.
const maxTypeSize = 10_000

func checkTypeSize(t *types.Type) error {
	size := 0
	if t.Contains(func(*types.Type) bool { size++; return size > maxTypeSize }) {
		return cqlerr.Invalidf("A type may have at most %d fields and elements, counting those of the user types inside it", maxTypeSize)
	}
	return nil
}

func (e *execution) createType(s *cql.CreateType) error {
	ks, exists, err := e.open(s.Type)
	if err != nil {
		return err
	}
	if !exists {
		return noSuchKeyspace(ks.Name)
	}
	if ks.Type(s.Type.Name) != nil {
		return unless(s.IfNotExists, cqlerr.Invalidf("A user type with name '%s' already exists", s.Type.Name))
	}
	t, err := newUserType(ks, s)
	if err != nil {
		return err
	}
	e.commit(ks.WithType(t), created, typeTarget, t.Name)
	return nil
}

func newUserType(ks *schema.Keyspace, s *cql.CreateType) (*types.Type, error) {
	if name, found := firstRepeat(s.Fields, func(f cql.FieldDefinition) string { return f.Name }); found {
		return nil, cqlerr.Invalidf("Duplicate field name '%s' in type '%s'", name, s.Type.Name)
	}
	for _, field := range s.Fields {
		if err := checkField(field); err != nil {
			return nil, err
		}
	}
	names, fields := make([]string, len(s.Fields)), make([]*types.Type, len(s.Fields))
	for i, field := range s.Fields {
		t, err := schema.ResolveType(ks, field.Type)
		if err != nil {
			return nil, err
		}
		names[i], fields[i] = field.Name, t
	}
	t := types.User(ks.Name, s.Type.Name, names, fields)
	return t, checkTypeSize(t)
}

func checkField(field cql.FieldDefinition) error {
	if field.Type.Kind == cql.NativeType && types.Native(field.Type.Name.Name) == types.Counter {
		return cqlerr.Invalidf("A user type cannot contain counters")
	}
	if field.Type.Kind == cql.UserType && !field.Type.Frozen {
		return cqlerr.Invalidf("A user type cannot contain non-frozen UDTs")
	}
	return nil
}

func (e *execution) alterType(s *cql.AlterType) error {
	ks, _, err := e.open(s.Type)
	if err != nil {
		return err
	}
	t := ks.Type(s.Type.Name)
	if t == nil {
		return unless(s.IfExists, cqlerr.Invalidf("Type %s.%s doesn't exist", ks.Name, s.Type.Name))
	}
	var altered *types.Type
	switch s.Kind {
	case cql.AlterAdd:
		altered, err = addField(ks, t, s)
	case cql.AlterRename:
		altered, err = renameFields(t, s)
	default:
		err = cqlerr.Invalidf("Altering field types is no longer supported")
	}
	if err != nil || slices.Equal(altered.FieldNames, t.FieldNames) {
		return err
	}
	if ks, err = replaceType(ks, altered); err != nil {
		return err
	}
	e.commit(ks, updated, typeTarget, t.Name)
	return nil
}

func addField(ks *schema.Keyspace, t *types.Type, s *cql.AlterType) (*types.Type, error) {
	name := s.Field.Name
	if err := checkField(s.Field); err != nil {
		return nil, err
	}
	if t.FieldIndex(name) >= 0 {
		return t, unless(s.Lenient,
			cqlerr.Invalidf("Cannot add field %s to type %s: a field with name %[1]s already exists", name, quotedName(t)))
	}
	field, err := schema.ResolveType(ks, s.Field.Type)
	if err != nil {
		return nil, err
	}
	const refusal = "Cannot add new field %s of type %s to user type %s as "
	written := qualified(s.Field.Type, ks.Name)
	if field.ReferencesUserType(t.Name) {
		return nil, cqlerr.Invalidf(refusal+"it would create a circular reference", name, written, quotedName(t))
	}
	inPartitionKey := func(table *schema.Table) bool { return usesType(table.PartitionKey, t.Name) }
	if tables := joinNames(ks.Tables, inPartitionKey, (*schema.Table).String); tables != "" {
		return nil, cqlerr.Invalidf(refusal+"the type is being used in partition key by the following tables: %s",
			name, written, quotedName(t), tables)
	}
	return types.User(ks.Name, t.Name, append(slices.Clone(t.FieldNames), name), append(slices.Clone(t.Fields), field)), nil
}

func renameFields(t *types.Type, s *cql.AlterType) (*types.Type, error) {
	names := slices.Clone(t.FieldNames)
	for _, r := range s.Renames {
		if i := t.FieldIndex(r.From); i >= 0 {
			names[i] = r.To
		} else if !s.Lenient {
			return nil, cqlerr.Invalidf("Unkown field %s in user type %s", r.From, quotedName(t)) //nolint:misspell // Cassandra's spelling
		}
	}
	if name, found := firstRepeat(names, func(name string) string { return name }); found {
		// Cassandra names the keyspace where it means the type.
		return nil, cqlerr.Invalidf("Duplicate field name %s in type %s", name, t.Keyspace)
	}
	return types.User(t.Keyspace, t.Name, names, t.Fields), nil
}

// replaceType returns ks with altered in place of its namesake, in every type and table that uses it.
func replaceType(ks *schema.Keyspace, altered *types.Type) (*schema.Keyspace, error) {
	next := ks
	for _, t := range ks.Types {
		t = t.WithUserType(altered)
		if err := checkTypeSize(t); err != nil {
			return nil, err
		}
		next = next.WithType(t)
	}
	for _, table := range ks.Tables {
		if !usesType(table.Columns, altered.Name) {
			continue
		}
		def := mapColumns(table, func(c *schema.Column) *schema.Column {
			retyped := *c
			retyped.Type = c.Type.WithUserType(altered)
			return &retyped
		})
		for _, c := range def.Columns {
			if err := checkTypeSize(c.Type); err != nil {
				return nil, err
			}
		}
		next = next.WithTable(schema.NewTable(def))
	}
	return next, nil
}

func (e *execution) dropType(s *cql.DropType) error {
	ks, _, err := e.open(s.Type)
	if err != nil {
		return err
	}
	name := s.Type.Name
	if ks.Type(name) == nil {
		return unless(s.IfExists, cqlerr.Invalidf("Type '%s.%s' doesn't exist", ks.Name, name))
	}
	const refusal = "Cannot drop user type '%s.%s' as it is still used by %s %s"
	users := joinNames(ks.Types,
		func(t *types.Type) bool { return t.Name != name && t.ReferencesUserType(name) },
		func(t *types.Type) string { return t.Name })
	if users != "" {
		return cqlerr.Invalidf(refusal, ks.Name, name, "user types", users)
	}
	users = joinNames(ks.Tables,
		func(t *schema.Table) bool { return usesType(t.Columns, name) },
		func(t *schema.Table) string { return t.Name })
	if users != "" {
		return cqlerr.Invalidf(refusal, ks.Name, name, "tables", users)
	}
	e.commit(ks.WithoutType(name), dropped, typeTarget, name)
	return nil
}

func usesType(columns []*schema.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Type.ReferencesUserType(name) })
}

// quotedName returns the name of a user type and its keyspace as CQL spells them.
func quotedName(t *types.Type) string { return cql.Name{Keyspace: t.Keyspace, Name: t.Name}.Quoted() }

// qualified returns syntax as Cassandra prints it once resolved: with a keyspace on each user
// type, and frozen<> wherever it is implied.
func qualified(syntax *cql.Type, keyspace string) *cql.Type {
	t := *syntax
	if t.Kind == cql.UserType {
		t.Name.Keyspace = keyspace
	}
	t.Args = nil
	for _, arg := range syntax.Args {
		inner := *arg
		if (t.Frozen || t.Kind == cql.TupleType) && arg.Kind != cql.NativeType {
			inner.Frozen = true
		}
		t.Args = append(t.Args, qualified(&inner, keyspace))
	}
	return &t
}
