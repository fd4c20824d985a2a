package options

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

const (
	compactionPackage = "org.apache.cassandra.db.compaction."

	unsafeExpirationKey = "unsafe_aggressive_sstable_expiration"
	expiryCheckKey      = "expired_sstable_check_frequency_seconds"

	// The reasons that several sub-options share for having no effect.
	expiredFilesGo = "expired files always go when they fall due, and safely"
	hiddenSampled  = "files are rewritten whenever other files hide more of them than tombstone_threshold"
	fanoutDecides  = "fanout_size decides what is merged"
)

// Compaction is the compaction option: the full name of a class, and the sub-options as written.
type Compaction map[string]string

// CompactionClass is the name of a compaction class, without its package.
type CompactionClass string

// The compaction classes.
const (
	SizeTiered CompactionClass = "SizeTieredCompactionStrategy"
	Leveled    CompactionClass = "LeveledCompactionStrategy"
	TimeWindow CompactionClass = "TimeWindowCompactionStrategy"
	Unified    CompactionClass = "UnifiedCompactionStrategy"
)

// Strategy holds the sub-options of compaction that have an effect, with Cassandra's defaults
// except where a field says otherwise. A field that the class lacks is zero.
type Strategy struct {
	Class              CompactionClass
	Enabled            bool
	TombstoneThreshold float64

	MinThreshold          int
	MaxThreshold          int // for Unified, max_sstables_to_compact, or zero for no limit
	BucketLow, BucketHigh float64
	MinSize               int64 // min_sstable_size in bytes, or zero if not given
	FileSize              int64 // sstable_size_in_mb or target_sstable_size in bytes, or zero if not given

	Fanout int // Leveled

	WindowSeconds  int64 // TimeWindow
	TicksPerSecond int64 // TimeWindow: timestamp_resolution

	// Scaling is Unified's first scaling parameter: n - 2 for Tn, and 2 - n for Ln.
	Scaling int
}

// Strategy returns the sub-options of a table's compaction, which were checked when it was set.
func (c Compaction) Strategy() Strategy {
	s, _ := c.read()
	return s
}

func (c Compaction) class() CompactionClass {
	return CompactionClass(strings.TrimPrefix(c["class"], compactionPackage))
}

func parseCompaction(p cql.Property) (Compaction, error) {
	m, err := MapValue(p)
	if err != nil {
		return nil, err
	}
	if _, ok := m["class"]; !ok {
		return nil, cqlerr.Configf("Missing sub-option 'class' for the 'compaction' option")
	}
	c := Compaction{"class": qualify(m["class"], compactionPackage)}
	delete(m, "class")
	switch c.class() {
	case SizeTiered, Leveled, TimeWindow:
		c["min_threshold"], c["max_threshold"] = "4", "32"
	case Unified:
	default:
		return nil, cqlerr.Configf("Unable to find compaction strategy class '%s'", c["class"])
	}
	maps.Copy(c, m)
	if text, ok := c["provide_overlapping_tombstones"]; ok && !slices.Contains([]string{"NONE", "ROW", "CELL"}, strings.ToUpper(text)) {
		return nil, cqlerr.Configf("Invalid value %s for 'provide_overlapping_tombstones' compaction sub-option - "+
			"must be one of the following [NONE, ROW, CELL].", strings.ToUpper(text))
	}
	return c, nil
}

// refuseUnsafeExpiration gives the error of a Cassandra that was started without the flag for it.
func (c Compaction) refuseUnsafeExpiration() error {
	if c.class() == TimeWindow && isTrue(c[unsafeExpirationKey]) {
		return cqlerr.Configf("%s is requested but not allowed, restart cassandra with -Dcassandra.allow_%[1]s=true to allow it",
			unsafeExpirationKey)
	}
	return nil
}

// read returns the sub-options, and the reader that holds their first error and their warnings.
func (c Compaction) read() (Strategy, *reader) {
	s, r := Strategy{Class: c.class()}, &reader{unread: maps.Clone(c)}
	delete(r.unread, "class")
	s.readCommon(r)
	if s.Class == Unified {
		s.readUnified(r)
		r.requireAllRead(s.Class)
		return s, r
	}
	switch s.Class {
	case Leveled:
		s.readLeveled(r)
	case TimeWindow:
		s.readTimeWindow(r)
	}
	s.readSizeTiered(r)
	if s.Class == Leveled {
		r.unused("min_threshold", s.MinThreshold != 4, fanoutDecides)
		r.unused("bucket_low", s.BucketLow != 0.5, fanoutDecides)
		r.unused("bucket_high", s.BucketHigh != 1.5, fanoutDecides)
	}
	return s, r
}

func (r *reader) requireAllRead(class CompactionClass) {
	r.require(len(r.unread) == 0, "Properties specified %s are not understood by %s", FormatKeys(r.unread), class)
}

func (s *Strategy) readCommon(r *reader) {
	s.TombstoneThreshold = r.double("tombstone_threshold", "int (base10)", 0.2)
	r.require(s.TombstoneThreshold >= 0, "tombstone_threshold must be greater than 0, but was %f", s.TombstoneThreshold)

	interval := r.integer("tombstone_compaction_interval", 64, 86400)
	r.require(interval >= 0, "tombstone_compaction_interval must be greater than 0, but was %d", interval)
	r.unused("tombstone_compaction_interval", interval != 86400, hiddenSampled)

	unchecked := r.boolean("unchecked_tombstone_compaction", false, "'%s' should be either 'true' or 'false', not '%s'")
	r.unused("unchecked_tombstone_compaction", unchecked, hiddenSampled)
	r.unused("log_all", r.boolean("log_all", false, "'%s' should either be 'true' or 'false', not %s"), "there is no compaction log")
	s.Enabled = r.boolean("enabled", true, "%s should either be 'true' or 'false', not %s")

	r.unused("only_purge_repaired_tombstones", isTrue(r.text("only_purge_repaired_tombstones", "")), "there is no repair to wait for")
	overlapping := r.text("provide_overlapping_tombstones", "NONE")
	r.unused("provide_overlapping_tombstones", !strings.EqualFold(overlapping, "NONE"), hiddenSampled)
}

// readSizeTiered reads the sub-options that Leveled and TimeWindow take too, last of all.
func (s *Strategy) readSizeTiered(r *reader) {
	s.MinSize = r.integer("min_sstable_size", 64, 0)
	r.require(s.MinSize >= 0, "min_sstable_size must be non negative: %d", s.MinSize)

	s.BucketLow, s.BucketHigh = r.double("bucket_low", "float", 0.5), r.double("bucket_high", "float", 1.5)
	r.require(s.BucketHigh > s.BucketLow, "bucket_high value (%s) is less than or equal to the bucket_low value (%s)",
		formatDouble(s.BucketHigh), formatDouble(s.BucketLow))

	least, most := r.text("min_threshold", "4"), r.text("max_threshold", "32")
	r.requireAllRead(s.Class)
	threshold := func(key, text string) int {
		n, ok := parseInt(text)
		r.require(ok && isDigits(text), "Invalid value %s for '%s' compaction sub-option - must be an integer", text, key)
		return int(n)
	}
	s.MinThreshold, s.MaxThreshold = threshold("min_threshold", least), threshold("max_threshold", most)
	r.require(s.MinThreshold > 0 && s.MaxThreshold > 0,
		"Disabling compaction by setting compaction thresholds to 0 has been removed, set the compaction option 'enabled' to false instead.")
	r.require(s.MinThreshold >= 2, "Min compaction threshold cannot be less than 2 (got %d)", s.MinThreshold)
	r.require(s.MinThreshold <= s.MaxThreshold,
		"Min compaction threshold (got %d) cannot be greater than max compaction threshold (got %d)", s.MinThreshold, s.MaxThreshold)
}

func (s *Strategy) readLeveled(r *reader) {
	_, sized := r.unread["sstable_size_in_mb"]
	mib := r.integer("sstable_size_in_mb", 32, 1)
	r.require(mib >= 1, "sstable_size_in_mb must be larger than 0, but was %d", mib)
	if sized {
		s.FileSize = mib << 20
	}
	fanout := r.integer("fanout_size", 32, 10)
	r.require(fanout >= 1, "fanout_size must be larger than 0, but was %d", fanout)
	s.Fanout = int(fanout)

	const topLevel = 8
	size := new(big.Int).Exp(big.NewInt(fanout), big.NewInt(topLevel), nil)
	size.Mul(size, big.NewInt(mib<<20))
	r.require(size.IsInt64(), "At most %d bytes may be in a compaction level; your maxSSTableSize must be absurdly high to compute %s",
		int64(math.MaxInt64), size)

	r.unused("single_sstable_uplevel", !isTrue(r.text("single_sstable_uplevel", "true")), fanoutDecides)
}

func (s *Strategy) readTimeWindow(r *reader) {
	resolution := r.text("timestamp_resolution", "MICROSECONDS")
	s.TicksPerSecond = map[string]int64{"SECONDS": 1, "MILLISECONDS": 1e3, "MICROSECONDS": 1e6, "NANOSECONDS": 1e9}[resolution]
	r.require(s.TicksPerSecond != 0, "%s is not valid for timestamp_resolution", resolution)

	unit := r.text("compaction_window_unit", "DAYS")
	seconds := map[string]int64{"MINUTES": 60, "HOURS": 60 * 60, "DAYS": 24 * 60 * 60}[unit]
	r.require(seconds != 0, "%s is not valid for compaction_window_unit", unit)
	size := r.integer("compaction_window_size", 32, 1)
	r.require(size >= 1, "%d must be greater than 1 for compaction_window_size", size)
	s.WindowSeconds = size * seconds

	frequency := r.integer(expiryCheckKey, 64, 600)
	r.require(frequency >= 0, "%s must not be negative, but was %d", expiryCheckKey, frequency)
	r.unused(expiryCheckKey, frequency != 600, expiredFilesGo)
	r.unused(unsafeExpirationKey, r.boolean(unsafeExpirationKey, false, "%s is not 'true' or 'false' (%s)"), expiredFilesGo)
}
