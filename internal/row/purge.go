package row

// Reclaim is the rule by which dead cells are cut down and then removed. Compaction and
// whole-file drops both go by it.
type Reclaim struct {
	// Now is the time by which data counts as dead. It comes from the server's clock, never from
	// a request, and lags while that clock is in doubt.
	Now Time
	// Grace is how long after its write a dead cell stays, so that a late write still loses to it.
	Grace Time
	// KeepMarkers counts an expired row marker's grace from its expiry, as Cassandra does.
	KeepMarkers bool
}

// GraceStart returns the moment from which the grace of a cell that is not permanent runs.
func (r Reclaim) GraceStart(c *Cell) Time {
	if r.KeepMarkers && c.Column == MarkerColumn {
		return c.Expiry
	}
	return c.WriteTime()
}

// PurgeTime returns when data may go, given when it stops being live and when its grace starts.
// The data is a cell, or a whole file with the latest of each.
func (r Reclaim) PurgeTime(liveUntil, graceStart Time) Time {
	return max(liveUntil, graceStart+r.Grace)
}

// PastGrace reports whether a cell is dead and its grace is over.
func (r Reclaim) PastGrace(c *Cell) bool {
	liveUntil := Always
	if c.Kind == Value {
		liveUntil = c.Expiry
	}
	return !c.Permanent() && r.PurgeTime(liveUntil, r.GraceStart(c)) <= r.Now
}

// Gate reports whether a cell hides a value that is stored somewhere else.
type Gate func(c *Cell) bool

// KeepAll is the gate of a caller that has not looked anywhere else.
func KeepAll(*Cell) bool { return true }

// Purge applies the rule to a row, in place. An expired value becomes a stub. A dead cell that is
// past its grace goes, unless it hides something: without it, that would come back.
func (r Reclaim) Purge(cells []Cell, hides Gate) []Cell {
	return keep(cells, func(c *Cell) bool {
		if c.Live(r.Now) {
			return true
		}
		if c.Kind == Value {
			c.Kind, c.Value = Stub, nil
		}
		return !r.PastGrace(c) || hides(c)
	})
}

// HidesValueIn reports whether c beats or covers any value in another version of its row. A value
// counts even if it has expired, since a clock that is set back would revive it.
func (c *Cell) HidesValueIn(other []Cell) bool {
	if c.Column != DeletionColumn {
		other = Column(other, c.Column)
	}
	if c.Kind == Tombstone && len(c.Path) == 0 {
		return HasValueThrough(other, c.Timestamp)
	}
	i, found := searchPlace(other, c)
	return found && other[i].Kind == Value && c.Beats(&other[i])
}

// HasValueThrough reports whether a row has a value that a deletion with timestamp ts covers.
func HasValueThrough(cells []Cell, ts Timestamp) bool {
	for i := range cells {
		if cells[i].Kind == Value && cells[i].Timestamp <= ts {
			return true
		}
	}
	return false
}

// CountTombstones counts a reconciled row's dead as Cassandra's read thresholds do: one for each
// dead cell that is not past its grace, or one for a dead row that has none but is not yet
// purgeable itself. The tombstone of a whole collection never counts as a cell.
func (r Reclaim) CountTombstones(cells []Cell, isCollection func(ColumnID) bool) int {
	dead, live, remains := 0, false, false
	for i := range cells {
		c := &cells[i]
		switch {
		case c.Column == SpellingColumn:
		case c.Live(r.Now):
			live = true
		case r.PastGrace(c):
		case c.Column < FirstColumn || len(c.Path) == 0 && isCollection(c.Column):
			remains = true
		default:
			dead++
		}
	}
	if dead == 0 && remains && !live {
		return 1
	}
	return dead
}
