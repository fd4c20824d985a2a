package system

import (
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
)

func schemaKeyspace() keyspace {
	return keyspace{name: "system_schema", kind: schema.SystemKeyspace, sources: map[string]source{
		"keyspaces":       {fill: fillKeyspaces},
		"tables":          {fill: fillTables},
		"columns":         {fill: columnsOf(schema.UserKeyspace, schema.SystemKeyspace)},
		"dropped_columns": {fill: fillDroppedColumns},
		"indexes":         {fill: fillIndexes},
		"types":           {fill: fillTypes},
	}}
}

func virtualSchemaKeyspace() keyspace {
	return keyspace{name: "system_virtual_schema", kind: schema.VirtualKeyspace, sources: map[string]source{
		"keyspaces": {fill: fillVirtualKeyspaces},
		"tables":    {fill: fillVirtualTables},
		"columns":   {fill: columnsOf(schema.VirtualKeyspace)},
	}}
}

// tableValues adds the name of a table to a row about it.
func tableValues(t *schema.Table, v values) values {
	v["keyspace_name"], v["table_name"] = text(t.Keyspace), text(t.Name)
	return v
}

func fillKeyspaces(l *loader) {
	for ks := range l.keyspaces(schema.UserKeyspace, schema.SystemKeyspace) {
		l.add(values{
			"keyspace_name":  text(ks.Name),
			"durable_writes": boolean(ks.Options.DurableWrites),
			"replication":    textMap(ks.Options.Replication),
		})
	}
}

func fillTables(l *loader) {
	for t := range l.tables(schema.UserKeyspace, schema.SystemKeyspace) {
		v := tableValues(t, optionValues(&t.Options))
		v["id"], v["flags"] = t.ID[:], texts("compound")
		if t.IsCounter() {
			v["flags"] = texts("compound", "counter")
		}
		l.add(v)
	}
}

func optionValues(o *options.Table) values {
	v := values{
		"additional_write_policy":     text(o.AdditionalWritePolicy),
		"bloom_filter_fp_chance":      double(o.BloomFilterFPChance),
		"caching":                     textMap(o.Caching),
		"comment":                     text(o.Comment),
		"compaction":                  textMap(o.Compaction),
		"compression":                 textMap(o.Compression),
		"crc_check_chance":            double(o.CRCCheckChance),
		"dclocal_read_repair_chance":  double(0),
		"default_time_to_live":        integer(o.DefaultTimeToLive),
		"extensions":                  textMap(nil),
		"gc_grace_seconds":            integer(o.GCGraceSeconds),
		"max_index_interval":          integer(o.MaxIndexInterval),
		"memtable_flush_period_in_ms": integer(o.MemtableFlushPeriodInMS),
		"min_index_interval":          integer(o.MinIndexInterval),
		"read_repair":                 text(o.ReadRepair),
		"read_repair_chance":          double(0),
		"speculative_retry":           text(o.SpeculativeRetry),
	}
	// Cassandra leaves these null at their defaults, and cdc always null on a node without CDC.
	if !o.AllowAutoSnapshot {
		v["allow_auto_snapshot"] = boolean(false)
	}
	if !o.IncrementalBackups {
		v["incremental_backups"] = boolean(false)
	}
	if o.Memtable != "default" {
		v["memtable"] = text(o.Memtable)
	}
	return v
}

// columnsOf returns a function that adds the columns in keyspaces of the given kinds.
func columnsOf(kinds ...schema.KeyspaceKind) func(*loader) {
	return func(l *loader) {
		for t := range l.tables(kinds...) {
			for _, c := range t.Columns {
				l.add(tableValues(t, values{
					"column_name":       text(c.Name),
					"column_name_bytes": text(c.Name),
					"clustering_order":  text(clusteringOrder(c)),
					"kind":              text(c.Kind.String()),
					"position":          integer(int32(c.Position)),
					"type":              text(c.Type.String()),
				}))
			}
		}
	}
}

func clusteringOrder(c *schema.Column) string {
	switch {
	case c.Kind != schema.Clustering:
		return "none"
	case c.Descending:
		return "desc"
	}
	return "asc"
}

func fillDroppedColumns(l *loader) {
	for t := range l.tables(schema.UserKeyspace) {
		latest := map[string]schema.DroppedColumn{}
		for _, c := range t.Dropped {
			latest[c.Name] = c
		}
		for _, c := range latest {
			l.add(tableValues(t, values{
				"column_name":  text(c.Name),
				"dropped_time": bigint(c.Timestamp / 1000),
				"kind":         text(c.Kind.String()),
				"type":         text(c.Type.String()),
			}))
		}
	}
}

func fillIndexes(l *loader) {
	for t := range l.tables(schema.UserKeyspace) {
		for _, index := range t.Indexes {
			l.add(tableValues(t, values{
				"index_name": text(index.Name),
				"kind":       text(index.SchemaKind()),
				"options":    textMap(index.SchemaOptions()),
			}))
		}
	}
}

func fillTypes(l *loader) {
	for ks := range l.keyspaces(schema.UserKeyspace) {
		for _, t := range ks.Types {
			fieldTypes := make([]string, len(t.Fields))
			for i, field := range t.Fields {
				fieldTypes[i] = field.String()
			}
			l.add(values{
				"keyspace_name": text(ks.Name),
				"type_name":     text(t.Name),
				"field_names":   texts(t.FieldNames...),
				"field_types":   texts(fieldTypes...),
			})
		}
	}
}

func fillVirtualKeyspaces(l *loader) {
	for ks := range l.keyspaces(schema.VirtualKeyspace) {
		l.add(values{"keyspace_name": text(ks.Name)})
	}
}

func fillVirtualTables(l *loader) {
	for t := range l.tables(schema.VirtualKeyspace) {
		l.add(tableValues(t, values{"comment": text(t.Options.Comment)}))
	}
}
