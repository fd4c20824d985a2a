package lint

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/ddl"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/human"
)

// unnamedKeyspace holds what a script defines before any USE, as migrations do.
const unnamedKeyspace = "_unnamed"

// linter is the state of one run.
type linter struct {
	Options
	catalog *schema.Catalog
	tables  map[cql.Name]*table
	writes  []*write
	reads   []statement

	statements int
	skipped    int             // statements that have no bearing on expiry and that Ebb cannot parse
	undefined  map[string]bool // tables that are used, and that no source defines
	boundTTLs  int
	usesEbb    bool // Cassandra is the target, and something is written for Ebb
	findings   []Finding
}

func newLinter(opts Options) *linter {
	return &linter{
		Options: opts, catalog: schema.NewCatalog(),
		tables: map[cql.Name]*table{}, undefined: map[string]bool{}, findings: []Finding{},
	}
}

// report adds a finding about a table, or about none if its name is empty.
func (l *linter) report(at place, rule Rule, tableName string, fix Fix, format string, args ...any) {
	l.usesEbb = l.usesEbb || rule == EbbOnly
	if slices.Contains(l.Ignore, rule) {
		return
	}
	if at.live {
		at.line, fix = 0, Fix{Run: fix.Run}
	}
	l.findings = append(l.findings, Finding{
		File: at.file, Line: at.line, Rule: rule, Table: tableName, Reason: fmt.Sprintf(format, args...), Fix: fix, source: at.source,
	})
}

func (l *linter) load(index int, source Source) {
	l.usesEbb = l.usesEbb || source.From == Ebb && l.For == Cassandra
	keyspace := unnamedKeyspace
	for _, piece := range cql.Split(source.Text) {
		if piece.Command {
			l.statements++
			l.skipped++
			continue
		}
		at := place{source: index, file: source.Name, line: piece.Line, live: source.From != ""}
		for _, s := range l.parse(statement{place: at}.with(piece.Text), piece) {
			if use, ok := s.tree.(*cql.Use); ok {
				keyspace = use.Keyspace
			}
			s.keyspace = keyspace
			l.take(s)
		}
		l.statements++
	}
}

// take runs a schema statement, and keeps any other until the whole schema is known.
func (l *linter) take(s statement) {
	switch tree := s.tree.(type) {
	case cql.SchemaStatement:
		l.define(s)
	case *cql.Insert, *cql.Update, *cql.Delete:
		s.lexemes = nil // they are many times the size of the text, and a script may be all writes
		l.writes = append(l.writes, newWrite(s))
	case *cql.Batch:
		if tree.Using.TTL != nil {
			l.refuseBatchTTL(s, tree)
		}
		for _, child := range s.children(tree) {
			l.take(child)
		}
	case *cql.Select:
		l.reads = append(l.reads, s)
	case *cql.Flush, *cql.Compact, *cql.AdvanceClock:
		if l.For == Cassandra {
			l.report(s.place, EbbOnly, "", s.becomes(""),
				"Cassandra has no %s statement. It flushes and compacts through nodetool, and has no test clock.",
				strings.ToUpper(s.lexemes[0].Text()))
		}
	}
}

// qualify gives a name its keyspace.
func (s statement) qualify(name cql.Name) cql.Name {
	if name.Keyspace == "" {
		name.Keyspace = s.keyspace
	}
	return name
}

// spell returns a name as a fix should write it.
func spell(name cql.Name) string {
	if name.Keyspace == unnamedKeyspace {
		name.Keyspace = ""
	}
	return name.Quoted()
}

// define runs a schema statement. The sources may be only a part of the schema, so a keyspace comes
// into being when it is first used, and a change to something that they do not define is passed over.
func (l *linter) define(s statement) {
	switch tree := s.tree.(type) {
	case *cql.CreateTable:
		name := s.qualify(tree.Table)
		ks := l.keyspace(name.Keyspace)
		if t := l.tables[name]; t != nil && t.created.live { // the file's version is the one to judge
			l.catalog = l.catalog.With(ks.WithoutTable(name.Name), l.catalog.Version)
		}
		l.defineTable(s, name)
	case *cql.AlterTable:
		if name := s.qualify(tree.Table); l.lookup(name) != nil {
			l.defineTable(s, name)
		}
	case *cql.CreateType:
		tree.IfNotExists = true
		l.keyspace(s.qualify(tree.Type).Keyspace)
		l.refuse(s, "", l.apply(s))
	case *cql.CreateKeyspace:
		l.refuse(s, "", tryAlone(s))
	case *cql.CreateIndex:
		if name := s.qualify(tree.Table); l.For == Ebb && l.lookup(name) != nil { // Cassandra has more classes of index
			tree.IfNotExists = true
			if err := l.apply(s); err != nil {
				l.report(s.place, Unsupported, spell(name), s.becomes(""), "Ebb refuses this index: %v", err)
			}
		}
	default:
		_ = l.apply(s) // it alters or drops, perhaps what only the server has
	}
}

func (l *linter) keyspace(name string) *schema.Keyspace {
	if l.catalog.Keyspace(name) == nil {
		l.catalog = l.catalog.With(&schema.Keyspace{Name: name}, l.catalog.Version)
	}
	return l.catalog.Keyspace(name)
}

// lookup returns a table of the schema as it stands, or else notes that it is missing.
func (l *linter) lookup(name cql.Name) *table {
	if l.catalog.Table(name.Keyspace, name.Name) != nil {
		return l.tables[name]
	}
	if l.tables[name] == nil && !strings.HasPrefix(name.Keyspace, "system") {
		l.undefined[spell(name)] = true
	}
	return nil
}

func (l *linter) apply(s statement) error {
	outcome, err := ddl.Apply(l.catalog, s.tree, ddl.Env{Keyspace: s.keyspace})
	if err == nil {
		l.catalog = outcome.Catalog
	}
	return err
}

// tryAlone returns the error that a statement gets from a server with no schema.
func tryAlone(s statement) error {
	_, err := ddl.Apply(schema.NewCatalog(), s.tree, ddl.Env{Keyspace: s.keyspace})
	return err
}

// refuse reports the server's error for a statement, if there is one.
func (l *linter) refuse(s statement, tableName string, err error) {
	switch {
	case err == nil:
	case s.live && l.For == Cassandra:
		l.skipped++
	default:
		var fix Fix
		if mended, ok := s.parsed(recase(s)); ok && mended.text != s.text && tryAlone(mended) == nil {
			fix = s.becomes(mended.text)
		}
		l.report(s.place, Invalid, tableName, fix, "The server refuses this statement: %s", strings.ReplaceAll(err.Error(), unnamedKeyspace+".", ""))
	}
}

// defineTable runs a CREATE TABLE or an ALTER TABLE. A bad option is reported and then mended or
// left out, so that the rest of the table is still judged.
func (l *linter) defineTable(s statement, name cql.Name) {
	usable, refused := l.checkProperties(s, name)
	before := l.catalog
	if usable.tree != nil {
		l.refuse(s, spell(name), l.apply(usable))
	}
	if _, creates := s.tree.(*cql.CreateTable); creates {
		if l.catalog == before {
			return
		}
		l.tables[name] = &table{name: spell(name), created: s, setBy: map[string]statement{}}
	}
	t := l.tables[name]
	for _, p := range properties(s.tree) {
		t.setBy[p.Name] = s
		if p.Name == "compaction" {
			t.foreignCompaction = refused[p.Name]
		}
	}
}

func properties(tree cql.Statement) []cql.Property {
	switch tree := tree.(type) {
	case *cql.CreateTable:
		return tree.Properties
	case *cql.AlterTable:
		return tree.Properties
	}
	return nil
}

// checkProperties returns the statement without the options that are refused, and their names. Its
// tree is nil if nothing is left.
func (l *linter) checkProperties(s statement, name cql.Name) (usable statement, refused map[string]bool) {
	usable, refused = s, map[string]bool{}
	if propertyError(properties(s.tree)...) == nil {
		return usable, refused
	}
	recased, _ := s.parsed(recase(s))
	usable = recased
	for i, p := range properties(s.tree) {
		err := propertyError(p)
		if err == nil {
			continue
		}
		fix := s.becomes(recased.text)
		if all := properties(recased.tree); len(all) <= i || propertyError(all[i]) != nil {
			fix, refused[p.Name] = s.becomes(s.withoutOption(s.property(p.Name))), true
			if usable.tree != nil {
				usable, _ = usable.parsed(usable.withoutOption(usable.property(p.Name)))
			}
		}
		if !s.live || l.For == Ebb {
			l.report(s.at(s.property(p.Name).from), Invalid, spell(name), fix, "The server refuses the option %s: %v", p.Name, err)
		}
	}
	return usable, refused
}

func propertyError(list ...cql.Property) error {
	clause, err := options.ParseTableClause(list, false)
	if err == nil {
		_, _, err = clause.Create()
	}
	return err
}

// isUnsupported reports whether an error of the parser is about CQL that only Cassandra takes.
func isUnsupported(err error) bool {
	e, ok := errors.AsType[*cqlerr.Error](err)
	return ok && e.Code == cqlerr.Invalid
}

func (l *linter) notes() []string {
	notes := []string{}
	if l.skipped > 0 {
		notes = append(notes, fmt.Sprintf("Passed over %s that lint does not read, such as views, roles, functions and commands of cqlsh.",
			human.Plural(int64(l.skipped), "statement")))
	}
	if len(l.undefined) > 0 {
		notes = append(notes, fmt.Sprintf("Statements on %s were checked without a schema. Name the file that defines it too, or give --host.",
			strings.Join(slices.Sorted(maps.Keys(l.undefined)), ", ")))
	}
	if l.boundTTLs > 0 {
		notes = append(notes, fmt.Sprintf("The TTL is a bind marker in %s. A bound 0 or null means never, whatever the table's default, "+
			"and Cassandra cannot refuse it: check the value in one place in your code, and look for escapes with ebb audit.",
			human.Plural(int64(l.boundTTLs), "statement")))
	}
	if l.usesEbb {
		notes = append(notes, "On a move from Ebb, some things change that no schema shows. Cassandra warns when a page of a read "+
			"passes 1,000 expired or deleted cells, and fails it at 100,000; it refuses a batch of over 50 KiB that spans partitions, "+
			"and a TTL that reaches past January 2038. ebb serve --like-cassandra does the same in your tests. "+
			"And by default Cassandra acknowledges a write up to 10 seconds before it syncs it.")
	}
	return notes
}
