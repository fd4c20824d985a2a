package copier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/resume"
)

// creator gives the target the schema of the source, in the source's own words from DESCRIBE.
type creator struct {
	*Job
	state  *resume.State
	report *Report
	// empty names the tables that this run created.
	empty []string
}

func (c *creator) create(ctx context.Context, source *schema.Keyspace) error {
	target, err := c.To.Keyspace(ctx, client.Name{Keyspace: source.Name})
	if _, missing := errors.AsType[*client.NotFoundError](err); err != nil && !missing {
		return err
	}
	for _, t := range source.Tables {
		if err := c.check(t, cmp.Or(target, &schema.Keyspace{}).Table(t.Name)); err != nil {
			return err
		}
	}
	if target == nil {
		if err := c.createKeyspace(ctx, source); err != nil {
			return err
		}
		target = &schema.Keyspace{}
	}
	if err := c.createTypes(ctx, source, target); err != nil {
		return err
	}
	for _, t := range source.Tables {
		if err := c.createTable(ctx, t, target.Table(t.Name) != nil); err != nil {
			return err
		}
	}
	return nil
}

// check refuses a target, which may not exist yet, that cannot hold all of a table and its rules.
func (c *creator) check(source, target *schema.Table) error {
	rules := source.Options.Retention
	keep := rules != options.Retention{} && !c.DropRules
	switch {
	case keep && !c.To.Server.Ebb:
		return fmt.Errorf("%s has the retention rules %s, which %s cannot hold. To copy the data without them, give --drop-rules",
			source, rules.Keys(), c.To.Server)
	case target == nil:
		return nil
	case target.ID == source.ID && c.To.Server.String() == c.From.Server.String():
		return fmt.Errorf("--from and --to lead to the same table %s", source)
	case keep && target.Options.Retention != rules && !slices.Contains(c.state.Owed, source.Name):
		return fmt.Errorf("%s on %s lacks the retention rules of the source. Give --drop-rules, or run there: %s",
			source, c.To.Host, alterRules(source, rules))
	}
	return sameShape(source, target, c.To.Host)
}

// sameShape allows the target more columns outside its key, and no other difference.
func sameShape(source, target *schema.Table, host string) error {
	if len(source.PartitionKey) != len(target.PartitionKey) || len(source.Clustering) != len(target.Clustering) {
		return fmt.Errorf("%s on %s has another primary key", source, host)
	}
	for _, want := range source.Columns {
		got := target.Column(want.Name)
		if got == nil || got.Kind != want.Kind || got.Position != want.Position || got.Descending != want.Descending || !got.Type.Equal(want.Type) {
			return fmt.Errorf("%s on %s lacks the %s column %s %s, or has it in another form", source, host, want.Kind, schema.Quote(want.Name), want.Type)
		}
	}
	return nil
}

func (c *creator) createKeyspace(ctx context.Context, source *schema.Keyspace) error {
	name := schema.Quote(source.Name)
	if c.Replication == "" && !c.To.Server.Ebb {
		return fmt.Errorf("there is no keyspace %s on %s. To create it, say how many replicas it has: --replication 3", name, c.To.Host)
	}
	replication := cmp.Or(c.Replication, "{'class': 'SimpleStrategy', 'replication_factor': 1}")
	return c.run(ctx, "keyspace "+name,
		fmt.Sprintf("CREATE KEYSPACE %s WITH replication = %s AND durable_writes = %t", name, replication, source.Options.DurableWrites))
}

// createTypes creates the missing types of a keyspace, or those that one table uses.
func (c *creator) createTypes(ctx context.Context, source, target *schema.Keyspace) error {
	for _, t := range source.TypesInCreationOrder() {
		uses := func(column *schema.Column) bool { return column.Type.ReferencesUserType(t.Name) }
		if c.Name.Table != "" && !slices.ContainsFunc(source.Tables[0].Columns, uses) {
			continue
		}
		name := client.Name{Keyspace: source.Name, Table: t.Name}.String()
		if existing := target.Type(t.Name); existing != nil {
			if !existing.Equal(t) {
				return fmt.Errorf("the type %s on %s has other fields", name, c.To.Host)
			}
			continue
		}
		definitions, err := c.From.Describe(ctx, "TYPE "+name)
		if err != nil {
			return err
		}
		if err := c.run(ctx, "type "+name, definitions[0].CQL); err != nil {
			return err
		}
	}
	return nil
}

func (c *creator) createTable(ctx context.Context, t *schema.Table, exists bool) error {
	if exists && !c.From.Server.Describes() {
		return nil
	}
	definitions, err := c.From.Describe(ctx, "TABLE "+t.String())
	if err != nil {
		return err
	}
	if !exists {
		if err := c.createBare(ctx, t, definitions[0].CQL); err != nil {
			return err
		}
	}
	indexes, err := c.To.Select(ctx, "SELECT index_name FROM system_schema.indexes WHERE keyspace_name = ? AND table_name = ?", t.Keyspace, t.Name)
	if err != nil {
		return err
	}
	for _, d := range definitions[1:] {
		named := func(row [][]byte) bool { return string(row[0]) == d.Name || schema.Quote(string(row[0])) == d.Name }
		if d.Kind != "index" {
			c.report.NotCopied = append(c.report.NotCopied, strings.ReplaceAll(d.Kind, "_", " ")+" "+d.Name)
		} else if !slices.ContainsFunc(indexes, named) {
			if err := c.run(ctx, "index "+d.Name, d.CQL); err != nil {
				return err
			}
		}
	}
	return nil
}

// createBare creates a table, and takes its rules off until restoreRules. Rules bind later writes only,
// so the source may hold data that they would refuse, or give another expiry.
func (c *creator) createBare(ctx context.Context, t *schema.Table, statement string) error {
	rules := t.Options.Retention
	if c.DropRules {
		statement = strings.Replace(statement, "AND retention = "+options.FormatMap(rules.Map()), "", 1)
	}
	if err := c.run(ctx, "table "+t.String(), statement); err != nil {
		return err
	}
	c.empty = append(c.empty, t.Name)
	if c.DropRules || rules.OfWrites() == (options.Retention{}) {
		return nil
	}
	c.state.Owed = append(c.state.Owed, t.Name)
	if err := c.state.Save(); err != nil {
		return err
	}
	return c.To.Exec(ctx, alterRules(t, options.Retention{EraseWithin: rules.EraseWithin}))
}

func (c *creator) restoreRules(ctx context.Context, t *schema.Table) error {
	if !slices.Contains(c.state.Owed, t.Name) {
		return nil
	}
	if err := c.To.Exec(ctx, alterRules(t, t.Options.Retention)); err != nil {
		return fmt.Errorf("give %s on %s its retention rules: %w", t, c.To.Host, err)
	}
	c.state.Owed = slices.DeleteFunc(c.state.Owed, func(name string) bool { return name == t.Name })
	return c.state.Save()
}

func alterRules(t *schema.Table, rules options.Retention) string {
	return "ALTER TABLE " + t.String() + " WITH retention = " + options.FormatMap(rules.Map())
}

func (c *creator) run(ctx context.Context, what, statement string) error {
	if err := c.To.Exec(ctx, statement); err != nil {
		return fmt.Errorf("create %s on %s: %w", what, c.To.Host, err)
	}
	c.report.Created = append(c.report.Created, what)
	return nil
}
