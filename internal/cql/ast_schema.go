package cql

// SchemaStatement is a statement that changes the schema.
type SchemaStatement interface {
	Statement
	schemaStatement()
}

// ddl marks a SchemaStatement.
type ddl struct{}

func (ddl) statement()       {}
func (ddl) schemaStatement() {}

// Property is name = value or name = {...} in a WITH clause. The parser refuses a name or a
// map key that comes twice.
type Property struct {
	Name  string
	Value string            // a constant's Text, or an unreserved keyword
	Map   map[string]string // not nil, though perhaps empty, if the value is a map
}

// CreateKeyspace is CREATE KEYSPACE.
type CreateKeyspace struct {
	ddl
	Keyspace    string
	IfNotExists bool
	Properties  []Property
}

// AlterKeyspace is ALTER KEYSPACE.
type AlterKeyspace struct {
	ddl
	Keyspace   string
	IfExists   bool
	Properties []Property
}

// DropKeyspace is DROP KEYSPACE.
type DropKeyspace struct {
	ddl
	Keyspace string
	IfExists bool
}

// CreateTable is CREATE TABLE. The parser checks nothing but its syntax: a column may be declared
// or ordered twice, and there may be any number of primary keys.
type CreateTable struct {
	ddl
	Table           Name
	IfNotExists     bool
	Columns         []ColumnDefinition
	PrimaryKeys     []PrimaryKey // one for each PRIMARY KEY written, after a column or on its own
	ClusteringOrder []Ordering
	Properties      []Property
}

// ColumnDefinition declares a column.
type ColumnDefinition struct {
	Name   string
	Type   *Type
	Static bool
}

// PrimaryKey is a PRIMARY KEY clause.
type PrimaryKey struct {
	Partition, Clustering []string
}

// AlterKind is the form of ALTER TABLE or ALTER TYPE.
type AlterKind byte

// The forms of ALTER. A type has only the first three.
const (
	AlterAdd                AlterKind = iota // ADD
	AlterRename                              // RENAME a TO b
	AlterRetype                              // ALTER a TYPE t, which Cassandra parses and then refuses
	AlterDrop                                // DROP
	AlterOptions                             // WITH
	AlterDropCompactStorage                  // DROP COMPACT STORAGE
)

// AlterTable is ALTER TABLE.
type AlterTable struct {
	ddl
	Table    Name
	IfExists bool
	Kind     AlterKind
	// Lenient is the IF NOT EXISTS after ADD, or the IF EXISTS after DROP or RENAME.
	Lenient    bool
	Columns    []ColumnDefinition // AlterAdd; the one column of AlterRetype
	Renames    []Rename           // AlterRename
	Drops      []string           // AlterDrop
	Timestamp  *int64             // AlterDrop: USING TIMESTAMP, or nil
	Properties []Property         // AlterOptions
}

// Rename is a TO b.
type Rename struct{ From, To string }

// DropTable is DROP TABLE.
type DropTable struct {
	ddl
	Table    Name
	IfExists bool
}

// CreateType is CREATE TYPE.
type CreateType struct {
	ddl
	Type        Name
	IfNotExists bool
	Fields      []FieldDefinition
}

// FieldDefinition declares a field of a user type.
type FieldDefinition struct {
	Name string
	Type *Type
}

// AlterType is ALTER TYPE.
type AlterType struct {
	ddl
	Type     Name
	IfExists bool
	Kind     AlterKind
	// Lenient is the IF NOT EXISTS after ADD, or the IF EXISTS after RENAME.
	Lenient bool
	Field   FieldDefinition // AlterAdd and AlterRetype
	Renames []Rename        // AlterRename
}

// DropType is DROP TYPE.
type DropType struct {
	ddl
	Type     Name
	IfExists bool
}

// CreateIndex is CREATE [CUSTOM] INDEX.
type CreateIndex struct {
	ddl
	Index       string // empty if not named
	Table       Name
	Custom      bool // the word CUSTOM
	IfNotExists bool
	Targets     []IndexTarget
	Class       *string // USING, or nil
	Properties  []Property
}

// IndexTargetKind says which part of a column is indexed.
type IndexTargetKind byte

// The kinds of index target.
const (
	IndexSimple  IndexTargetKind = iota // c
	IndexValues                         // VALUES(c)
	IndexKeys                           // KEYS(c)
	IndexEntries                        // ENTRIES(c)
	IndexFull                           // FULL(c)
)

// IndexTarget is a column of CREATE INDEX.
type IndexTarget struct {
	Kind   IndexTargetKind
	Column string
}

// DropIndex is DROP INDEX.
type DropIndex struct {
	ddl
	Index    Name
	IfExists bool
}

// DropAbsent is DROP ... IF EXISTS of a materialized view, function, aggregate or trigger. None
// can exist, so there is nothing to do, and a script that tidies up before it starts runs unchanged.
type DropAbsent struct {
	ddl
	Object Name // of a trigger, its table
}

// DescribeKind says what DESCRIBE is asked about.
type DescribeKind byte

// The forms of DESCRIBE.
const (
	DescribeCluster DescribeKind = iota
	DescribeSchema
	DescribeKeyspaces
	DescribeKeyspace // Name.Keyspace, empty for the current one
	DescribeTables
	DescribeTable
	DescribeIndex
	DescribeView
	DescribeTypes
	DescribeType
	DescribeFunctions
	DescribeFunction
	DescribeAggregates
	DescribeAggregate
	DescribeAny // DESCRIBE [ks.]name: a keyspace, table or index
)

// Describe is DESCRIBE or DESC.
type Describe struct {
	Kind      DescribeKind
	Name      Name
	Full      bool // FULL SCHEMA
	Only      bool // ONLY KEYSPACE
	Internals bool // WITH INTERNALS
}
