package storage

import (
	"slices"

	"github.com/ebbdb/ebb/internal/row"
)

// cleanHidden rewrites a run of which too much is hidden by others. A delete, or the refresh of a
// sliding TTL, lands in another bucket than what it hides, so no routine merge brings them together.
func (m maintenance) cleanHidden() (bool, error) {
	if m.spec.Compaction.Disabled {
		return false, nil
	}
	for _, r := range m.runs {
		if !r.rested(m.reclaim.Now) || m.goesSoon(r) {
			continue
		}
		if err := m.maybeSample(r); err != nil {
			return false, err
		}
		limit := m.spec.Compaction.HiddenShare
		if slices.ContainsFunc(m.runs, func(other *run) bool { return slices.Contains(other.upkeep.hiddenRuns, r) }) {
			limit /= 4 // it also keeps on disk, and in the way of reads, the dead that hide it
		}
		if r.upkeep.hiddenShare > limit {
			return true, m.rewrite([]*run{r}, rewriteOptions{mostRuns: m.room(), clean: true})
		}
	}
	return false, nil
}

// goesSoon reports whether a run will be dropped whole before a rewrite would pay.
func (m maintenance) goesSoon(r *run) bool {
	return r.summary.PurgeTime(m.reclaim) <= m.reclaim.Now+restTime
}

// maybeSample measures how much of a run is hidden, if enough has changed around it to tell.
func (m maintenance) maybeSample(r *run) error {
	var (
		hiding []*run
		rows   int64 = 1
	)
	for _, other := range m.runs {
		if other != r && other.summary.Newest >= r.oldest() {
			hiding, rows = append(hiding, other), rows+other.weight(r)
		}
	}
	u := &r.upkeep
	if change := max(rows-u.sampledAt, u.sampledAt-rows); u.sampledAt != 0 && change <= r.summary.Rows/50 {
		return nil
	}
	share, err := m.hiddenShare(r, hiding)
	if err == nil {
		u.hiddenShare, u.sampledAt = share, rows
	}
	return err
}

// oldest returns a timestamp that a run must reach in order to hide anything of r that matters.
func (r *run) oldest() row.Timestamp { return min(r.summary.OldestValue, r.summary.Newest) }

// weight returns how many rows of another run r may hide. One deletion may cover them all.
func (r *run) weight(other *run) int64 {
	if r.summary.HasDeletions {
		return r.summary.Rows + other.summary.Rows
	}
	return r.summary.Rows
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
