package storage

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

// cleanHidden rewrites a run of which too much is hidden by others. A delete, or the refresh of a
// sliding TTL, lands in another bucket than what it hides, so no routine merge brings them together.
func (m maintenance) cleanHidden() (bool, error) {
	if m.spec.Compaction.Disabled {
		return false, nil
	}
	countArrivals(m.runs)
	for _, r := range m.runs {
		if !r.rested(m.reclaim.Now) || m.goesSoon(r) {
			continue
		}
		limit, overlooked := m.tolerance(r)
		if err := m.maybeSample(r, max((limit-r.upkeep.hiddenShare)*float64(r.size), overlooked)); err != nil {
			return false, err
		}
		if r.upkeep.hiddenShare > limit {
			return true, m.rewrite([]*run{r}, rewriteOptions{mostRuns: compaction.Room(len(m.runs)), clean: true})
		}
	}
	return false, nil
}

const (
	// overlookedShare is the share of a table that may be written between two samples of a run. A row
	// hides about one other, so no more than that is hidden unnoticed, over all the runs. Without it
	// each flush would have every small run sampled, at a cost far above its own.
	overlookedShare = 0.04
	// leastShare is about the least that a sample can show.
	leastShare = 0.005
	// settledAge is the least age, in seconds, at which a run is rewritten for as little as that.
	settledAge = 24 * 60 * 60
)

// tolerance returns the share of a run that may be hidden, and the bytes that may go unnoticed.
//
// A run that holds back dead cells past their grace gets less, since they cost every read of it.
// Once it is a grace old it gets next to none, which adds at most one rewrite in each grace.
func (m maintenance) tolerance(r *run) (limit, overlooked float64) {
	limit, overlooked = m.spec.Compaction.HiddenShare, overlookedShare*float64(sizeOf(m.runs))
	switch {
	case !slices.ContainsFunc(m.runs, func(other *run) bool { return slices.Contains(other.upkeep.hiddenRuns, r) }):
		return limit, overlooked
	case m.reclaim.Now-r.upkeep.since < max(m.reclaim.Grace, settledAge):
		return limit / 4, overlooked
	default:
		return min(limit, leastShare), leastShare * float64(r.size)
	}
}

// goesSoon reports whether a run will be dropped whole before a rewrite would pay.
func (m maintenance) goesSoon(r *run) bool {
	return r.summary.PurgeTime(m.reclaim) <= m.reclaim.Now+restTime
}

// countArrivals adds, to each run's unsampled bytes, what the runs flushed since the last call may hide.
func countArrivals(runs []*run) {
	for _, arrival := range runs {
		if arrival.upkeep.counted {
			continue
		}
		arrival.upkeep.counted = true
		arrival.upkeep.unsampled += float64(arrival.size)
		for _, r := range runs {
			switch {
			case r == arrival || !arrival.mayHide(r):
			case arrival.summary.HasDeletions: // one of which may cover every row
				r.upkeep.unsampled = math.Inf(1)
			default:
				r.upkeep.unsampled += float64(arrival.summary.Rows) * float64(r.size) / float64(r.summary.Rows)
			}
		}
	}
}

// mayBeHidden returns the bytes of some runs that are known to be hidden, or not known not to be.
func mayBeHidden(runs []*run) (bytes float64) {
	for _, r := range runs {
		bytes += r.upkeep.unsampled + r.upkeep.hiddenShare*float64(r.size)
	}
	return bytes
}

// mayHide reports whether timestamps allow r to hide anything of another run that matters.
func (r *run) mayHide(other *run) bool {
	return r.summary.Newest >= min(other.summary.OldestValue, other.summary.Newest)
}

// maybeSample measures how much of a run is hidden, if more than slack bytes may have become so.
func (m maintenance) maybeSample(r *run, slack float64) error {
	u := &r.upkeep
	if u.unsampled <= slack {
		return nil
	}
	hiding := slices.DeleteFunc(slices.Clone(m.runs), func(other *run) bool { return other == r || !other.mayHide(r) })
	share, err := m.hiddenShare(r, hiding)
	if err == nil {
		u.hiddenShare, u.unsampled = share, 0
	}
	return err
}

// hiddenShare returns the share of a run's bytes that others hide, by its sample of keys.
func (t *Table) hiddenShare(r *run, others []*run) (float64, error) {
	if len(others) == 0 {
		return 0, nil
	}
	var (
		own lookup
		h   hiders
	)
	own.open(sourcesOf(nil, []*run{r}), everything())
	defer own.close()
	h.open(t, sourcesOf(nil, others), everything())
	defer h.close()

	var hidden float64
	for _, f := range r.files {
		keys, err := f.Samples()
		if err != nil {
			return 0, err
		}
		for _, key := range keys {
			if !slices.ContainsFunc(others, func(o *run) bool { return o.summary.HasDeletions || o.files.MayHold(key) }) {
				continue
			}
			cells := own.get(0, key)
			if before := row.Size(cells); before > 0 {
				lost := 1 - float64(row.Size(h.hide(key, cells, everySource)))/float64(before)
				hidden += lost * float64(f.Size) / float64(len(keys))
			}
		}
	}
	if own.err != nil {
		return 0, own.err
	}
	return hidden / float64(r.size), h.err
}
