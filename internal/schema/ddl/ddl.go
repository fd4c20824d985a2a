// Package ddl runs schema statements. Each is a function from one catalog to the next, which does
// no I/O: the caller stores the result and makes it current.
package ddl

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
)

// Env is what a statement depends on besides the catalog.
type Env struct {
	// Keyspace is the connection's keyspace, or empty.
	Keyspace string
	// LikeCassandra refuses the options that Cassandra would refuse.
	LikeCassandra bool
	// Timestamp is the present in microseconds, to record when a column is dropped.
	Timestamp int64
	// NewID returns an ID that it never returned before. Nil means random ones.
	NewID func() uuid.UUID
}

// Outcome is what a statement did.
type Outcome struct {
	// Catalog is the very catalog that was passed in if the statement changed nothing. The answer
	// is then Void, and Change is empty.
	Catalog  *schema.Catalog
	Change   backend.SchemaChange
	Warnings []string
}

// The changes and targets of a backend.SchemaChange.
const (
	created = "CREATED"
	updated = "UPDATED"
	dropped = "DROPPED"

	keyspaceTarget = "KEYSPACE"
	tableTarget    = "TABLE"
	typeTarget     = "TYPE"
)

// Handles reports whether Apply runs the statement.
func Handles(stmt cql.Statement) bool {
	_, ok := stmt.(cql.SchemaStatement)
	return ok
}

// Apply runs a schema statement on c.
func Apply(c *schema.Catalog, stmt cql.Statement, env Env) (Outcome, error) {
	if env.NewID == nil {
		env.NewID = uuid.New
	}
	e := &execution{Outcome: Outcome{Catalog: c}, env: env}
	if err := e.run(stmt); err != nil {
		return Outcome{}, err
	}
	if ks := e.Catalog.Keyspace(e.Change.Keyspace); ks != nil {
		if err := checkVectors(ks); err != nil {
			return Outcome{}, err
		}
	}
	return e.Outcome, nil
}

// execution is one statement being run. Its Catalog is the old one until the statement commits.
type execution struct {
	Outcome
	env Env
}

func (e *execution) run(stmt cql.Statement) error {
	switch s := stmt.(type) {
	case *cql.CreateKeyspace:
		return e.createKeyspace(s)
	case *cql.AlterKeyspace:
		return e.alterKeyspace(s)
	case *cql.DropKeyspace:
		return e.dropKeyspace(s)
	case *cql.CreateTable:
		return e.createTable(s)
	case *cql.AlterTable:
		return e.alterTable(s)
	case *cql.DropTable:
		return e.dropTable(s)
	case *cql.CreateType:
		return e.createType(s)
	case *cql.AlterType:
		return e.alterType(s)
	case *cql.DropType:
		return e.dropType(s)
	case *cql.CreateIndex:
		return e.createIndex(s)
	case *cql.DropIndex:
		return e.dropIndex(s)
	case *cql.DropAbsent:
		_, err := e.keyspaceOf(s.Object)
		return err
	}
	return fmt.Errorf("%T is not a schema statement", stmt)
}

// commit makes ks part of a new catalog. Name is that of the table or type that changed.
func (e *execution) commit(ks *schema.Keyspace, change, target, name string) {
	e.Catalog = e.Catalog.With(ks, e.env.NewID())
	e.Change = backend.SchemaChange{Change: change, Target: target, Keyspace: ks.Name, Name: name}
}

// commitTable replaces a table of ks.
func (e *execution) commitTable(ks *schema.Keyspace, def schema.TableDefinition) {
	e.commit(ks.WithTable(schema.NewTable(def)), updated, tableTarget, def.Name)
}

// keyspaceOf returns the name of the keyspace that an object is in.
func (e *execution) keyspaceOf(object cql.Name) (string, error) {
	switch {
	case object.Keyspace != "":
		return object.Keyspace, nil
	case e.env.Keyspace != "":
		return e.env.Keyspace, nil
	}
	return "", schema.NoKeyspace()
}

// open returns the keyspace of an object, once it is clear that users may change what is in it. If
// the keyspace does not exist, it returns an empty one and false.
func (e *execution) open(object cql.Name) (ks *schema.Keyspace, exists bool, err error) {
	name, err := e.keyspaceOf(object)
	if err != nil {
		return nil, false, err
	}
	if e.isSystem(name) {
		return nil, false, cqlerr.New(cqlerr.Unauthorized, "%s keyspace is not user-modifiable.", name)
	}
	if err := e.checkKeyspaceName(name); err != nil {
		return nil, false, err
	}
	if ks := e.Catalog.Keyspace(name); ks != nil {
		return ks, true, nil
	}
	return &schema.Keyspace{Name: name}, false, nil
}

func (e *execution) isSystem(keyspace string) bool {
	ks := e.Catalog.Keyspace(strings.ToLower(keyspace))
	return ks != nil && ks.Kind != schema.UserKeyspace
}

// maxNameLength bounds the name of a keyspace, and of a column with a storage-attached index.
const maxNameLength = 48

var word = regexp.MustCompile(`^\w+$`)

// checkKeyspaceName refuses a name that no user's keyspace can have.
func (e *execution) checkKeyspaceName(name string) error {
	switch {
	case e.isSystem(name):
		return cqlerr.Invalidf("System keyspace '%s' is not user-modifiable", name)
	case !word.MatchString(name):
		return cqlerr.Invalidf(`Keyspace name must not be empty and must contain alphanumeric or underscore characters only (got "%s")`, name)
	case len(name) > maxNameLength:
		return cqlerr.Invalidf(`Keyspace name must not be more than %d characters long (got %d characters for "%s")`,
			maxNameLength, len(name), name)
	}
	return nil
}

// unless returns err, or nil if the statement's IF EXISTS or IF NOT EXISTS excuses it.
func unless(excused bool, err error) error {
	if excused {
		return nil
	}
	return err
}

func noSuchKeyspace(name string) error { return cqlerr.Invalidf("Keyspace '%s' doesn't exist", name) }

// joinNames lists the names of the elements for which match holds. It is empty if there are none.
func joinNames[T any](list []T, match func(T) bool, name func(T) string) string {
	var names []string
	for _, e := range list {
		if match(e) {
			names = append(names, name(e))
		}
	}
	return strings.Join(names, ", ")
}
