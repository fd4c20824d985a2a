package storage

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

// erase does a sweep if one is due, and reports whether it was.
func (t *Table) erase() (bool, error) {
	if err := t.usable(); err != nil {
		return false, err
	}
	return t.maintenance().sweep()
}

// sweep keeps the promise of erase_within: what died N seconds ago is in no file.
//
// It runs every N/4 seconds. A value thus goes within N/4 of its death. Its key stays in a stub
// or tombstone for the grace, which is at most N/2, and goes within N/4 more. That leaves N/4 for
// the work itself.
func (m maintenance) sweep() (bool, error) {
	period, now := row.Time(max(m.spec.EraseWithin/4, 1)), m.reclaim.Now
	if m.spec.EraseWithin == 0 || m.sweptAt <= now && now < m.sweptAt+period {
		return false, nil
	}
	e := m.engine
	e.mu.Lock()
	logged := m.written > 0 && e.log.Holds(m.written)
	e.mu.Unlock()
	if logged {
		if err := e.flushAll(); err != nil {
			return false, err
		}
	}
	// Hidden data goes before what hides it, or the gate would hold that back.
	if err := m.eraseHidden(); err != nil {
		return false, err
	}
	if err := m.eraseDead(); err != nil {
		return false, err
	}
	m.sweptAt = now
	return true, m.makeRoom()
}

// makeRoom merges runs until there are few enough. A table whose sweeps take their whole period
// would otherwise never merge, and each sweep would be slower than the last.
func (m maintenance) makeRoom() error {
	for len(m.version.Load().runs) > compaction.MaxRuns {
		if merged, err := m.maintenance().mergeRuns(); !merged || err != nil {
			return err
		}
	}
	return nil
}

// eraseHidden rewrites every run that holds a value which another hides.
func (m maintenance) eraseHidden() error {
	runs := m.version.Load().runs
	var dirty []*run
	for _, r := range runs {
		for _, other := range runs {
			if other == r || r.upkeep.swept && other.upkeep.swept {
				continue
			}
			hides, err := m.hidesAny(other, sourcesOf(nil, []*run{r})[0])
			if err != nil {
				return err
			}
			if hides {
				dirty = append(dirty, r)
				break
			}
		}
	}
	for _, r := range dirty {
		if err := m.rewrite([]*run{r}, rewriteOptions{mostRuns: 1, clean: true}); err != nil {
			return err
		}
	}
	for _, r := range runs {
		r.upkeep.swept = true
	}
	return nil
}

// eraseDead drops the runs that are wholly dead, and rewrites those that hold an expired value,
// a dropped column, or anything past its grace.
func (m maintenance) eraseDead() error {
	for {
		dropped, err := m.maintenance().dropDead()
		if err != nil {
			return err
		}
		if !dropped {
			break
		}
	}
	now := m.reclaim.Now
	for _, r := range m.version.Load().runs {
		s := &r.summary
		if s.FirstExpiry <= now || s.FirstDeadWrite <= now-m.reclaim.Grace || r.droppedColumns < len(m.spec.Dropped) {
			if err := m.rewrite([]*run{r}, rewriteOptions{mostRuns: 1, reclaims: true}); err != nil {
				return err
			}
		}
	}
	return nil
}
