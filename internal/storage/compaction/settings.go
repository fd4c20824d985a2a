package compaction

// Settings are what a compaction class and its options come down to. Inside a bucket, the picker
// merges Threshold or more runs of which the largest is at most Ratio times the smallest.
//
//	SizeTiered  Threshold min_threshold, Ratio bucket_high / bucket_low
//	Leveled     Threshold 2, Ratio fanout_size
//	Unified     Tn: Threshold n, Ratio n - 1 (at least 2). Ln: Threshold 2, Ratio n.
//	TimeWindow  as SizeTiered, with Threshold min_threshold squared (at most max_threshold) and a Window
type Settings struct {
	// Disabled stops routine merges. Expired data still leaves the disk.
	Disabled bool

	Threshold int
	Ratio     float64
	// MaxRuns is the most runs in one routine merge, or zero for no limit.
	MaxRuns int
	// MinSize makes all runs of fewer bytes count as alike. It is zero unless a user sets it.
	MinSize int64
	// FileSize is the most bytes in one file, or zero for the default.
	FileSize int64

	// Window is the seconds of a time window, or zero. With it, a bucket that takes no more writes
	// is merged into one run, and data without a TTL is bucketed by its timestamp.
	Window int64
	// TicksPerSecond is the resolution of the table's timestamps, where there is a Window.
	TicksPerSecond int64

	// HiddenShare is the share of a file that other files may hide before it is rewritten:
	// tombstone_threshold, 0.2 by default.
	HiddenShare float64
}
