// Package selection owns the SELECT clause: what its expressions mean, the names and types of the
// result's columns, and the turning of rows, or of groups of them, into the rows of a result.
//
// Planning has two steps, because the WHERE clause is checked between them and needs the first.
// Planner.Resolve finds columns and functions. Planner.Compile settles types and gives a Selection,
// which an Evaluator runs.
package selection

import (
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Planner plans the expressions of one statement.
type Planner struct {
	Catalog plan.Catalog
	Scope   *term.Scope
	Table   *schema.Table
	// LikeCassandra hides the functions that Cassandra lacks.
	LikeCassandra bool
}

// Clause is a SELECT clause, or an item of GROUP BY, whose names have been resolved.
type Clause struct {
	expressions []*expression
	aliases     []string
}

// Resolve finds the columns and functions that the selectors name. No selectors stand for *.
// With an error it returns the clause up to the selector at fault.
func (p *Planner) Resolve(selectors []cql.Selector) (*Clause, error) {
	if len(selectors) == 0 {
		for _, c := range p.Table.Columns {
			selectors = append(selectors, cql.Selector{Selectable: &cql.SelectColumn{Name: c.Name}})
		}
	}
	clause := new(Clause)
	for _, s := range selectors {
		e, err := p.resolve(s.Selectable)
		if err != nil {
			return clause, err
		}
		clause.expressions = append(clause.expressions, e)
		clause.aliases = append(clause.aliases, s.Alias)
	}
	return clause, nil
}

// Columns returns the columns that the clause reads, each once, in order of first mention.
func (c *Clause) Columns() []*schema.Column {
	var columns []*schema.Column
	seen := make(map[*schema.Column]bool)
	for _, root := range c.expressions {
		for e := range root.all {
			if e.column != nil && !seen[e.column] {
				seen[e.column] = true
				columns = append(columns, e.column)
			}
		}
	}
	return columns
}

// Aggregate returns the first aggregate function that the clause calls, or nil.
func (c *Clause) Aggregate() *function.Function {
	for _, e := range c.expressions {
		if f := e.aggregate(); f != nil {
			return f
		}
	}
	return nil
}

// Options says what a Selection makes of its rows.
type Options struct {
	// Grouped makes one row of the result from each group of rows. It is needed for aggregates.
	Grouped bool
	// JSON makes each row of the result one JSON object.
	JSON bool
}

// Selection is a compiled clause. It is immutable.
type Selection struct {
	// Columns describes the result.
	Columns *backend.Columns
	// CallsFunctions says that a scalar function is applied to rows, so that a row can make the query fail.
	CallsFunctions bool

	outputs []output
	json    bool
	// constants are evaluated once for each execution, in order.
	constants []selector
	// folds are fed each row of a group.
	folds []fold
}

// output is one selected value.
type output struct {
	selector selector
	typ      *types.Type
	// jsonKey is the start of its member of a JSON object, up to the value.
	jsonKey []byte
}

// Compile settles the type of each expression and prepares the terms in it.
func (p *Planner) Compile(clause *Clause, options Options) (*Selection, error) {
	s := &Selection{Columns: new(backend.Columns), json: options.JSON}
	c := compiler{Planner: p, selection: s, perGroup: options.Grouped}
	for i, e := range clause.expressions {
		compiled, err := c.compile(e, nil)
		if err != nil {
			return nil, err
		}
		name := clause.aliases[i]
		if name == "" {
			name = e.String()
		}
		s.outputs = append(s.outputs, output{compiled.selector, compiled.typ, append(types.AppendJSONName(nil, name), ": "...)})
		s.Columns.List = append(s.Columns.List, p.resultColumn(name, compiled.typ))
	}
	if options.JSON {
		s.Columns.List = []backend.Column{p.resultColumn("[json]", types.Text)}
	}
	return s, nil
}

func (p *Planner) resultColumn(name string, typ *types.Type) backend.Column {
	return backend.Column{Keyspace: p.Table.Keyspace, Table: p.Table.Name, Name: name, Type: typ}
}
