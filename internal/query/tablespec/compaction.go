package tablespec

import (
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

// maxRatio stands for "runs of any size are alike", which a bucket_low of zero asks for.
const maxRatio = 1e9

// settings brings a compaction class down to the settings of the one picker.
func settings(s options.Strategy) compaction.Settings {
	c := compaction.Settings{
		Disabled:    !s.Enabled,
		MaxRuns:     s.MaxThreshold,
		MinSize:     s.MinSize,
		FileSize:    s.FileSize,
		HiddenShare: min(s.TombstoneThreshold, 1),
	}
	switch s.Class {
	case options.SizeTiered:
		c.Threshold, c.Ratio = s.MinThreshold, bucketRatio(s)
	case options.TimeWindow:
		c.Threshold, c.Ratio = int(min(int64(s.MinThreshold)*int64(s.MinThreshold), int64(s.MaxThreshold))), bucketRatio(s)
		c.Window, c.TicksPerSecond = s.WindowSeconds, s.TicksPerSecond
	case options.Leveled:
		c.Threshold, c.Ratio = 2, float64(max(s.Fanout, 2))
	case options.Unified:
		if s.Scaling > 0 {
			c.Threshold, c.Ratio = s.Scaling+2, float64(s.Scaling+1)
		} else {
			c.Threshold, c.Ratio = 2, float64(2-s.Scaling)
		}
		if c.MaxRuns > 0 {
			c.MaxRuns = max(c.MaxRuns, c.Threshold) // a lower limit would allow no merge at all
		}
	}
	return c
}

func bucketRatio(s options.Strategy) float64 {
	if s.BucketLow <= 0 {
		return maxRatio
	}
	return min(s.BucketHigh/s.BucketLow, maxRatio)
}
