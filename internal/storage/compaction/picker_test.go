package compaction

import (
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

const (
	day = 24 * 60 * 60
	now = row.Time(1 << 31)
	mb  = 1 << 20
)

func reclaim() row.Reclaim { return row.Reclaim{Now: now, Grace: 10 * day} }

func sizeTiered() Settings { return Settings{Threshold: 4, Ratio: 3, MaxRuns: 32} }
func leveled() Settings    { return Settings{Threshold: 2, Ratio: 10, MaxRuns: 32} }
func timeWindow() Settings { return Settings{Threshold: 16, Ratio: 3, MaxRuns: 32, Window: day} }

func forever() bucket.Bucket { return bucket.Bucket{Class: bucket.Permanent} }

func expiringIn(seconds row.Time) bucket.Bucket {
	return bucket.Bucket{Class: bucket.Expiring, End: now + seconds}
}

// runsIn returns runs of one bucket, whose values have a TTL of 30 days if they expire.
func runsIn(b bucket.Bucket, megabytes ...int64) (runs []Run) {
	for _, size := range megabytes {
		s := bucket.NewSummary()
		s.Shares, s.LiveUntil, s.LastWrite = []bucket.Share{share(b, size*mb)}, b.End, b.End-30*day
		runs = append(runs, Run{Summary: &s, Size: size * mb})
	}
	return runs
}

func TestPick(t *testing.T) {
	window := func(end row.Time) bucket.Bucket { return bucket.Bucket{Class: bucket.Permanent, End: now + end} }
	for _, c := range []struct {
		name     string
		settings Settings
		runs     []Run
		want     Merge
	}{
		{"no runs", sizeTiered(), nil, nil},
		{"too few", sizeTiered(), runsIn(forever(), 1, 1, 1), nil},
		{"a tier", sizeTiered(), runsIn(forever(), 100, 10, 1, 30, 20, 11), Merge{1, 3, 4, 5}},
		{"too unlike", sizeTiered(), runsIn(forever(), 1, 1, 1, 4), nil},
		{"all below the least size are alike", Settings{Threshold: 4, Ratio: 3, MinSize: 50 * mb}, runsIn(forever(), 1, 5, 20, 50, 99), Merge{0, 1, 2, 3}},
		{"the smallest, up to the limit", Settings{Threshold: 2, Ratio: 9, MaxRuns: 3}, runsIn(forever(), 5, 4, 3, 2, 1), Merge{2, 3, 4}},
		{"disabled", Settings{Disabled: true, Threshold: 2, Ratio: 3}, runsIn(forever(), 1, 1, 1, 1), nil},
		{"never across buckets", sizeTiered(), slices.Concat(runsIn(expiringIn(day), 1, 1), runsIn(expiringIn(2*day), 1, 1), runsIn(forever(), 1, 1)), nil},
		{"levels that are apart", leveled(), runsIn(forever(), 1, 11, 111), nil},
		{"levels that are not", leveled(), runsIn(forever(), 1, 12, 111), Merge{1, 2}},
		{"a bucket that takes writes", timeWindow(), runsIn(expiringIn(30*day), 16, 1, 1, 1, 1), nil},
		{"one that has closed", timeWindow(), runsIn(expiringIn(29*day), 16, 1, 1), Merge{0, 1, 2}},
		{"is not rewritten for stragglers", timeWindow(), runsIn(expiringIn(29*day), 100, 1, 1), Merge{1, 2}},
		{"nor just before it is dropped", timeWindow(), runsIn(expiringIn(day), 4, 1), nil},
		{"an open window", timeWindow(), runsIn(window(0), 4, 1), nil},
		{"a closed window", timeWindow(), runsIn(window(-day), 4, 1), Merge{0, 1}},
	} {
		got := Pick(c.runs, c.settings, reclaim())
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

// oneInEachBucket returns as many runs as a table may have, a day apart.
func oneInEachBucket() (runs []Run) {
	for i := range row.Time(MaxRuns) {
		runs = append(runs, runsIn(expiringIn((i+1)*day), 100)...)
	}
	return runs
}

func TestPastTheLimitAnyBucketsAreMerged(t *testing.T) {
	if got := Pick(oneInEachBucket(), sizeTiered(), reclaim()); got != nil {
		t.Errorf("at the limit: got %v", got)
	}
	runs := oneInEachBucket()
	for _, days := range []row.Time{20, 22, 24, 26} {
		runs = append(runs, runsIn(expiringIn(days*day), 1)...)
	}
	got := Pick(runs, sizeTiered(), reclaim())
	if slices.Sort(got); !slices.Equal(got, Merge{MaxRuns, MaxRuns + 1, MaxRuns + 2, MaxRuns + 3}) {
		t.Errorf("with small runs among them: got %v, not the small ones alone", got)
	}
	got = Pick(append(oneInEachBucket(), runsIn(forever(), 1)...), sizeTiered(), reclaim())
	if len(got) < 2 || slices.Min(got) == 0 || slices.Contains(got, MaxRuns) {
		t.Errorf("with one in each: got %v, which must spare the next to go and the other class", got)
	}
}

// flushOften returns how often each byte of 1,000 flushes to one bucket is written, and the mean runs.
func flushOften(s Settings) (written, meanRuns float64) {
	const flushes = 1000
	var runs []Run
	for range flushes {
		runs, written = append(runs, runsIn(forever(), 1)...), written+1
		for merge := Pick(runs, s, reclaim()); merge != nil; merge = Pick(runs, s, reclaim()) {
			var megabytes int64
			for _, i := range merge {
				megabytes, runs[i].Size = megabytes+runs[i].Size/mb, 0
			}
			runs = append(slices.DeleteFunc(runs, func(r Run) bool { return r.Size == 0 }), runsIn(forever(), megabytes)...)
			written += float64(megabytes)
		}
		meanRuns += float64(len(runs))
	}
	return written / flushes, meanRuns / flushes
}

func TestTiersWriteLessAndLevelsKeepFewerRuns(t *testing.T) {
	tieredWrites, tieredRuns := flushOften(sizeTiered())
	leveledWrites, leveledRuns := flushOften(leveled())
	if tieredWrites > 5 || leveledRuns > 3 || tieredWrites >= leveledWrites || leveledRuns >= tieredRuns {
		t.Errorf("tiers: %.1f writes and %.1f runs; levels: %.1f and %.1f", tieredWrites, tieredRuns, leveledWrites, leveledRuns)
	}
}
