package options

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// TableClause is the WITH clause of CREATE TABLE or ALTER TABLE.
//
// Cassandra checks it in two steps, which decide the error that a statement with two faults gets:
// ParseTableClause comes before the table is looked up, and Create or Alter after.
type TableClause struct {
	properties    properties
	likeCassandra bool
	given         Table // the defaults, with the properties set
}

// ParseTableClause reads the values of the options. With likeCassandra, Create and Alter refuse
// what Cassandra in its default configuration would.
func ParseTableClause(list []cql.Property, likeCassandra bool) (*TableClause, error) {
	c := &TableClause{properties: list, likeCassandra: likeCassandra, given: DefaultTable()}
	if err := c.setIn(&c.given); err != nil {
		return nil, err
	}
	if !c.properties.has("bloom_filter_fp_chance") && c.given.Compaction.class() == Leveled {
		c.given.BloomFilterFPChance = 0.1
	}
	return c, nil
}

// Create returns the options of a new table, and the warnings that they draw.
func (c *TableClause) Create() (Table, []string, error) {
	if err := c.validate(); err != nil {
		return Table{}, nil, err
	}
	return c.given, c.warnings(), nil
}

// Alter returns previous with each option of the clause replaced whole, and the warnings that the
// change draws. As in Cassandra, the clause is checked against the defaults and not against previous.
func (c *TableClause) Alter(previous Table) (Table, []string, error) {
	if err := c.validate(); err != nil {
		return Table{}, nil, err
	}
	if _, given, err := c.ID(); err != nil {
		return Table{}, nil, err
	} else if given {
		return Table{}, nil, cqlerr.Configf("Cannot alter table id.")
	}
	t := previous
	if err := c.setIn(&t); err != nil {
		return Table{}, nil, err
	}
	return t, append(c.warnings(), c.retentionWarnings(previous, t)...), nil
}

// ID returns the table's id, if the clause gives one.
func (c *TableClause) ID() (id uuid.UUID, given bool, err error) {
	p, given := c.properties.get("id")
	if !given {
		return uuid.Nil, false, nil
	}
	text, err := stringValue(p)
	if err != nil {
		return uuid.Nil, false, err
	}
	if id, err = uuid.Parse(text); err != nil || len(text) != len(id.String()) {
		return uuid.Nil, false, cqlerr.Configf("Invalid table id")
	}
	return id, true, nil
}

// options lists the options of t that the clause may set.
func (c *TableClause) options(t *Table) []tableOption {
	return slices.DeleteFunc(t.options(), func(o tableOption) bool { return c.likeCassandra && o.name == retentionOption })
}

func (c *TableClause) setIn(t *Table) error {
	for _, o := range c.options(t) {
		if p, ok := c.properties.get(o.name); ok {
			if err := o.set(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *TableClause) validate() error {
	known := []string{"id", "auto_repair"}
	for _, o := range c.options(&c.given) {
		known = append(known, o.name)
	}
	if err := CheckNames(c.properties, known...); err != nil {
		return err
	}
	if c.properties.has("auto_repair") {
		return cqlerr.Configf("auto_repair option is not supported unless auto-repair is enabled with -Dcassandra.autorepair.enable=true")
	}
	if err := c.given.validate(); err != nil {
		return err
	}
	if c.likeCassandra {
		return c.given.Compaction.refuseUnsafeExpiration()
	}
	return nil
}

// warnings names the options that can have no effect and that are not at their defaults.
func (c *TableClause) warnings() []string {
	var warnings []string
	defaults := DefaultTable()
	defaultOptions := defaults.options()
	for i, o := range c.given.options() {
		if o.noEffect != "" && o.cql() != defaultOptions[i].cql() {
			warnings = append(warnings, noEffect("Table option", o.name, o.noEffect))
		}
	}
	if p, _ := c.properties.get("extensions"); len(p.Map) > 0 || p.Value != "" {
		warnings = append(warnings, noEffect("Table option", "extensions", "it is not stored, as in Cassandra"))
	}
	_, compaction := c.given.Compaction.read()
	return slices.Concat(warnings, compaction.warnings, c.given.Compression.warnings())
}

func noEffect(kind, name, reason string) string {
	return fmt.Sprintf("%s '%s' has no effect in Ebb: %s", kind, name, reason)
}
