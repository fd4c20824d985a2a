package index_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/storage"
)

const modelColumns = `(k int, j int, a int, b int, s int static, ss set<int> static, v int, w int,
	l list<int>, e set<int>, m map<int, int>, f frozen<list<int>>, PRIMARY KEY ((k, j), a, b))
	WITH CLUSTERING ORDER BY (a ASC, b DESC)`

// In these templates # is a small number, $ the table, and @ a timestamp, with a TTL if it is doubled.
const (
	inPartition = " WHERE k = # AND j = #"
	inRow       = inPartition + " AND a = # AND b = #"
)

var (
	modelTargets = []string{"j", "b", "s", "ss", "v", "w", "l", "e", "keys(m)", "values(m)", "entries(m)", "full(f)"}

	modelWrites = []string{
		"INSERT INTO $ (k, j, a, b, v, w) VALUES (#, #, #, #, #, #) USING @@",
		"INSERT INTO $ (k, j, a, b, s, v, l, e, m, f) VALUES (#, #, #, #, #, null, [#, #], {#, #}, {#: #}, [#]) USING @@",
		"UPDATE $ USING @@ SET v = #" + inRow,
		"UPDATE $ USING @@ SET w = #" + inPartition + " AND a IN (#, #) AND b IN (#, #)",
		"UPDATE $ USING @@ SET s = #, ss = ss + {#}" + inPartition,
		"UPDATE $ USING @@ SET l = l + [#], e = e + {#}, m[#] = #" + inRow,
		"UPDATE $ USING @@ SET l = l - [#], e = e - {#}, m = m - {#}" + inRow,
		"UPDATE $ USING @@ SET e = {#}, m = {#: #}" + inRow,
		"DELETE v, m FROM $ USING @" + inRow,
		"DELETE s, ss FROM $ USING @" + inPartition,
		"DELETE FROM $ USING @" + inRow,
		"DELETE FROM $ USING @" + inPartition + " AND (a, b) > (#, #)",
		"DELETE FROM $ USING @" + inPartition,
	}

	modelQueries = []string{
		"j = #", "j > #", "b = #", "b <= #", "s = #", "s > #", "ss CONTAINS #", "v = #", "v >= # AND v < #", "l CONTAINS #",
		"e CONTAINS #", "m CONTAINS #", "m CONTAINS KEY #", "m[#] = #", "f = [#]", "v = # AND w = #", "v > # AND w = #",
		"s = # AND v = #", "s = # AND j = #", "s < # AND ss CONTAINS #", "e CONTAINS # AND e CONTAINS #", "v = # AND a > #",
		"k = # AND j = # AND v = #", "k = # AND j = # AND s = #", "k = # AND j = # AND a IN (#, #) AND w > #",
		"token(k, j) > 0 AND v = #", "s = # AND a = #",
	}
)

// model sends the same statements to an indexed table and to a plain one.
type model struct {
	*db
	random *rand.Rand
	step   int
}

var placeholders = regexp.MustCompile("#|@@|@")

func (m *model) fill(templates []string) string {
	return placeholders.ReplaceAllStringFunc(templates[m.random.IntN(len(templates))], func(placeholder string) string {
		// Timestamps drift upwards, so slowly that writes often tie or arrive late.
		timestamp := "TIMESTAMP " + strconv.Itoa(m.step/8+m.random.IntN(8))
		switch placeholder {
		case "#":
			return strconv.Itoa(m.random.IntN(5) / 2)
		case "@@":
			return timestamp + " AND TTL " + strconv.Itoa(m.random.IntN(3)*m.random.IntN(20))
		}
		return timestamp
	})
}

func (m *model) both(text string) {
	m.exec("%s", strings.ReplaceAll(text, "$", "t"))
	m.exec("%s", strings.ReplaceAll(text, "$", "plain"))
}

func (m *model) createIndex(target int) {
	using := [...]string{"", " USING 'sai'"}[m.random.IntN(2)]
	m.exec("CREATE INDEX i%d ON t (%s)%s", target, modelTargets[target], using)
}

func (m *model) act() {
	switch n := m.random.IntN(200); {
	case n < 150:
		m.both(m.fill(modelWrites))
	case n < 175:
		m.both("BEGIN BATCH " + m.fill(modelWrites) + ";" + m.fill(modelWrites) + ";" + m.fill(modelWrites) + "; APPLY BATCH")
	case n < 188:
		m.exec("ADVANCE CLOCK BY %d", 1+m.random.IntN(5))
	case n < 193:
		m.exec("FLUSH")
	case n < 195:
		m.exec("COMPACT")
	case n < 197:
		m.restart()
	case n < 199:
		target := m.random.IntN(len(modelTargets))
		m.exec("DROP INDEX i%d", target)
		m.createIndex(target)
	default:
		m.both("TRUNCATE $")
	}
}

var seeds = flag.Int("seeds", 2, "how many histories the model test runs")

func TestIndexedQueryEqualsFilteredScan(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{db: open(t, vfs.NewMem()), random: rand.New(rand.NewPCG(seed, 0))}
			m.both("CREATE TABLE $ " + modelColumns)
			for target := range modelTargets {
				m.createIndex(target)
			}
			found := 0
			for m.step = range 500 {
				m.act()
				later := m.engine.Clock().Now().Seconds() + 10
				req := backend.Request{PageSize: m.random.IntN(4), Now: int64(later), HasNow: m.step%4 == 0}
				found += m.wantSame(req, m.fill(modelQueries))
				if m.step%10 == 0 {
					m.entries()
				}
			}
			if found < 200 {
				t.Errorf("the queries found only %d rows in all", found)
			}
		})
	}
}

// A large row's cells are remembered between writes, which must not change what they do.
func TestLargeCollectionEqualsFilteredScan(t *testing.T) {
	const only = " WHERE k = 0 AND c = 0"
	m := &model{db: open(t, vfs.NewMem()), random: rand.New(rand.NewPCG(1, 0))}
	m.both("CREATE TABLE $ (k int, c int, m map<int, int>, ballast set<int>, PRIMARY KEY (k, c))")
	m.exec("CREATE INDEX ON t (entries(m))")
	var ballast []string
	for i := range 300 {
		ballast = append(ballast, strconv.Itoa(i))
	}
	m.both("UPDATE $ USING TIMESTAMP 1000000 SET ballast = {" + strings.Join(ballast, ", ") + "}" + only)

	elements := []string{"UPDATE $ USING @@ SET m[#] = #" + only, "UPDATE $ USING @@ SET m[1#] = #" + only, "DELETE m[#] FROM $ USING @" + only}
	wholes := []string{"DELETE m FROM $ USING @" + only, "DELETE FROM $ USING @" + only, "DELETE FROM $ USING @ WHERE k = 0"}
	for step := range 400 {
		m.step = 8 * step
		if m.random.IntN(10) > 0 {
			m.both(m.fill(elements))
		} else {
			m.both(m.fill(wholes))
		}
		if step%20 == 0 {
			m.exec("ADVANCE CLOCK BY 5")
		}
		m.wantSame(backend.Request{}, m.fill([]string{"m[#] = #", "m[1#] = #"}))
		m.entries()
	}
}

// The entries of a range take over from a scan part of the way through it.
func TestRangeEqualsFilteredScan(t *testing.T) {
	m := &model{db: open(t, vfs.NewMem())}
	m.both("CREATE TABLE $ (k int, c int, s int static, v int, PRIMARY KEY (k, c))")
	m.exec("CREATE INDEX ON t (v) USING 'sai'")
	m.exec("CREATE INDEX ON t (s) USING 'sai'")
	for _, table := range []string{"t", "plain"} {
		insert := m.prepare("INSERT INTO " + table + " (k, c, s, v) VALUES (?, ?, ?, ?)")
		for i := range 3000 {
			insert(i/5, i%5, i/5, i*7%1000)
		}
	}
	for _, where := range []string{"v < 200", "v > 10", "s >= 100", "s > 200 AND v > 500", "v <= 300 AND c = 2"} {
		for _, pageSize := range []int{0, 25} {
			if m.wantSame(backend.Request{PageSize: pageSize}, where) == 0 {
				t.Errorf("WHERE %s finds nothing", where)
			}
		}
	}
}

// With its entries gone behind its back, an index that is really used finds nothing.
func TestQueriesReadTheIndex(t *testing.T) {
	d := open(t, vfs.NewMem())
	d.exec("CREATE TABLE t %s", modelColumns)
	base := d.engine.Tables()[0]
	for _, target := range modelTargets {
		d.exec("CREATE INDEX ON t (%s) USING 'sai'", target)
	}
	d.exec("INSERT INTO t (k, j, a, b, s, ss, v, l, m, f) VALUES (1, 1, 1, 1, 1, {1}, 1, [1], {1: 1}, [1])")
	for _, want := range []int{1, 0} {
		for _, where := range []string{
			"j = 1", "b > 0", "s < 2", "ss CONTAINS 1", "v = 1", "l CONTAINS 1", "m CONTAINS KEY 1", "m[1] = 1", "f = [1]",
			"k = 1 AND j = 1 AND v >= 1",
		} {
			d.wantRows(want, "SELECT * FROM t WHERE %s", where)
		}
		d.check(d.engine.Truncate(slices.DeleteFunc(d.engine.Tables(), func(t *storage.Table) bool { return t == base })...))
	}
}
