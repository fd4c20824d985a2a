// Package gen invents CQL from a seed: schemas, statements both valid and invalid, and moves of the
// clock. It does not know what any statement should answer; two servers are compared for that.
//
// What it invents must have one right answer. Wherever it holds back to that end, or to keep clear
// of a bug in Cassandra, a comment that starts "Excluded:" says why.
package gen

import (
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/types"
)

// Action is a step of a case, with what is known of its reach.
type Action struct {
	script.Step
	Kind   Kind
	Tables []string // those whose rows it may read or change
}

// Kind is the sort of thing that an action does.
type Kind string

// The kinds of action.
const (
	Schema      Kind = "schema"
	Describe    Kind = "describe"
	Select      Kind = "select"
	Insert      Kind = "insert"
	Update      Kind = "update"
	Delete      Kind = "delete"
	Conditional Kind = "conditional"
	Batch       Kind = "batch"
	Truncate    Kind = "truncate"
	Upkeep      Kind = "upkeep" // time passes, or storage is flushed or compacted
)

// Writes reports whether actions of the kind may change rows.
func (k Kind) Writes() bool { return k != Schema && k != Describe && k != Select && k != Upkeep }

// generator holds the state of one case.
type generator struct {
	rand      *rand.Rand
	actions   []Action
	userTypes []*types.Type
	tables    []*table
	usual     map[types.Kind][]value // a few values of each native type, so that statements meet
	reusable  []Action               // prepared reads, run again later under whatever schema holds then
	names     int                    // how many names have been made up
	timestamp int64                  // the latest client timestamp
	padded    bool                   // a varint may be computed as an int, and so have leading zeros: see createIndex
	closing   bool                   // the case is in its last part

	// Of the statement being built.
	prepared bool
	sloppy   bool
	exact    bool // values must have one spelling only
	composed bool // a selector puts columns into a collection
	batched  bool
	repeated bool // an IN list has a value twice
	depth    int  // of the value being made
}

// Case returns the actions of one case, which start from an empty keyspace. About n are statements.
// They depend on nothing but the arguments.
func Case(seed, number uint64, n int) []Action {
	g := &generator{rand: rand.New(rand.NewPCG(seed, number)), usual: map[types.Kind][]value{}, timestamp: 1000}
	g.padded = g.chance(50)
	g.createSchema()
	for statements := len(g.actions); statements < n; {
		g.closing = statements > n*9/10
		from := len(g.actions)
		g.prepared, g.sloppy, g.batched, g.composed = g.chance(35), g.chance(22), false, false
		g.act(pick(g, g.tables...))
		for _, a := range g.actions[from:] {
			if a.Kind != Upkeep {
				statements++
			}
		}
	}
	return g.actions
}

// act adds an action or a few. Schema changes are rare because Cassandra is slow at them.
func (g *generator) act(t *table) {
	switch n := g.rand.IntN(1000); {
	case n < 440:
		g.query(t)
	case n < 800:
		g.write(t)
	case n < 850:
		g.batch(t)
	case n < 865:
		g.reuse()
	case n < 880:
		g.add(Action{Step: script.Step{Text: "SELECT * FROM " + t.name, Page: script.DefaultPage}, Kind: Select, Tables: []string{t.name}})
	case n < 895:
		g.constantQuery(t)
	case n < 915:
		g.refusedSchemaChange(t)
	case n < 923:
		g.describe(t)
	case n < 926:
		g.changeSchema(t)
	case n < 975:
		g.upkeep("@wait " + strconv.Itoa(g.seconds()))
	case n < 994:
		g.upkeep("@flush")
	default:
		g.upkeep("@compact")
	}
}

// seconds returns a move of the clock.
//
// Excluded: moves that could add up to the default gc_grace_seconds. Once a tombstone is purged, a
// write with an older timestamp shows, and when that happens is up to the server.
func (g *generator) seconds() int {
	if g.chance(3) {
		return pick(g, 60, 600, 3600)
	}
	return pick(g, 1, 1, 1, 2, 3, 5, 10)
}

func (g *generator) upkeep(directive string) {
	g.add(Action{Step: script.Step{Text: directive}, Kind: Upkeep})
}

func (g *generator) add(a Action) { g.actions = append(g.actions, a) }

func (g *generator) reuse() {
	if len(g.reusable) > 0 {
		g.add(pick(g, g.reusable...))
	}
}

// markerQuote encloses a bound value in a statement under construction, as in "?\x0000ff\x00".
// A value that travels with its marker lets clauses be built in any order, and shuffled.
const markerQuote = "\x00"

// marker returns a bind marker that carries a value: bytes in hex, null or UNSET.
func (g *generator) marker(bound string) string {
	name := "?"
	if g.chance(5) {
		name = pick(g, ":a", ":b", `:"Name"`, ":key")
	}
	return name + markerQuote + bound + markerQuote
}

func (g *generator) bytesMarker(b []byte) string { return g.marker(hex.EncodeToString(b)) }

// step finishes a statement: it takes the bound values out of the text.
func (g *generator) step(text string) script.Step {
	if g.slip(6) {
		text = g.garble(text)
	}
	step := script.Step{Page: script.DefaultPage}
	if g.prepared {
		step.Bind = []json.RawMessage{}
	}
	for i, part := range strings.Split(text, markerQuote) {
		switch {
		case i%2 == 0:
			step.Text += part
		case part == "null":
			step.Bind = append(step.Bind, json.RawMessage(part))
		case part == "UNSET":
			step.Bind = append(step.Bind, json.RawMessage(script.Unset))
		default:
			step.Bind = append(step.Bind, json.RawMessage(`{"hex": "`+part+`"}`))
		}
	}
	return step
}

// garble drops, doubles or replaces a word other than the first.
func (g *generator) garble(text string) string {
	words := strings.Split(text, " ")
	i := 1 + g.rand.IntN(len(words)-1)
	words[i] = pick(g, "", words[i]+" "+words[i], pick(g, "AND", ",", "(", ")", "null", "NOT", "=", "key", "token", "-", "*", ";"))
	return strings.TrimSpace(strings.Join(words, " "))
}

func (g *generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

// slip decides whether to make a mistake here. Most statements have none, and none has two on purpose.
func (g *generator) slip(percent int) bool {
	if !g.sloppy || !g.chance(percent) {
		return false
	}
	g.sloppy = false
	return true
}

// between returns a number from low to high, both included.
func (g *generator) between(low, high int) int { return low + g.rand.IntN(high-low+1) }

func (g *generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

func (g *generator) newName(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func pick[T any](g *generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func repeat[T any](n int, next func() T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = next()
	}
	return out
}

func each[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

func shuffled[T any](g *generator, in []T) []T {
	out := append([]T(nil), in...)
	g.rand.Shuffle(len(out), func(i, j int) { out[i], out[j] = out[j], out[i] })
	return out
}

// some returns from one to limit of the items, in any order.
func some[T any](g *generator, in []T, limit int) []T {
	if len(in) == 0 {
		return nil
	}
	return shuffled(g, in)[:g.between(1, min(limit, len(in)))]
}

func commas(parts []string) string { return strings.Join(parts, ", ") }

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
