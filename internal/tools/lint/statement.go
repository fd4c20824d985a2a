package lint

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
)

// place is a line of a source.
type place struct {
	source int
	file   string
	line   int
	live   bool
}

// statement is the text of a statement, or of one write of a batch. Fixes are edits of that text, so
// that they keep the author's values, markers and layout.
type statement struct {
	place
	text     string
	lexemes  []cql.Lexeme
	keyspace string // the current one
	tree     cql.Statement
}

// with returns a statement in the same place with another text.
func (s statement) with(text string) statement {
	s.text, s.lexemes = text, cql.Lexemes(text)
	return s
}

// at returns the place of a lexeme, or that of the statement if i is negative.
func (s statement) at(i int) place {
	p := s.place
	if i >= 0 {
		p.line += strings.Count(s.text[:s.lexemes[i].Start()], "\n")
	}
	return p
}

// is reports whether the lexemes from i on are these words and symbols.
func (s statement) is(i int, words ...string) bool {
	return i >= 0 && i+len(words) <= len(s.lexemes) && slices.EqualFunc(s.lexemes[i:i+len(words)], words, cql.Lexeme.Is)
}

// find returns where a run of words and symbols first begins, or -1.
func (s statement) find(words ...string) int {
	for i := range s.lexemes {
		if s.is(i, words...) {
			return i
		}
	}
	return -1
}

// span is the lexemes from one up to another.
type span struct{ from, to int }

// body returns the span from a lexeme up to the first of some reserved words, or to the semicolon.
func (s statement) body(from int, until ...string) span {
	to := from
	for to < len(s.lexemes) && !s.is(to, ";") && !slices.ContainsFunc(until, s.lexemes[to].Is) {
		to++
	}
	return span{from, to}
}

// items cuts a span at each separator that is outside all brackets.
func (s statement) items(within span, separator string) []span {
	var items []span
	depth, from := 0, within.from
	for i := within.from; i < within.to; i++ {
		switch l := s.lexemes[i]; {
		case l.Is("("), l.Is("["), l.Is("{"):
			depth++
		case l.Is(")"), l.Is("]"), l.Is("}"):
			depth--
		case depth == 0 && l.Is(separator):
			items, from = append(items, span{from, i}), i+1
		}
	}
	return append(items, span{from, within.to})
}

func (s statement) textOf(part span) string {
	return s.text[s.lexemes[part.from].Start():s.lexemes[part.to-1].End()]
}

// replaced returns the text with something else in place of a span.
func (s statement) replaced(part span, with string) string {
	return s.text[:s.lexemes[part.from].Start()] + with + s.text[s.lexemes[part.to-1].End():]
}

// inserted returns the text with words before lexeme i, which is not the first.
func (s statement) inserted(i int, words string) string {
	end := s.lexemes[i-1].End()
	return s.text[:end] + " " + words + s.text[end:]
}

// removed returns the text without a span, which is not at its start, or the space before it.
func (s statement) removed(part span) string {
	return s.text[:s.lexemes[part.from-1].End()] + s.text[s.lexemes[part.to-1].End():]
}

// withoutOption returns the text without one item of a WITH or USING clause.
func (s statement) withoutOption(option span) string {
	switch {
	case s.is(option.to, "and") && option.to+1 < len(s.lexemes):
		return s.text[:s.lexemes[option.from].Start()] + s.text[s.lexemes[option.to+1].Start():]
	case s.is(0, "alter") && s.is(option.from-1, "with"):
		return "" // nothing is left to alter
	}
	return s.removed(span{option.from - 1, option.to})
}

// property returns the span of a property of the WITH clause. Its start is -1 if there is none.
func (s statement) property(name string) span {
	for _, spelling := range []string{name, `"` + strings.ReplaceAll(name, `"`, `""`) + `"`} {
		if from := s.find(spelling, "="); from >= 0 {
			return s.body(from, "and")
		}
	}
	return span{-1, -1}
}

// becomes returns the fix that puts another text in the statement's place.
func (s statement) becomes(text string) Fix { return Fix{Replace: s.text, With: text} }

// children returns the writes of a batch, each of which begins with a reserved word.
func (s statement) children(batch *cql.Batch) []statement {
	var children []statement
	line, counted := s.line, 0
	for i, l := range s.lexemes {
		if l.Is("insert") || l.Is("update") || l.Is("delete") {
			line, counted = line+strings.Count(s.text[counted:l.Start()], "\n"), l.Start()
			child := s.with(s.textOf(span{i, s.body(i+1, "insert", "update", "delete", "apply").to}))
			child.line, child.tree = line, batch.Statements[len(children)]
			children = append(children, child)
		}
	}
	return children
}
