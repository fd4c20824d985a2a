package compaction

import (
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

func share(b bucket.Bucket, bytes int64) bucket.Share { return bucket.Share{Bucket: b, Bytes: bytes} }

// groupsOf numbers the groups of some shares in the order in which they appear.
func groupsOf(limit int, shares ...bucket.Share) (numbers []int) {
	var seen []int
	g := NewGroups(shares, limit, reclaim())
	for _, s := range shares {
		if !slices.Contains(seen, g.Of(s.Bucket)) {
			seen = append(seen, g.Of(s.Bucket))
		}
		numbers = append(numbers, slices.Index(seen, g.Of(s.Bucket)))
	}
	return numbers
}

func TestGroups(t *testing.T) {
	on := func(days row.Time, bytes int64) bucket.Share { return share(expiringIn(days*day), bytes) }
	for _, c := range []struct {
		name   string
		limit  int
		shares []bucket.Share
		want   []int
	}{
		{"each bucket has its own if there is room", 3, []bucket.Share{on(1, mb), on(2, mb), on(3, mb)}, []int{0, 1, 2}},
		{"far-off buckets share first", 3, []bucket.Share{on(1, mb), on(2, mb), on(90, mb), on(91, mb)}, []int{0, 1, 2, 2}},
		{"thin buckets share first", 3, []bucket.Share{on(10, 100), on(11, 100), on(12, mb), on(13, mb)}, []int{0, 0, 1, 2}},
		{"a bucket that has ended takes no room", 2, []bucket.Share{on(-1, mb), on(90, mb), on(91, mb)}, []int{0, 0, 1}},
		{
			"classes never share", 1,
			[]bucket.Share{on(1, 1), on(2, 1), share(forever(), 1), share(bucket.Bucket{Class: bucket.Dead, End: now}, 1), share(bucket.Bucket{Class: bucket.Held}, 1)},
			[]int{0, 0, 1, 2, 3},
		},
	} {
		if got := groupsOf(c.limit, c.shares...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestGroupsAreNeighboursWithinTheLimit(t *testing.T) {
	for class, want := range map[bucket.Class]int{bucket.Expiring: 30, bucket.Permanent: mostOfOtherClasses, bucket.Dead: mostOfOtherClasses} {
		var shares []bucket.Share
		for i := range row.Time(200) {
			shares = append(shares, share(bucket.Bucket{Class: class, End: now + (i+1)*day}, mb))
		}
		if got := groupsOf(30, shares...); !slices.IsSorted(got) || got[len(got)-1]+1 != want {
			t.Errorf("class %d: got %v, want %d groups", class, got, want)
		}
	}
}
