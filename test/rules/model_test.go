package rules_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The model says what docs/rules.md does, of rows that have one deadline and no expiry in their
// cells. It knows nothing of restamping, so it needs timestamps that are far apart.

const (
	never = math.MaxInt64
	null  = math.MinInt64
	after = 40 // the 'after' of the tables with a column
)

// rule is the way in which a table gets its deadlines.
type rule int

const (
	byTTL rule = iota
	byRegular
	byClustering
)

// version is the last write to a column or to an element of the set, which is named s1, s2...
type version struct {
	timestamp, value int64
	expired          bool
}

const marker = "marker"

type modelRow struct {
	cells    map[string]version
	deadline int64
	// deleted and cleared are the timestamps of the last deletes of the row and of its set.
	deleted, cleared int64
}

// write is an INSERT or UPDATE of one row, or a DELETE of columns.
type write struct {
	verb      string
	timestamp int64
	hasTTL    bool
	ttl       int64
	values    map[string]int64
	clears    bool // the set is assigned
}

func (w write) hasValue() bool {
	return w.verb == "INSERT" || slices.ContainsFunc(slices.Collect(maps.Values(w.values)), func(v int64) bool { return v != null })
}

type outcome int

const (
	applied outcome = iota
	warned
	refused
)

type rowKey struct{ k, c int64 }

type model struct {
	rule       rule
	defaultTTL int64
	now        int64
	rows       map[rowKey]*modelRow
}

func (m *model) clone() *model {
	c := *m
	c.rows = map[rowKey]*modelRow{}
	for key, r := range m.rows {
		c.rows[key] = &modelRow{maps.Clone(r.cells), r.deadline, r.deleted, r.cleared}
	}
	return &c
}

func (m *model) advance(seconds int64) {
	m.now += seconds
	for _, r := range m.rows {
		if r.deadline <= m.now {
			r.expire()
		}
	}
}

func (r *modelRow) expire() {
	for name, v := range r.cells {
		v.expired = v.value != null
		r.cells[name] = v
	}
}

func (r *modelRow) value(name string) int64 {
	if v, ok := r.cells[name]; ok && !v.expired {
		return v.value
	}
	return null
}

func (r *modelRow) exists() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.cells)), func(name string) bool { return r.value(name) != null })
}

func (r *modelRow) delete(timestamp int64) {
	r.deleted = max(r.deleted, timestamp)
	maps.DeleteFunc(r.cells, func(_ string, v version) bool { return v.timestamp <= timestamp })
}

// put reports whether the value wins. An expired one hides only what is older than the marker.
func (r *modelRow) put(name string, timestamp, value int64) bool {
	old := r.cells[name]
	switch {
	case timestamp <= r.deleted, name[0] == 's' && timestamp <= r.cleared:
		return false
	case old.expired && value != null && name != marker && timestamp >= r.cells[marker].timestamp:
		timestamp = max(timestamp, old.timestamp)
	case timestamp < old.timestamp:
		return false
	}
	r.cells[name] = version{timestamp: timestamp, value: value}
	return true
}

// merge puts the write's values, or only its deletes, and reports whether its "at" won.
func (r *modelRow) merge(w write, values bool) (at bool) {
	if w.clears {
		r.cleared = max(r.cleared, w.timestamp-1)
		maps.DeleteFunc(r.cells, func(name string, v version) bool { return name[0] == 's' && v.timestamp < w.timestamp })
	}
	for name, value := range w.values {
		if (values || value == null) && r.put(name, w.timestamp, value) && name == "at" {
			at = true
		}
	}
	return at
}

// write applies w. After a refusal the model must be thrown away.
func (m *model) write(key rowKey, w write) outcome {
	r := m.rows[key]
	_, touchesAt := w.values["at"]
	if w.verb == "DELETE" && (m.rule != byRegular || !touchesAt) || m.rule == byClustering && !w.hasValue() {
		r.merge(w, false)
		return applied
	}
	existed, late := r.exists(), w.timestamp < r.cells[marker].timestamp
	trial := modelRow{maps.Clone(r.cells), r.deadline, r.deleted, r.cleared}
	wonAt := trial.merge(w, true) && m.rule == byRegular
	marks := (w.verb == "INSERT" || w.hasTTL) && trial.put(marker, w.timestamp, 0)

	deadline, sets := m.deadline(key, w, &trial, marks, wonAt && (existed || w.hasValue()))
	switch {
	case !existed && (late || !sets):
		return m.writeToNoRow(r, w)
	case !sets:
		deadline = r.deadline
	case deadline == null:
		return refused
	case deadline <= m.now:
		r.delete(w.timestamp)
		r.expire()
		return warned
	case m.rule != byTTL && (wonAt || trial.value(marker) == null):
		trial.put(marker, w.timestamp, 0)
	}
	trial.deadline = deadline
	*r = trial
	return applied
}

// deadline returns the one that a write sets, if it does. Null means that it has none to give.
func (m *model) deadline(key rowKey, w write, merged *modelRow, marks, wonAt bool) (deadline int64, sets bool) {
	ttl := m.defaultTTL
	if w.hasTTL {
		ttl = w.ttl
	}
	switch {
	case m.rule == byClustering:
		return key.c + after, true
	case m.rule == byTTL && ttl == 0:
		return never, marks
	case m.rule == byTTL:
		return m.now + ttl, marks
	case merged.value("at") != null:
		return merged.value("at") + after, true
	case ttl == 0:
		return null, marks || wonAt
	}
	return m.now + ttl, marks || wonAt
}

func (m *model) writeToNoRow(r *modelRow, w write) outcome {
	at, touchesAt := w.values["at"]
	if w.verb == "UPDATE" && (m.rule == byTTL && !w.hasTTL || m.rule == byRegular && (!touchesAt || at == null)) {
		return refused
	}
	_, expired := r.cells[marker]
	if r.merge(w, false); expired && (w.hasValue() || w.hasTTL) {
		return warned
	}
	return applied
}

// show returns a row as run.read does.
func (m *model) show(key rowKey) []string {
	r := m.rows[key]
	number := func(n int64) string {
		if n == null {
			return "null"
		}
		return strconv.FormatInt(n, 10)
	}
	ttl := func(name string) string {
		if r.value(name) == null || r.deadline == never {
			return "null"
		}
		return number(r.deadline - m.now)
	}
	list := func(items []string) string {
		if len(items) == 0 {
			return "null"
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	var elements, ttls []string
	for _, name := range slices.Sorted(maps.Keys(r.cells)) {
		if name[0] == 's' && r.value(name) != null {
			elements, ttls = append(elements, name[1:]), append(ttls, ttl(name))
		}
	}
	return []string{
		number(key.k), number(key.c), number(r.value("at")), number(r.value("v")), number(r.value("w")), list(elements),
		ttl(marker), ttl("at"), ttl("v"), ttl("w"), list(ttls),
	}
}
