package bucket

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
)

const (
	day = 24 * 60 * 60
	now = row.Time(1 << 31) // a multiple of every width
)

func stamp(t row.Time) row.Timestamp { return row.Timestamp(t) * 1e6 }

func expiring(written row.Time, ttl int32) row.Cell {
	return row.Cell{Column: row.FirstColumn, Kind: row.Value, Timestamp: stamp(written), Expiry: written + row.Time(ttl), TTL: ttl}
}

func permanent(written row.Time) row.Cell {
	return row.Cell{Column: row.FirstColumn, Kind: row.Value, Timestamp: stamp(written), Expiry: row.Never}
}

func tombstone(written row.Time) row.Cell {
	return row.Cell{Column: row.FirstColumn, Kind: row.Tombstone, Timestamp: stamp(written), Expiry: written}
}

func stub(written row.Time, ttl int32) row.Cell {
	c := expiring(written, ttl)
	c.Kind = row.Stub
	return c
}

func scheme() *Scheme { return &Scheme{Reclaim: row.Reclaim{Now: now, Grace: 10 * day}} }

func TestAssign(t *testing.T) {
	backfill, cleared := expiring(now+1, 30*day), tombstone(now+1)
	backfill.Timestamp = stamp(now - 400*day)
	cleared.Timestamp--
	month, minute, dead := Bucket{Expiring, now + 20<<17}, Bucket{Expiring, now + 64}, Bucket{Dead, now + 1<<15}
	for _, c := range []struct {
		name  string
		cells []row.Cell
		want  []Bucket
	}{
		{"a value goes by its expiry", []row.Cell{expiring(now+1, 30*day)}, []Bucket{month}},
		{"whatever its timestamp", []row.Cell{backfill}, []Bucket{month}},
		{"a bucket includes its end", []row.Cell{expiring(now+4, 60), expiring(now+5, 60)}, []Bucket{minute, {Expiring, now + 96}}},
		{"a permanent value goes apart", []row.Cell{permanent(now), expiring(now, 60)}, []Bucket{{Class: Permanent}, minute}},
		{"a null goes with its write", []row.Cell{tombstone(now + 1), expiring(now+1, 30*day)}, []Bucket{month, month}},
		{"so does the clearing of a collection", []row.Cell{cleared, expiring(now+1, 30*day)}, []Bucket{month, month}},
		{"but not another delete", []row.Cell{expiring(now+1, 30*day), tombstone(now + 2)}, []Bucket{month, dead}},
		{"a stub goes by its write", []row.Cell{stub(now-1<<16, 60)}, []Bucket{{Dead, now - 1<<16}}},
		{"past grace the dead are held", []row.Cell{tombstone(now - 10*day), stub(now-11*day, 60)}, []Bucket{{Class: Held}, {Class: Held}}},
	} {
		if got := scheme().Assign(nil, c.cells); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestPermanentValuesGoByWindow(t *testing.T) {
	s := Scheme{Window: day, TicksPerSecond: 1e6}
	got := s.Assign(nil, []row.Cell{permanent(100 * day), permanent(101*day - 1), permanent(101 * day)})
	if want := []Bucket{{Permanent, 101 * day}, {Permanent, 101 * day}, {Permanent, 102 * day}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValueOutstaysItsExpiryByASixteenthOfItsTTLAtMost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		c := expiring(now+row.Time(random.Int32()), 1+random.Int32N(1<<random.IntN(30)))
		wait := scheme().Assign(nil, []row.Cell{c})[0].End - c.Expiry
		if wait < 0 || wait >= max(row.Time(c.TTL)/16, MinWidth) {
			t.Fatalf("a TTL of %d waits %d seconds", c.TTL, wait)
		}
	}
}

func summarize(cells ...row.Cell) Summary {
	s := NewSummary()
	for i := range cells {
		s.Add(row.AppendPartition(nil, 0, []byte("key")).Row(nil), cells[i:i+1], scheme().Assign(nil, cells[i:i+1]))
	}
	return s
}

func TestSummaryOfPartsIsThatOfTheWhole(t *testing.T) {
	cells := []row.Cell{expiring(now, day), permanent(now - 5), tombstone(now + 9), expiring(now+1, 60), stub(now-day, 60), expiring(now, day)}
	whole := summarize(cells...)
	if want := (Reach{LiveUntil: row.Never, AllLiveUntil: row.Always, Newest: stamp(now + 9), OldestValue: stamp(now - 5)}); whole.Reach != want {
		t.Errorf("got %+v, want %+v", whole.Reach, want)
	}
	for cut := range cells {
		first, rest := summarize(cells[:cut]...), summarize(cells[cut:]...)
		if first.Include(&rest); !reflect.DeepEqual(first, whole) {
			t.Errorf("cut at %d: got %+v, want %+v", cut, first, whole)
		}
	}
}

func TestOverdueOnceTheFirstBucketIsDue(t *testing.T) {
	for due, s := range map[row.Time]Summary{
		now + 64:     summarize(expiring(now, 60), expiring(now, day)),
		now + 10*day: summarize(tombstone(now), tombstone(now+day)),
	} {
		before, at := s.Overdue(row.Reclaim{Now: due - 1, Grace: 10 * day}), s.Overdue(row.Reclaim{Now: due, Grace: 10 * day})
		if before || !at {
			t.Errorf("%v: overdue a second early: %v; on time: %v", s.First(), before, at)
		}
	}
	if s := summarize(permanent(now)); s.Overdue(row.Reclaim{Now: now + 1000*day}) {
		t.Error("a permanent value is overdue")
	}
}

func TestPurgeTime(t *testing.T) {
	marker := expiring(now, day)
	marker.Column = row.MarkerColumn
	for _, c := range []struct {
		name        string
		cell        row.Cell
		keepMarkers bool
		want        row.Time
	}{
		{"a TTL longer than grace", expiring(now, 30*day), false, now + 30*day},
		{"a shorter one", marker, false, now + 10*day},
		{"a marker that is kept", marker, true, now + 11*day},
		{"a tombstone", tombstone(now), false, now + 10*day},
		{"a permanent value", permanent(now), false, row.Never},
	} {
		s := summarize(c.cell)
		if got := s.PurgeTime(row.Reclaim{Grace: 10 * day, KeepMarkers: c.keepMarkers}); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestSharesAreBoundedAndNeverLate(t *testing.T) {
	var cells []row.Cell
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(3 * maxShares) {
		cells = append(cells, expiring(now+row.Time(i)*MinWidth, MinWidth))
	}
	s, one := summarize(cells...), summarize(cells[0])
	var bytes int64
	for _, share := range s.Shares {
		bytes += share.Bytes
	}
	if len(s.Shares) != maxShares || s.First().End != now+MinWidth || bytes != int64(len(cells))*one.Shares[0].Bytes {
		t.Errorf("%d shares, of %d bytes, from %v", len(s.Shares), bytes, s.First())
	}
}
