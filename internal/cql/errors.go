package cql

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// bailout carries the first error from deep in the parser to its entry point.
type bailout struct{ err error }

// catch turns a bailout into the error of the function that defers it.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case bailout:
		*err = r.err
	default:
		panic(r)
	}
}

// failf reports a syntax error that Cassandra gives no position.
func failf(format string, args ...any) { panic(bailout{cqlerr.Syntaxf(format, args...)}) }

// unsupported refuses a part of CQL that Ebb leaves out. The feature is named in the plural.
func unsupported(features string) {
	panic(bailout{cqlerr.Invalidf("%s are not supported by Ebb", features)})
}

// unexpected reports that no rule goes on with the current token.
func (p *parser) unexpected() {
	p.failHere(fmt.Sprintf("no viable alternative at input '%s'", p.shown()), "")
}

// expected reports that the current token is not the only one that could come here.
func (p *parser) expected(what string) {
	p.failHere(fmt.Sprintf("mismatched input '%s' expecting %s", p.shown(), what), "")
}

// notAName reports that a name had to come here.
func (p *parser) notAName() {
	if word := p.tok.word(); types.IsReserved(word) {
		p.failHere(fmt.Sprintf("no viable alternative at input '%s'", p.tok.text),
			fmt.Sprintf(`%s is a reserved word; to use it as a name, put it in double quotes: "%s"`, p.tok.text, word))
	}
	p.unexpected()
}

// failHere reports an error at the current token. No rule accepts a malformed token, so each
// arrives here, and what is wrong with it matters more than what the rule wanted.
func (p *parser) failHere(message, hint string) {
	offset := p.tok.start()
	switch p.tok.kind {
	case strayToken:
		message, hint = fmt.Sprintf("no viable alternative at character '%s'", p.shown()), strayHint(p.tok.text)
	case unclosedToken:
		closer, what := closerOf(p.tok.text)
		message = "mismatched character '<EOF>' expecting " + closer
		hint = fmt.Sprintf("the %s that begins at %s does not end", what, p.position(offset))
		offset = len(p.text)
	case endToken:
	default:
		message += " (" + p.snippet() + ")"
	}
	if hint != "" {
		message += ": " + hint
	}
	failf("%s %s", p.position(offset), message)
}

func strayHint(character string) string {
	switch character {
	case "‘", "’":
		return "this is a curly quote; a string takes straight single quotes (')"
	case "“", "”":
		return `this is a curly quote; a string takes straight single quotes ('), and a name straight double ones (")`
	case "`":
		return `a name is quoted with double quotes (")`
	case "\u00a0":
		return "this is a non-breaking space"
	}
	return ""
}

// closerOf says what would have ended an unclosed token, and what the token is.
func closerOf(text string) (closer, what string) {
	switch {
	case text[0] == '\'':
		return "'''", "string"
	case text[0] == '$':
		return "'$'", "string"
	case text[0] == '"':
		return `'"'`, "quoted name"
	case text[1] == '*':
		return "'*'", "comment"
	}
	return "a line break", "comment"
}

// origin is how much of a script precedes the text: whole lines, then characters.
type origin struct{ lines, characters int }

// position names an offset as ANTLR does: lines count from one, and characters from zero.
func (p *parser) position(offset int) string {
	before := p.text[:offset]
	breaks := strings.Count(before, "\n")
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	if breaks == 0 {
		column += p.origin.characters
	}
	return fmt.Sprintf("line %d:%d", p.origin.lines+breaks+1, column)
}

// maxShown bounds each piece of the text that an error quotes.
const maxShown = 200

// shown returns the current token as an error quotes it.
func (p *parser) shown() string {
	text := p.tok.text
	switch p.tok.kind {
	case endToken:
		return "<EOF>"
	case stringToken:
		text = p.tok.unquoted()
	}
	if len(text) > maxShown {
		text = text[:maxShown] + "..."
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// snippet shows the current token in brackets after the ten before it. As in Cassandra, the space
// between two tokens counts as one.
func (p *parser) snippet() string {
	var starts [10]int // a ring
	count, end := 0, 0
	for t := scan(p.text, 0); ; t = scan(p.text, end) {
		if t.start() > end {
			starts[count%len(starts)] = end
			count++
		}
		if t.end >= p.tok.end {
			break
		}
		starts[count%len(starts)], end = t.start(), t.end
		count++
	}
	from := max(starts[count%len(starts)], p.tok.start()-maxShown)
	snippet := strings.ToValidUTF8(p.text[from:p.tok.start()], "") + "[" + p.shown() + "]"
	if from > 0 {
		snippet = "..." + snippet
	}
	if p.tok.end < len(p.text) {
		snippet += "..."
	}
	return strings.ReplaceAll(snippet, "\n", "")
}
