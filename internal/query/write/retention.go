package write

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// origin is the text that modifications were prepared from. It is stripped of its values only once
// one of them is to be counted.
type origin struct {
	text   string
	once   sync.Once
	shapes []string
}

func (o *origin) shape(position int) string {
	o.once.Do(func() { o.shapes = cql.Shapes(o.text) })
	return o.shapes[position]
}

// statesDeadline reports that a statement gives the rows of a whole-row table a deadline by its TTL.
func (s *step) statesDeadline() bool {
	return s.rules.WholeRow() && s.rules.Column() == nil && (s.verb == inserts || s.ttlSource.isStated())
}

// checkTTL holds the TTL of an INSERT or UPDATE to the rules, given the changes that it has made.
// Where a row's deadline does not come from that TTL, stampRow checks it.
func (x *execution) checkTTL(s *step, changes []change) error {
	ttl, tally := x.stamp.TTL, s.table.Tally
	if ttl > 0 {
		tally.SawTTL()
	} else if !tally.Watches(&s.rules) {
		return nil
	}
	kind := s.rules.Classify(ttl)
	splits := ttl > 0 && !s.rules.WholeRow() && (!s.fillsRow || x.leftUnset)
	if kind == policy.None && !splits {
		return nil
	}
	rows, static := x.findValues(changes)
	if splits && rows {
		s.violations.Add(policy.Split)
	}
	if static || rows && (!s.rules.WholeRow() || s.statesDeadline()) {
		return x.enforce(s, kind)
	}
	return nil
}

// findValues reports whether changes hold more than deletes, for rows and for static rows.
func (x *execution) findValues(changes []change) (rows, static bool) {
	for _, c := range changes {
		if slices.ContainsFunc(x.cells[c.start:c.end], isValue) {
			rows, static = rows || !c.key.IsStatic(), static || c.key.IsStatic()
		}
	}
	return rows, static
}

func isValue(c row.Cell) bool { return c.Kind == row.Value }

// enforce refuses a violation, or lets it by with any warning, to be counted once it is applied.
func (x *execution) enforce(s *step, kind policy.Kind) error {
	if kind == policy.None || !s.violations.Add(kind) {
		return nil
	}
	warning, refusal := s.rules.Enforce(kind)
	if refusal != nil {
		x.count(s, kind, true)
		return refusal
	}
	if warning != "" {
		x.call.Warnf("%s", warning)
	}
	return nil
}

func (x *execution) countApplied() {
	for i := range x.steps {
		for kind := range x.steps[i].violations.All {
			x.count(&x.steps[i], kind, false)
		}
	}
}

func (x *execution) count(s *step, kind policy.Kind, refused bool) {
	source := policy.Source{Statement: s.origin.shape(s.position), Kind: kind}
	if client := x.call.Request.Client; client != nil {
		source.Client = client.Remote.Addr().Unmap()
	}
	s.table.Tally.Add(source, refused, x.call.Instant.Seconds())
}

// stampRow gives one deadline to a row of a whole-row table, given the changes that the cells are
// from. The static row is no such row: it has no marker, and its cells keep their own TTLs.
func (x *execution) stampRow(changes []change, cells []row.Cell) ([]row.Cell, error) {
	key, s := changes[0].key, changes[0].step
	if key.IsDeletions() {
		x.noteDeletions(changes[0], cells)
	}
	if key.IsDeletions() || key.IsStatic() {
		return cells, nil
	}
	w := policy.Write{Cells: cells, Deleted: x.deletedAt(changes[0]), Now: x.call.Now}
	for _, c := range changes {
		w.Partial = w.Partial || c.step.verb == updates && !c.step.statesDeadline()
		if s.verb == deletes || c.step.verb == inserts || c.step.statesDeadline() {
			s = c.step // the likeliest to have set the deadline answers for it
		}
	}
	if !s.rules.NeedsRow(cells, w.Partial) {
		return cells, nil
	}
	if c := s.rules.Column(); c != nil && c.Kind == schema.Clustering {
		view := layout.Row{Table: s.table.Schema, Key: key}
		w.Clustering = view.Value(x.call.Arena.Buffer(), c)
	}
	r := x.stored.open(x.call, s.table.Store)
	if w.Stored = r.Versions(key); r.Err() != nil {
		return nil, r.Err()
	}
	cells, kinds, err := x.stamper.Stamp(&s.rules, w)
	if err != nil {
		return nil, err
	}
	for kind := range kinds.All {
		if err := x.enforce(s, kind); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// limitSpellings ends a row's spellings with its last value, on a table with erase_within. One that
// outlived the columns that it was written with would keep the key of a dead row on disk.
func (x *execution) limitSpellings(c change, cells []row.Cell) ([]row.Cell, error) {
	if c.table.Schema.Options.Retention.EraseWithin == 0 || c.key.IsDeletions() || c.key.IsStatic() {
		return cells, nil
	}
	cells = slices.Clip(row.Normalize(cells))
	r := x.stored.open(x.call, c.table.Store)
	merged, now := row.Merge(nil, r.Versions(c.key), cells), x.call.Now
	spellings := slices.Clone(row.Column(merged, row.SpellingColumn))
	end := row.LiveUntil(row.DropColumns(merged, []row.ColumnID{row.SpellingColumn}))
	for _, s := range spellings {
		switch {
		case !s.Live(max(now, end)):
		case end <= now:
			cells = append(cells, row.NewTombstone(s.Column, s.Path, s.Timestamp, now))
		case s.Timestamp < math.MaxInt64:
			s.Timestamp, s.Expiry, s.TTL = s.Timestamp+1, end, int32(min(end-now, math.MaxInt32))
			cells = append(cells, s)
		}
	}
	return cells, r.Err()
}

// partitionDeletions is what a batch deletes of one partition of a whole-row table. A cell that is
// restamped must not escape it.
type partitionDeletions struct {
	of change
	row.Deletions
}

// noteDeletions relies on the order of keys, in which a partition's deletions precede its rows.
func (x *execution) noteDeletions(c change, cells []row.Cell) {
	if len(x.deletions) > 0 && !bytes.Equal(x.deletions[0].of.key, c.key) {
		x.deletions = nil
	}
	if x.isBatch {
		x.deletions = append(x.deletions, partitionDeletions{c, row.NewDeletions(cells)})
	}
}

func (x *execution) deletedAt(c change) row.Timestamp {
	for _, d := range x.deletions {
		if d.of.table.Store == c.table.Store && bytes.HasPrefix(c.key, d.of.key.Partition()) {
			return d.Covering(c.key)
		}
	}
	return row.NoTimestamp
}
