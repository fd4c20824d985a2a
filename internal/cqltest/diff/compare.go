package diff

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/cqltest/gen"
	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/types"
)

// Aspect is what two answers differ in.
type Aspect string

// The aspects, from the gravest.
const (
	Outcome Aspect = "outcome" // one is an error and the other is not, or their codes differ
	Names   Aspect = "names"   // of columns
	Types   Aspect = "types"   // of columns, or all that PREPARE says of bind markers
	Rows    Aspect = "rows"
	Pages   Aspect = "pages"   // one of Ebb's is too large, or empty and not the last
	Message Aspect = "message" // of an error, whose code is the same
)

// signature is what differences of one kind have in common. It is zero if there is no difference.
type signature struct {
	aspect Aspect
	detail string
}

// failed reports whether Cassandra gave no answer to hold Ebb to: it threw an exception that it did
// not expect, or refused its own paging state, or ran out of time or of room for prepared statements, or another stream changed a schema between two pages of DESCRIBE.
func failed(a script.Answer) bool {
	if a.Err == nil || a.Err.Code == cqlerr.Function {
		return false
	}
	return a.Err.Code < cqlerr.Syntax || a.Err.Code == cqlerr.Unprepared || strings.HasPrefix(a.Err.Message, "The schema has changed since")
}

func compare(step script.Step, cassandra, ebb script.Answer) signature {
	switch {
	case failed(cassandra) && !failed(ebb):
		return signature{}
	case cassandra.Err != nil && ebb.Err != nil && cassandra.Err.Code == ebb.Err.Code && !failed(ebb):
		if cassandra.Err.Code == cqlerr.Syntax || script.SameMessage(message(cassandra), message(ebb)) {
			return signature{}
		}
		return signature{Message, gist(cassandra) + " / " + gist(ebb)}
	case failed(cassandra) && ebb.Err.Code == cassandra.Err.Code && !strings.Contains(ebb.Err.Message, "runtime error"):
		return signature{}
	case cassandra.Err != nil || ebb.Err != nil || cassandra.Kind != ebb.Kind || cassandra.Change != ebb.Change:
		return signature{Outcome, gist(cassandra) + " / " + gist(ebb)}
	case !slices.EqualFunc(cassandra.Columns, ebb.Columns, func(a, b backend.Column) bool { return script.Steady(a.Name) == script.Steady(b.Name) }):
		return signature{aspect: Names}
	case !sameColumns(cassandra.Columns, ebb.Columns):
		return signature{Types, "of columns"}
	case cassandra.Prepared != nil && ebb.Prepared != nil && !sameColumns(cassandra.Prepared.Variables, ebb.Prepared.Variables):
		return signature{Types, "of bind markers"}
	case cassandra.Prepared != nil && ebb.Prepared != nil && !slices.Equal(cassandra.Prepared.PartitionKey, ebb.Prepared.PartitionKey):
		return signature{Types, "of the partition key's markers"}
	case rowsDiffer(cassandra, ebb) != "":
		return signature{Rows, rowsDiffer(cassandra, ebb)}
	case slices.Contains(ebb.Pages[:max(0, len(ebb.Pages)-1)], 0),
		step.Page > 0 && slices.Max(ebb.Pages) > max(step.Page, slices.Max(cassandra.Pages)):
		return signature{aspect: Pages}
	}
	return signature{}
}

func sameColumns(a, b []backend.Column) bool {
	return slices.EqualFunc(a, b, func(a, b backend.Column) bool {
		a.Name, b.Name = script.Steady(a.Name), script.Steady(b.Name)
		return reflect.DeepEqual(a, b)
	})
}

var (
	// particulars are the parts of a message or a column's name that vary from one statement to the next.
	particulars = regexp.MustCompile(`(?i)"[^"]*"|'[^']*'|\S*[0-9<>\[\]{}]\S*|\b(ascii|bigint|blob|boolean|counter|date|decimal|double|` +
		`duration|float|inet|int|smallint|text|time|timestamp|timeuuid|tinyint|uuid|varint|null|true|false|nan|infinity)\b`)
	function = regexp.MustCompile(`[a-z_]+\(| [-+*/%] `)
)

// message returns an error's, up to any literal of a user type: Cassandra lists the fields in hash order.
func message(a script.Answer) string {
	return gen.UserLiteral.Split(strings.Join(strings.Fields(a.Err.Message), " "), 2)[0]
}

// gist returns the first words of an error, without its particulars.
func gist(a script.Answer) string {
	switch {
	case a.Err == nil:
		return "ok"
	case a.Err.Code == cqlerr.Syntax:
		return "syntax error"
	}
	words := strings.Fields(particulars.ReplaceAllString(a.Err.Message, ""))
	return strings.Join(words[:min(len(words), 5)], " ")
}

// incidental matches values whose bytes may differ while they show alike. A NaN's sign is up to the
// processor, a tuple may end before its last null fields, and for the JSON functions see script.Steady.
var incidental = regexp.MustCompile(`NaN|null\]|system\.to_json`)

// An int that is assigned to a varint has leading zeros, which the two servers drop in different places.
func isVarint(t *types.Type) bool { return t == types.Varint }

func sameValue(t *types.Type, a, b []byte) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	shown := script.Steady(script.Decode(t, a))
	return shown == script.Steady(script.Decode(t, b)) && (incidental.MatchString(shown) || t.Contains(isVarint))
}

// rowsDiffer names the type and outermost function of the first column that differs, if one does.
func rowsDiffer(cassandra, ebb script.Answer) string {
	if len(cassandra.Rows) != len(ebb.Rows) {
		return "number"
	}
	for i, row := range cassandra.Rows {
		for j, value := range row {
			if c := cassandra.Columns[j]; !sameValue(c.Type, value, ebb.Rows[i][j]) {
				return strings.TrimSpace(function.FindString(c.Name) + " " + c.Type.Kind.String())
			}
		}
	}
	return ""
}
