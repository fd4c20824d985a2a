package bucket

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
)

// Reach is what a read needs to know of a file or memtable in order to pass it by.
type Reach struct {
	// LiveUntil is the latest expiry of a value, or row.Always if there is none.
	LiveUntil row.Time
	// AllLiveUntil is the first moment at which some row has no live value.
	AllLiveUntil row.Time
	// Newest is the greatest timestamp of any cell, and OldestValue the least of a value.
	Newest, OldestValue row.Timestamp
	// HasDeletions is set if there is a partition or range deletion.
	HasDeletions bool
}

// HasValues reports whether there is any value, live or expired.
func (r *Reach) HasValues() bool { return r.LiveUntil != row.Always }

// Summary describes the cells of a file or memtable.
type Summary struct {
	Reach
	Rows int64
	// FirstExpiry is the earliest expiry of a value.
	FirstExpiry row.Time
	// FirstDeadWrite is the earliest write time of a stub or tombstone.
	FirstDeadWrite row.Time
	// LastWrite is the latest write time of a cell that is not permanent, and LastMarkerExpiry
	// the latest expiry of such a row marker.
	LastWrite, LastMarkerExpiry row.Time
	// Shares gives the bytes in each bucket, in order.
	Shares []Share
}

// Share is the bytes in a bucket, before compression.
type Share struct {
	Bucket
	Bytes int64
}

// maxShares bounds a summary whatever times clients choose. Later buckets count with a neighbour.
const maxShares = 1024

// NewSummary returns the summary of nothing.
func NewSummary() Summary {
	return Summary{
		Reach:       Reach{LiveUntil: row.Always, AllLiveUntil: row.Never, Newest: row.NoTimestamp, OldestValue: math.MaxInt64},
		FirstExpiry: row.Never, FirstDeadWrite: row.Never, LastWrite: row.Always, LastMarkerExpiry: row.Always,
	}
}

// Add counts a row, given the bucket of each cell. It returns the latest expiry and the least
// timestamp of the row's values.
func (s *Summary) Add(key row.Key, cells []row.Cell, buckets []Bucket) (liveUntil row.Time, oldestValue row.Timestamp) {
	liveUntil, oldestValue = row.Always, math.MaxInt64
	size := len(key)
	for i := range cells {
		c := &cells[i]
		s.Newest = max(s.Newest, c.Timestamp)
		if c.Kind == row.Value {
			liveUntil, oldestValue = max(liveUntil, c.Expiry), min(oldestValue, c.Timestamp)
			s.FirstExpiry = min(s.FirstExpiry, c.Expiry)
		} else {
			s.FirstDeadWrite = min(s.FirstDeadWrite, c.WriteTime())
		}
		if !c.Permanent() {
			s.LastWrite = max(s.LastWrite, c.WriteTime())
			if c.Column == row.MarkerColumn {
				s.LastMarkerExpiry = max(s.LastMarkerExpiry, c.Expiry)
			}
		}
		if size += c.Size(); i+1 == len(cells) || buckets[i+1] != buckets[i] {
			s.addShare(Share{buckets[i], int64(size)})
			size = 0
		}
	}
	s.Rows++
	s.LiveUntil, s.OldestValue = max(s.LiveUntil, liveUntil), min(s.OldestValue, oldestValue)
	if liveUntil == row.Always && key.IsDeletions() {
		s.HasDeletions = true
	} else {
		s.AllLiveUntil = min(s.AllLiveUntil, liveUntil)
	}
	return liveUntil, oldestValue
}

func (s *Summary) addShare(share Share) {
	i := len(s.Shares) - 1
	if i < 0 || s.Shares[i].Bucket != share.Bucket {
		var found bool
		i, found = slices.BinarySearchFunc(s.Shares, share, func(a, b Share) int { return Compare(a.Bucket, b.Bucket) })
		switch {
		case found:
		case len(s.Shares) >= maxShares && i > 0 && s.Shares[i-1].Class == share.Class:
			i--
		case len(s.Shares) >= maxShares && i < len(s.Shares) && s.Shares[i].Class == share.Class:
			s.Shares[i].End = share.End
		default:
			s.Shares = slices.Insert(s.Shares, i, Share{Bucket: share.Bucket})
		}
	}
	s.Shares[i].Bytes += share.Bytes
}

// Include adds all that another summary counts.
func (s *Summary) Include(other *Summary) {
	s.LiveUntil, s.AllLiveUntil = max(s.LiveUntil, other.LiveUntil), min(s.AllLiveUntil, other.AllLiveUntil)
	s.Newest, s.OldestValue = max(s.Newest, other.Newest), min(s.OldestValue, other.OldestValue)
	s.HasDeletions = s.HasDeletions || other.HasDeletions
	s.Rows += other.Rows
	s.FirstExpiry, s.FirstDeadWrite = min(s.FirstExpiry, other.FirstExpiry), min(s.FirstDeadWrite, other.FirstDeadWrite)
	s.LastWrite, s.LastMarkerExpiry = max(s.LastWrite, other.LastWrite), max(s.LastMarkerExpiry, other.LastMarkerExpiry)
	for _, share := range other.Shares {
		s.addShare(share)
	}
}

// First and Last return the ends of the range of buckets. There must be one.
func (s *Summary) First() Bucket { return s.Shares[0].Bucket }

// Last is described at First.
func (s *Summary) Last() Bucket { return s.Shares[len(s.Shares)-1].Bucket }

// PurgeTime returns when every cell will be dead and past its grace.
func (s *Summary) PurgeTime(r row.Reclaim) row.Time {
	if r.KeepMarkers {
		return r.PurgeTime(s.LiveUntil, max(s.LastWrite, s.LastMarkerExpiry))
	}
	return r.PurgeTime(s.LiveUntil, s.LastWrite)
}

// Overdue reports whether the first bucket is due, so that its cells must not wait for the rest.
func (s *Summary) Overdue(r row.Reclaim) bool {
	return s.First().Due(r) <= r.Now && (s.First().Class == Dead || s.FirstExpiry <= r.Now)
}

// Filter tells a cursor which rows it may skip. It need not skip them all.
type Filter struct {
	// LiveAt skips rows with no value that is live then. row.Always skips none.
	LiveAt row.Time
	// ValueThrough skips rows with no value of that timestamp or less. row.NoTimestamp skips none.
	ValueThrough row.Timestamp
}

// Unfiltered returns the filter that skips nothing.
func Unfiltered() Filter { return Filter{LiveAt: row.Always, ValueThrough: row.NoTimestamp} }
