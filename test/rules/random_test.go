package rules_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/storage/crashfs"
)

var seeds = flag.Int("seeds", 18, "how many histories TestAgainstModel runs")

// order is how a history gets its timestamps.
type order int

const (
	// inOrder leaves them to the server, which allows conditional writes and no grace.
	inOrder order = iota
	// shuffled makes many writes late, and no two tie.
	shuffled
	// crowded makes them tie and differ by one, where only the wholeness of rows is promised.
	crowded
)

const steps = 250

// run is one random history.
type run struct {
	t     *testing.T
	rng   *rand.Rand
	db    *database
	model *model
	order order
	keys  []rowKey
	step  int64
	log   []string
}

func TestAgainstModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, seed)
			for r.step = 1; r.step <= steps; r.step++ {
				r.next()
			}
		})
	}
}

func newRun(t *testing.T, seed int) *run {
	r := &run{t: t, rng: rand.New(rand.NewPCG(uint64(seed), 6)), order: order(seed / 3 % 3)}
	r.model = &model{rule: rule(seed % 3), defaultTTL: pick[int64](r, 0, 30), now: wall().Unix(), rows: map[rowKey]*modelRow{}}
	for i := range int64(6) {
		key := rowKey{i % 2, wall().Unix() + i*60}
		r.keys, r.model.rows[key] = append(r.keys, key), &modelRow{cells: map[string]version{}}
	}
	grace := 864000
	if r.order == inOrder {
		grace = pick(r, 0, 20)
	}
	retention := []string{"'unit': 'row'", fmt.Sprint("'column': 'at', 'after': ", after), fmt.Sprint("'column': 'c', 'after': ", after)}
	create := fmt.Sprintf("CREATE TABLE t (k int, c timestamp, at timestamp, v int, w int, s set<int>, PRIMARY KEY (k, c)) WITH "+
		"retention = {%s} AND default_time_to_live = %d AND gc_grace_seconds = %d", retention[r.model.rule], r.model.defaultTTL, grace)
	r.db, r.log = open(t, crashfs.New(), create, "CREATE INDEX ON t (v)"), []string{create}
	return r
}

func pick[T any](r *run, choices ...T) T { return choices[r.rng.IntN(len(choices))] }

func (r *run) fail(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s\n%s", strings.Join(r.log, "\n"), fmt.Sprintf(format, args...))
}

func (r *run) next() {
	switch n := r.rng.IntN(100); {
	case n < 12:
		seconds := pick[int64](r, 1, 1, 5, 10, 30)
		r.log = append(r.log, fmt.Sprint("ADVANCE CLOCK BY ", seconds))
		r.db.run(r.log[len(r.log)-1])
		r.model.advance(seconds)
	case n < 24:
		r.maintain(pick(r, "FLUSH", "FLUSH", "FLUSH", "COMPACT", "COMPACT", "restart", "power loss"))
	default:
		r.write(n < 27)
	}
	r.check()
}

// maintain does something that must change no answer.
func (r *run) maintain(what string) {
	before := r.read("")
	r.log = append(r.log, what)
	switch what {
	case "restart":
		r.db.restart()
	case "power loss":
		r.db.losePower(r.rng)
	default:
		r.db.run(what)
	}
	if got := r.read(""); !sameRows(got, before) {
		r.fail("got  %v\nwas  %v", got, before)
	}
}

// write sends a statement or a batch. If the power goes before it is acknowledged, all or none of it stays.
func (r *run) write(losePower bool) {
	before, was := r.model.clone(), r.read("")
	text, want := r.invent()
	r.log = append(r.log, text)
	res, err := r.db.send(text)
	got := outcome(min(len(res.Warnings), 1))
	if err != nil {
		got = refused
	}
	if got != want && r.order != crowded {
		r.fail("got error %v and warnings %q, want outcome %d", err, res.Warnings, want)
	}
	if want == refused {
		r.model = before
	}
	if !losePower {
		r.db.await(res)
		return
	}
	// A read would wait for the write, so this cannot compare with what it did.
	r.log = append(r.log, "power loss before the reply")
	r.db.losePower(r.rng)
	if sameRows(r.read(""), was) && err == nil { // lost, or without visible effect: a client would retry
		r.db.run(text)
	}
}

func (r *run) timestamp(part int64) (int64, string) {
	ts := (r.step+100)*1_000_000 + part*100
	switch r.order {
	case inOrder:
		return ts, ""
	case shuffled:
		ts += r.step*1000 - pick[int64](r, 0, 0, 5, 15, 40)*1_000_000
	case crowded:
		ts = r.step/8 + r.rng.Int64N(4)
	}
	return ts, fmt.Sprint("TIMESTAMP ", ts)
}

// invent makes up a statement, and applies it to the model.
func (r *run) invent() (string, outcome) {
	key := pick(r, r.keys...)
	ts, using := r.timestamp(0)
	switch n := r.rng.IntN(20); {
	case n == 0:
		return r.inventDelete(key, ts, using), applied
	case n < 3 && r.order != inOrder:
		deletion := r.inventDelete(key, ts, using)
		w := r.inventWrite(ts + 100)
		if r.order == crowded {
			w.timestamp = ts + r.rng.Int64N(3)
		}
		text := w.text(key, fmt.Sprint("TIMESTAMP ", w.timestamp), "")
		return "BEGIN BATCH " + deletion + "; " + text + " APPLY BATCH", r.model.write(key, w)
	case n < 6 && r.order == inOrder:
		w, condition := r.inventWrite(ts), " IF EXISTS"
		if w.verb == "INSERT" {
			condition = " IF NOT EXISTS"
		}
		if r.model.rows[key].exists() == (w.verb == "INSERT") {
			return w.text(key, using, condition), applied
		}
		return w.text(key, using, condition), r.model.write(key, w)
	}
	w := r.inventWrite(ts)
	return w.text(key, using, ""), r.model.write(key, w)
}

func (r *run) inventDelete(key rowKey, ts int64, using string) string {
	operator := pick(r, "=", "=", "<=", "")
	for other, row := range r.model.rows {
		if other.k == key.k && (other.c == key.c || operator == "" || operator == "<=" && other.c < key.c) {
			row.delete(ts)
		}
	}
	text := fmt.Sprintf("DELETE FROM t%s WHERE k = %d", usingClause(using), key.k)
	if operator != "" {
		text += fmt.Sprintf(" AND c %s %d000", operator, key.c)
	}
	return text
}

func (r *run) inventWrite(ts int64) write {
	w := write{verb: pick(r, "INSERT", "INSERT", "UPDATE", "UPDATE", "UPDATE", "UPDATE", "DELETE"), timestamp: ts, values: map[string]int64{}}
	if w.hasTTL = r.model.rule == byTTL && w.verb != "DELETE" && r.rng.IntN(2) == 0; w.hasTTL {
		w.ttl = pick[int64](r, 0, 1, 5, 20, 60, 200)
	}
	for range 1 + r.rng.IntN(3) {
		name, value := pick(r, "at", "at", "v", "w", "s"), r.rng.Int64N(3)
		switch name {
		case "at":
			value = r.model.now - after + pick[int64](r, -5, 0, 1, 5, 20, 60, 200)
		case "s":
			name = fmt.Sprint("s", value)
		}
		if w.verb == "DELETE" || name[0] != 's' && r.rng.IntN(8) == 0 {
			value = null
		}
		w.values[name] = value
		w.clears = w.clears || name[0] == 's' && (w.verb == "INSERT" || w.verb == "UPDATE" && r.rng.IntN(3) == 0)
	}
	return w
}

func usingClause(parts ...string) string {
	if parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" }); len(parts) == 0 {
		return ""
	}
	return " USING " + strings.Join(parts, " AND ")
}

func (w write) text(key rowKey, timestamp, condition string) string {
	using := usingClause(timestamp)
	if w.hasTTL {
		using = usingClause(timestamp, fmt.Sprint("TTL ", w.ttl))
	}
	var names, values, elements []string
	for _, name := range slices.Sorted(maps.Keys(w.values)) {
		switch value := w.values[name]; {
		case name[0] == 's' && w.verb == "DELETE":
			names = append(names, "s["+name[1:]+"]")
		case name[0] == 's':
			elements = append(elements, name[1:])
		case value == null:
			names, values = append(names, name), append(values, "null")
		case name == "at":
			names, values = append(names, name), append(values, fmt.Sprint(value*1000))
		default:
			names, values = append(names, name), append(values, fmt.Sprint(value))
		}
	}
	if set := "{" + strings.Join(elements, ", ") + "}"; w.clears {
		names, values = append(names, "s"), append(values, set)
	} else if elements != nil {
		names, values = append(names, "s"), append(values, "s + "+set)
	}
	where := fmt.Sprintf(" WHERE k = %d AND c = %d000%s", key.k, key.c, condition)
	switch w.verb {
	case "INSERT":
		return fmt.Sprintf("INSERT INTO t (k, c, %s) VALUES (%d, %d000, %s)%s%s",
			strings.Join(names, ", "), key.k, key.c, strings.Join(values, ", "), condition, using)
	case "DELETE":
		return "DELETE " + strings.Join(names, ", ") + " FROM t" + using + where
	}
	for i := range names {
		names[i] += " = " + values[i]
	}
	return "UPDATE t" + using + " SET " + strings.Join(names, ", ") + where
}

// The places in a row that read returns.
const (
	atColumn  = 2
	vColumn   = 3
	firstTTL  = 6
	rowLength = 11
)

func (r *run) read(where string) [][]string {
	rows := r.db.rows("SELECT k, to_unix_timestamp(c) / 1000, to_unix_timestamp(at) / 1000, v, w, s, " +
		"row_ttl(), ttl(at), ttl(v), ttl(w), ttl(s) FROM t" + where)
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func sameRows(a, b [][]string) bool { return slices.EqualFunc(a, b, slices.Equal) }

func (r *run) check() {
	got := r.read("")
	for _, row := range got {
		r.checkWhole(row)
	}
	v := fmt.Sprint(r.rng.IntN(3))
	want := slices.DeleteFunc(slices.Clone(got), func(row []string) bool { return row[vColumn] != v })
	if indexed := r.read(" WHERE v = " + v); !sameRows(indexed, want) {
		r.fail("the index has %v\nthe table has %v", indexed, want)
	}
	if r.order == crowded {
		return
	}
	want = nil
	for _, key := range r.keys {
		if r.model.rows[key].exists() {
			want = append(want, r.model.show(key))
		}
	}
	if slices.SortFunc(want, slices.Compare); !sameRows(got, want) {
		r.fail("got  %v\nwant %v", got, want)
	}
}

// checkWhole needs no model: all of a row has one TTL, which is what its column says.
func (r *run) checkWhole(row []string) {
	ttls := map[string]bool{}
	if row[firstTTL] != "null" {
		ttls[row[firstTTL]] = true
	}
	for i := firstTTL + 1; i < rowLength; i++ {
		if value := row[i-firstTTL-1+atColumn]; value != "null" {
			for ttl := range strings.SplitSeq(strings.Trim(row[i], "[]"), ",") {
				ttls[ttl] = true
			}
		}
	}
	var from int64
	column := map[rule]string{byRegular: row[atColumn], byClustering: row[1]}[r.model.rule]
	if _, err := fmt.Sscan(column, &from); err == nil {
		ttls[fmt.Sprint(from+after-r.model.now)] = true
	}
	if len(ttls) > 1 {
		r.fail("row %v has the TTLs %v", row, ttls)
	}
}
