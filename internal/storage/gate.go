package storage

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// gate is the overlap gate: it tells whether a cell hides a value in some sources, and so may not
// be purged. Timestamps answer where they can, then filters, and only then is a row read.
type gate struct {
	lookup
	// hidden lists the sources in which it has found something hidden, and partial says that
	// memtables have been taken off the list.
	hidden  []source
	partial bool

	rows []gateRow // one for each source
	walk merge
}

// gateRow is the row that a source was last asked for. Each dead cell of a row comes to the gate,
// and a large collection must not be decoded for each.
type gateRow struct {
	key row.Key
	row.Merger
}

// outside returns the sources in which the cells of some runs might hide a value: all the others.
func (t *Table) outside(v *version, runs ...*run) []source {
	if t.engine.options.noGate {
		return nil
	}
	return sourcesOf(v.memtables, without(v.runs, runs))
}

func newGate(sources []source) *gate {
	g := new(gate)
	g.watch(sources)
	return g
}

// watch turns the gate to other sources, and lets go of the memtables that it had.
func (g *gate) watch(sources []source) {
	err, runs := g.err, slices.DeleteFunc(g.hidden, func(s source) bool { return s.run == nil })
	g.close()
	*g = gate{hidden: runs, partial: g.partial || len(runs) < len(g.hidden)}
	g.open(slices.DeleteFunc(sources, func(s source) bool { return !s.HasValues() }), everything())
	g.rows, g.err = make([]gateRow, len(g.sources)), err
}

// versionIn returns source i's version of a row, or nothing.
func (g *gate) versionIn(i int, key row.Key) []row.Cell {
	r := &g.rows[i]
	if !bytes.Equal(r.key, key) {
		r.key = append(r.key[:0], key...)
		r.Reset()
		g.add(&r.Merger, i, key)
	}
	return r.Cells
}

func (g *gate) hides(key row.Key, c *row.Cell) bool {
	for i := range g.sources {
		s := &g.sources[i]
		if s.OldestValue > c.Timestamp {
			continue
		}
		var hides bool
		if key.IsDeletions() {
			hides = g.coversValue(i, key, c)
		} else {
			hides = c.HidesValueIn(g.versionIn(i, key))
		}
		if hides {
			if !slices.Contains(g.hidden, *s) {
				g.hidden = append(g.hidden, *s)
			}
			return true
		}
	}
	return g.err != nil
}

// coversValue reports whether a partition or range deletion covers a value in source i.
func (g *gate) coversValue(i int, key row.Key, c *row.Cell) bool {
	defer g.walk.close()
	g.walk.seek(g.sources[i:i+1], view{snapshot: g.snapshot}, valuesThrough(c.Timestamp), row.DeletedSpan(key.Partition(), c), false)
	for g.walk.next() {
		if row.HasValueThrough(g.walk.row.Cells, c.Timestamp) {
			return true
		}
	}
	g.err = cmp.Or(g.err, g.walk.err)
	return false
}

func valuesThrough(ts row.Timestamp) bucket.Filter {
	return bucket.Filter{LiveAt: row.Always, ValueThrough: ts}
}

// hidesAny reports whether a run hides any value in another source. If timestamps rule that out,
// neither is read. Otherwise keys are checked from the smaller side. Where two buckets' timestamps
// overlap a little, that is the few blocks of the other that hold a value old enough.
func (t *Table) hidesAny(r *run, other source) (bool, error) {
	if !other.HasValues() || other.OldestValue > r.summary.Newest {
		return false, nil
	}
	own := sourcesOf(nil, []*run{r})
	if other.run == nil && r.summary.Rows > smallRun || other.run != nil && rowsThrough(other.run, r.summary.Newest) < r.summary.Rows {
		var h hiders
		h.open(t, own, everything())
		defer h.close()
		return t.anyRow([]source{other}, valuesThrough(r.summary.Newest), &h.lookup, func(key row.Key, cells []row.Cell) bool {
			values := slices.DeleteFunc(cells, func(c row.Cell) bool { return c.Kind != row.Value })
			return len(h.hide(key, values, everySource)) < len(values)
		})
	}
	g := newGate([]source{other})
	defer g.close()
	return t.anyRow(own, bucket.Unfiltered(), &g.lookup, func(key row.Key, cells []row.Cell) bool {
		return slices.ContainsFunc(cells, func(c row.Cell) bool { return g.hides(key, &c) })
	})
}

// smallRun is the rows below which reading a run beats walking a memtable.
const smallRun = 1000

// rowsThrough estimates the rows of a run with a value as old as ts, taking timestamps to be spread evenly.
func rowsThrough(r *run, ts row.Timestamp) int64 {
	s := &r.summary
	share := (float64(ts) - float64(s.OldestValue) + 1) / (float64(s.Newest) - float64(s.OldestValue) + 1)
	return int64(min(share, 1) * float64(s.Rows))
}

// anyRow reports whether a row of some sources passes a test, which uses l.
func (t *Table) anyRow(sources []source, filter bucket.Filter, l *lookup, test func(row.Key, []row.Cell) bool) (bool, error) {
	var in merge
	defer in.close()
	in.seek(sources, everything(), filter, row.Span{}, false)
	for pace := (pacer{}); in.next(); {
		if found := test(in.key, in.row.Cells); found || l.err != nil {
			return found, l.err
		}
		if pace.step() {
			if err := t.checkInterrupt(); err != nil {
				return false, err
			}
		}
	}
	return false, in.err
}
