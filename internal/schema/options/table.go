// Package options holds the options of keyspaces and tables: their defaults, Cassandra's checks
// on them, and the forms in which system_schema and DESCRIBE show them. docs/options.md says
// what each does.
package options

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

// Compaction is the compaction option.
type Compaction map[string]string

// Compression is the compression option.
type Compression map[string]string

// Retention is the retention option, which Cassandra lacks. The zero value has no rules.
type Retention struct {
	// EraseWithin is the seconds after its death by which data must be in no file, or zero.
	EraseWithin int32 `json:"erase_within,omitzero"`
}

// Keyspace holds the options of a keyspace, as system_schema.keyspaces shows them.
type Keyspace struct {
	Replication   map[string]string `json:"replication"`
	DurableWrites bool              `json:"durable_writes"`
}
