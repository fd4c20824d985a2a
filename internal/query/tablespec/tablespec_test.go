package tablespec_test

import (
	"reflect"
	"testing"

	"github.com/ebbdb/ebb/internal/query/tablespec"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/schematest"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

func specWith(t *testing.T, option string) storage.TableSpec {
	t.Helper()
	return tablespec.All(schematest.New(t, "CREATE TABLE t (k int PRIMARY KEY) WITH "+option), false)[0]
}

func TestCompactionClasses(t *testing.T) {
	for _, test := range []struct {
		class, rest string
		want        compaction.Settings
	}{
		{"SizeTiered", "", compaction.Settings{Threshold: 4, Ratio: 3, MaxRuns: 32, HiddenShare: 0.2}},
		{"SizeTiered", ", 'min_threshold': 2, 'bucket_low': 0, 'min_sstable_size': 99, 'enabled': false, 'tombstone_threshold': 0.5",
			compaction.Settings{Disabled: true, Threshold: 2, Ratio: 1e9, MaxRuns: 32, MinSize: 99, HiddenShare: 0.5}},
		{"Leveled", "", compaction.Settings{Threshold: 2, Ratio: 10, MaxRuns: 32, HiddenShare: 0.2}},
		{"Leveled", ", 'fanout_size': 1, 'sstable_size_in_mb': 5",
			compaction.Settings{Threshold: 2, Ratio: 2, MaxRuns: 32, FileSize: 5 << 20, HiddenShare: 0.2}},
		{"TimeWindow", "", compaction.Settings{Threshold: 16, Ratio: 3, MaxRuns: 32, Window: 86400, TicksPerSecond: 1e6, HiddenShare: 0.2}},
		{"TimeWindow", ", 'min_threshold': 8, 'compaction_window_unit': 'MINUTES', 'compaction_window_size': 5, 'timestamp_resolution': 'SECONDS'",
			compaction.Settings{Threshold: 32, Ratio: 3, MaxRuns: 32, Window: 300, TicksPerSecond: 1, HiddenShare: 0.2}},
		{"Unified", "", compaction.Settings{Threshold: 4, Ratio: 3, HiddenShare: 0.2}},
		{"Unified", ", 'scaling_parameters': 'N'", compaction.Settings{Threshold: 2, Ratio: 2, HiddenShare: 0.2}},
		{"Unified", ", 'scaling_parameters': 'L8, T4', 'target_sstable_size': '2MiB'",
			compaction.Settings{Threshold: 2, Ratio: 8, FileSize: 2 << 20, HiddenShare: 0.2}},
		{"Unified", ", 'scaling_parameters': '6', 'max_sstables_to_compact': 3",
			compaction.Settings{Threshold: 8, Ratio: 7, MaxRuns: 8, HiddenShare: 0.2}},
	} {
		option := "compaction = {'class': '" + test.class + "CompactionStrategy'" + test.rest + "}"
		if got := specWith(t, option).Compaction; got != test.want {
			t.Errorf("%s:\n got %+v\nwant %+v", option, got, test.want)
		}
	}
}

func TestCompression(t *testing.T) {
	for _, test := range []struct {
		option    string
		codec     storage.Compression
		blockSize int
	}{
		{"{'class': 'LZ4Compressor', 'chunk_length_in_kb': 16}", storage.FastCompression, 0},
		{"{'class': 'LZ4Compressor', 'lz4_compressor_type': 'high'}", storage.StrongCompression, 0},
		{"{'class': 'SnappyCompressor', 'chunk_length_in_kb': 4}", storage.FastCompression, 4 << 10},
		{"{'class': 'ZstdCompressor', 'chunk_length_in_kb': 65536}", storage.StrongCompression, 1 << 20},
		{"{'class': 'NoopCompressor'}", storage.NoCompression, 0},
		{"{'enabled': false}", storage.NoCompression, 0},
	} {
		if got := specWith(t, "compression = "+test.option); got.Compression != test.codec || got.BlockSize != test.blockSize {
			t.Errorf("%s: codec %d and block size %d, want %d and %d", test.option, got.Compression, got.BlockSize, test.codec, test.blockSize)
		}
	}
}

func TestIndexInheritsFromItsTable(t *testing.T) {
	c := schematest.New(t,
		"CREATE TABLE t (k int PRIMARY KEY, v set<int>, w int) WITH gc_grace_seconds = 7 AND retention = {'erase_within': 60}",
		"ALTER TABLE t DROP w", "CREATE INDEX i ON t (v)")
	table := c.Table("ks", "t")
	c = c.With(&schema.Keyspace{Name: "system", Kind: schema.SystemKeyspace, Tables: []*schema.Table{table}}, c.Version)

	base := storage.TableSpec{
		ID: storage.TableID(table.StorageID), Name: "ks.t", Grace: 7, EraseWithin: 60, KeepMarkers: true,
		Dropped: []row.ColumnID{row.FirstColumn + 2}, Collections: []row.ColumnID{row.FirstColumn + 1}, FilterChance: 0.01,
		Compaction: compaction.Settings{Threshold: 4, Ratio: 3, MaxRuns: 32, HiddenShare: 0.2},
	}
	index := base
	index.ID, index.Name, index.Grace, index.KeepMarkers = storage.TableID(table.Index("i").StorageID), "ks.t.i", 0, false
	if got, want := tablespec.All(c, true), []storage.TableSpec{base, index}; !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}
