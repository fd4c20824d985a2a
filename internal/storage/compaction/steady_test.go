package compaction

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// cohort is values of one bucket, whose stubs will go to one bucket too.
type cohort struct{ alive, dead bucket.Bucket }

// amount is how much of a cohort a run holds.
type amount struct {
	bytes                int64
	lastWrite, liveUntil row.Time
}

type cohorts map[cohort]amount

func (cs cohorts) add(c cohort, a amount) {
	had := cs[c]
	cs[c] = amount{had.bytes + a.bytes, max(had.lastWrite, a.lastWrite), max(had.liveUntil, a.liveUntil)}
}

type modelRun struct {
	Run
	cohorts cohorts
}

// model keeps a table's runs as the engine does, but only their sizes.
type model struct {
	settings Settings
	scheme   bucket.Scheme
	runs     []modelRun
	written  int64
}

// write splits bytes into runs. An expired value becomes a stub of half its size, or goes.
func (m *model) write(input cohorts, mostRuns int) {
	r := m.scheme.Reclaim
	groups, parts := NewGroups(input.describe().Shares, mostRuns, r), map[int]cohorts{}
	for c, a := range input {
		if c.alive.Class == bucket.Expiring && c.alive.End <= r.Now {
			c.alive, a = c.dead, amount{a.bytes / 2, a.lastWrite, 0}
		}
		if c.alive.Class == bucket.Dead && a.lastWrite+r.Grace <= r.Now {
			continue
		}
		group := groups.Of(c.alive)
		if parts[group] == nil {
			parts[group] = cohorts{}
		}
		parts[group].add(c, a)
		m.written += a.bytes
	}
	for _, group := range slices.Sorted(maps.Keys(parts)) {
		m.runs = append(m.runs, modelRun{parts[group].describe(), parts[group]})
	}
}

func (cs cohorts) describe() Run {
	s, size, byBucket := bucket.NewSummary(), int64(0), map[bucket.Bucket]int64{}
	for c, a := range cs {
		byBucket[c.alive] += a.bytes
		size += a.bytes
		s.LastWrite, s.LiveUntil, s.FirstExpiry = max(s.LastWrite, a.lastWrite), max(s.LiveUntil, a.liveUntil), min(s.FirstExpiry, c.alive.End)
	}
	for _, b := range slices.SortedFunc(maps.Keys(byBucket), bucket.Compare) {
		s.Shares = append(s.Shares, share(b, byBucket[b]))
	}
	return Run{Summary: &s, Size: size}
}

func (m *model) rewrite(inputs Merge, mostRuns int) {
	merged := cohorts{}
	for _, i := range inputs {
		for c, a := range m.runs[i].cohorts {
			merged.add(c, a)
		}
		m.runs[i].cohorts = nil
	}
	m.runs = slices.DeleteFunc(m.runs, func(r modelRun) bool { return r.cohorts == nil })
	m.write(merged, mostRuns)
}

func (m *model) maintain() {
	r := m.scheme.Reclaim
	for {
		m.runs = slices.DeleteFunc(m.runs, func(run modelRun) bool { return run.PurgeTime(r) <= r.Now })
		if i := slices.IndexFunc(m.runs, func(run modelRun) bool { return run.Overdue(r) }); i >= 0 {
			m.rewrite(Merge{i}, Room(len(m.runs)))
			continue
		}
		runs := make([]Run, len(m.runs))
		for i := range runs {
			runs[i] = m.runs[i].Run
		}
		merge := Pick(runs, m.settings, r)
		if merge == nil {
			return
		}
		m.rewrite(merge, 1)
	}
}

// steady flushes for some days. It returns how often a byte is written, and the worst disk against
// the live bytes in the last tenth of that time.
func steady(s Settings, step, days row.Time, ttl func(*rand.Rand) int32) (written, disk float64) {
	const rowsInFlush, rowSize = 12, 100 << 10
	var (
		m             = model{settings: s, scheme: bucket.Scheme{Reclaim: reclaim(), Window: s.Window, TicksPerSecond: 1e6}}
		random        = rand.New(rand.NewPCG(1, 0))
		flushed, live int64
		expiring      = map[row.Time]int64{} // by flush
	)
	for flush := range days * day / step {
		t, memtable := m.scheme.Reclaim.Now, cohorts{}
		for range rowsInFlush {
			value := row.Cell{Kind: row.Value, Timestamp: row.Timestamp(t) * 1e6, TTL: ttl(random), Expiry: row.Never}
			if value.TTL > 0 {
				value.Expiry = t + row.Time(value.TTL)
				expiring[flush+row.Time(value.TTL-1)/step] += rowSize
			}
			buckets := m.scheme.Assign(nil, []row.Cell{value, {Kind: row.Stub, Expiry: t}})
			memtable.add(cohort{buckets[0], buckets[1]}, amount{rowSize, t, value.Expiry})
		}
		m.scheme.Reclaim.Now += step
		m.write(memtable, 6)
		m.maintain()
		flushed, live = flushed+rowsInFlush*rowSize, live+rowsInFlush*rowSize-expiring[flush]
		if flush*step > days*day*9/10 {
			var size int64
			for _, r := range m.runs {
				size += r.Size
			}
			disk = max(disk, float64(size)/float64(live))
		}
	}
	return float64(m.written) / float64(flushed), disk
}

func TestSteadyLoads(t *testing.T) {
	month := func(*rand.Rand) int32 { return 30 * day }
	mixed := func(r *rand.Rand) int32 {
		if r.IntN(100) == 0 {
			return 0
		}
		return []int32{day, 7 * day, 30 * day, 90 * day}[r.IntN(4)]
	}
	uniform := func(r *rand.Rand) int32 { return 60 + r.Int32N(365*day) }
	logarithmic := func(r *rand.Rand) int32 { return int32(60 * math.Pow(365*day/60, r.Float64())) }
	for _, c := range []struct {
		name          string
		settings      Settings
		step, days    row.Time
		ttl           func(*rand.Rand) int32
		written, disk float64
	}{
		{"one TTL, time window", timeWindow(), 1200, 35, month, 3, 1.06},
		{"one TTL, size-tiered", sizeTiered(), 1200, 35, month, 4.5, 1.06},
		{"mixed TTLs", timeWindow(), day / 8, 110, mixed, 6, 1.15},
		{"uniform TTLs", sizeTiered(), day / 2, 400, uniform, 7.5, 1.1},
		{"log-uniform TTLs", sizeTiered(), day / 2, 400, logarithmic, 4, 1.3},
	} {
		written, disk := steady(c.settings, c.step, c.days, c.ttl)
		if written > c.written || disk > c.disk {
			t.Errorf("%s: written %.2f times and disk %.2fx, want at most %g and %g", c.name, written, disk, c.written, c.disk)
		}
	}
}
