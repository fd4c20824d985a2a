package ddl

import (
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// checkExpiry refuses a default TTL, or retention rules, that do not fit a table's columns or each other.
func checkExpiry(t *schema.Table, opts options.Table) error {
	rules := opts.Retention.OfWrites()
	switch {
	case t.IsCounter() && opts.DefaultTimeToLive > 0:
		return cqlerr.Invalidf("Cannot set default_time_to_live on a table with counters")
	case t.IsCounter() && rules != options.Retention{}:
		return cqlerr.Configf("Cannot set retention %s on a table with counters, which never expire", rules.Keys())
	case rules.Column != "":
		if err := checkRetentionColumn(t, rules.Column); err != nil {
			return err
		}
	}
	return rules.CheckDefaultTTL(opts.DefaultTimeToLive)
}

func checkRetentionColumn(t *schema.Table, name string) error {
	const wrongKind = "Retention key 'column' must name a regular or a clustering column, and %s is %s"
	switch c := t.Column(name); {
	case c == nil:
		return cqlerr.Configf("Retention key 'column' names '%s', which is not a column of %s", name, t)
	case c.Kind == schema.PartitionKey:
		return cqlerr.Configf(wrongKind, c, "in the partition key")
	case c.Kind == schema.Static:
		return cqlerr.Configf(wrongKind, c, "static")
	case c.Type.Kind != types.KindTimestamp && c.Type.Kind != types.KindDate:
		return cqlerr.Configf("Retention key 'column' must name a timestamp or a date, and %s is of type %s", c, c.Type)
	}
	return nil
}

// retentionColumnInUse refuses to drop or rename the column by which rows expire.
func retentionColumnInUse(verb string, c *schema.Column) error {
	return cqlerr.Invalidf("Cannot %s column %s because retention key 'column' names it: alter the table's retention first", verb, c)
}
