// Package options holds the options of keyspaces and tables: their defaults, Cassandra's checks
// on them, and the forms in which system_schema and DESCRIBE show them. docs/options.md says
// what each does.
package options

import (
	"strconv"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// MaxTTL is the longest time to live, 20 years, in seconds.
const MaxTTL = 20 * 365 * 24 * 60 * 60

// minFilterChance is the lowest rate of false positives that Cassandra's Bloom filters reach.
const minFilterChance = 6.71e-5

// Table holds the options of a table. Each field but Retention is the column of the same name in
// system_schema.tables, in the form shown there. The maps are never changed once set.
type Table struct {
	AdditionalWritePolicy   string            `json:"additional_write_policy"`
	AllowAutoSnapshot       bool              `json:"allow_auto_snapshot"`
	BloomFilterFPChance     float64           `json:"bloom_filter_fp_chance"`
	Caching                 map[string]string `json:"caching"`
	CDC                     bool              `json:"cdc"`
	Comment                 string            `json:"comment"`
	Compaction              Compaction        `json:"compaction"`
	Compression             Compression       `json:"compression"`
	CRCCheckChance          float64           `json:"crc_check_chance"`
	DefaultTimeToLive       int32             `json:"default_time_to_live"`
	GCGraceSeconds          int32             `json:"gc_grace_seconds"`
	IncrementalBackups      bool              `json:"incremental_backups"`
	MaxIndexInterval        int32             `json:"max_index_interval"`
	Memtable                string            `json:"memtable"`
	MemtableFlushPeriodInMS int32             `json:"memtable_flush_period_in_ms"`
	MinIndexInterval        int32             `json:"min_index_interval"`
	ReadRepair              string            `json:"read_repair"`
	SpeculativeRetry        string            `json:"speculative_retry"`

	Retention Retention `json:"retention,omitzero"`
}

// DefaultTable returns the options of a table that sets none.
func DefaultTable() Table {
	return Table{
		AdditionalWritePolicy: "99p",
		AllowAutoSnapshot:     true,
		BloomFilterFPChance:   0.01,
		Caching:               map[string]string{"keys": "ALL", "rows_per_partition": "NONE"},
		Compaction:            Compaction{"class": compactionPackage + string(SizeTiered), "min_threshold": "4", "max_threshold": "32"},
		Compression:           Compression{"class": compressionPackage + "LZ4Compressor", "chunk_length_in_kb": "16"},
		CRCCheckChance:        1,
		GCGraceSeconds:        10 * 24 * 60 * 60,
		IncrementalBackups:    true,
		MaxIndexInterval:      2048,
		Memtable:              "default",
		MinIndexInterval:      128,
		ReadRepair:            "BLOCKING",
		SpeculativeRetry:      "99p",
	}
}

// tableOption ties the name of an option to its field of a Table.
type tableOption struct {
	name string
	set  func(cql.Property) error
	cql  func() string // the value as DESCRIBE shows it
	// noEffect says why the option can do nothing in Ebb. It is empty if the option works.
	noEffect string
}

// bind returns the option that is kept in *field.
func bind[V any](name string, field *V, parse func(cql.Property) (V, error), format func(V) string, noEffect string) tableOption {
	return tableOption{
		name:     name,
		set:      func(p cql.Property) (err error) { *field, err = parse(p); return err },
		cql:      func() string { return format(*field) },
		noEffect: noEffect,
	}
}

// options lists the options of t, in the order of DESCRIBE.
func (t *Table) options() []tableOption {
	const (
		noReplicas = "there is one copy of the data"
		blockIndex = "every block of a file is indexed"
		noSnapshot = "Ebb takes no snapshots and keeps no backups by itself"
	)
	text, boolean := cql.QuoteString, strconv.FormatBool
	return []tableOption{
		bind("additional_write_policy", &t.AdditionalWritePolicy, parseRetryPolicy, text, noReplicas),
		bind("allow_auto_snapshot", &t.AllowAutoSnapshot, boolValue, boolean, noSnapshot),
		bind("bloom_filter_fp_chance", &t.BloomFilterFPChance, doubleValue, formatDouble, ""),
		bind("caching", &t.Caching, parseCaching, FormatMap, "all tables share the caches, which --memory sizes"),
		bind("cdc", &t.CDC, boolValue, boolean, "Ebb writes no change log"),
		bind("comment", &t.Comment, stringValue, text, ""),
		bind("compaction", &t.Compaction, parseCompaction, FormatMap, ""),
		bind("compression", &t.Compression, parseCompression, FormatMap, ""),
		bind("memtable", &t.Memtable, parseMemtable, text, "there is one kind of memtable"),
		bind("crc_check_chance", &t.CRCCheckChance, doubleValue, formatDouble, "every block is checked when it is read from disk"),
		bind("default_time_to_live", &t.DefaultTimeToLive, intValue, formatInt, ""),
		extensionsOption(),
		bind("gc_grace_seconds", &t.GCGraceSeconds, intValue, formatInt, ""),
		bind("incremental_backups", &t.IncrementalBackups, boolValue, boolean, noSnapshot),
		bind("max_index_interval", &t.MaxIndexInterval, intValue, formatInt, blockIndex),
		bind("memtable_flush_period_in_ms", &t.MemtableFlushPeriodInMS, intValue, formatInt, "memtables are flushed by size and age"),
		bind("min_index_interval", &t.MinIndexInterval, intValue, formatInt, blockIndex),
		bind("read_repair", &t.ReadRepair, parseReadRepair, text, noReplicas),
		bind(retentionOption, &t.Retention, parseRetention, Retention.cql, ""),
		bind("speculative_retry", &t.SpeculativeRetry, parseRetryPolicy, text, noReplicas),
	}
}

// extensionsOption is an option that Cassandra accepts with any value, and does not keep.
func extensionsOption() tableOption {
	return tableOption{name: "extensions", set: func(cql.Property) error { return nil }, cql: func() string { return "{}" }}
}

// Clauses returns each option as DESCRIBE shows it: name = value. A table without retention rules
// has no clause for them, so that Cassandra accepts its description.
func (t *Table) Clauses() []string {
	var clauses []string
	for _, o := range t.options() {
		if o.name != retentionOption || t.Retention != (Retention{}) {
			clauses = append(clauses, o.name+" = "+o.cql())
		}
	}
	return clauses
}

// validate checks what Cassandra leaves until all the options are known. The checks of doubles
// are written so that NaN fails them.
func (t *Table) validate() error {
	if _, r := t.Compaction.read(); r.err != nil {
		return r.err
	}
	const negative = "%s must be greater than or equal to 0 (got %d)"
	switch {
	case !(t.BloomFilterFPChance > minFilterChance && t.BloomFilterFPChance <= 1):
		return cqlerr.Configf("bloom_filter_fp_chance must be larger than %s and less than or equal to 1.0 (got %s)",
			formatDouble(minFilterChance), formatDouble(t.BloomFilterFPChance))
	case !(t.CRCCheckChance >= 0 && t.CRCCheckChance <= 1):
		return cqlerr.Configf("crc_check_chance must be larger than or equal to 0 and smaller than or equal to 1.0 (got %s)",
			formatDouble(t.CRCCheckChance))
	case t.DefaultTimeToLive < 0:
		return cqlerr.Configf(negative, "default_time_to_live", t.DefaultTimeToLive)
	case t.DefaultTimeToLive > MaxTTL:
		return cqlerr.Configf("default_time_to_live must be less than or equal to %d (got %d)", MaxTTL, t.DefaultTimeToLive)
	case t.GCGraceSeconds < 0:
		return cqlerr.Configf(negative, "gc_grace_seconds", t.GCGraceSeconds)
	case t.MinIndexInterval < 1:
		return cqlerr.Configf("min_index_interval must be greater than or equal to 1 (got %d)", t.MinIndexInterval)
	case t.MaxIndexInterval < t.MinIndexInterval:
		return cqlerr.Configf("max_index_interval must be greater than or equal to min_index_interval (%d) (got %d)",
			t.MinIndexInterval, t.MaxIndexInterval)
	case t.MemtableFlushPeriodInMS < 0:
		return cqlerr.Configf(negative, "memtable_flush_period_in_ms", t.MemtableFlushPeriodInMS)
	}
	return nil
}
