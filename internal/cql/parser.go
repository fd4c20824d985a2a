package cql

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// MaxDepth bounds the height of a term, selector or type, so that whatever walks a tree may
// recurse. Each bracket and each operator of a chain is a level.
const MaxDepth = 200

// Parse parses one statement, which may end in semicolons. Its error is a syntax error, or else
// refuses a feature that Ebb leaves out.
func Parse(text string) (Parsed, error) { return parseAt(text, origin{}) }

func parseAt(text string, at origin) (parsed Parsed, err error) {
	defer catch(&err)
	p := newParser(text)
	p.origin = at
	statement := p.parseStatement()
	for p.tok.kind == ';' {
		p.next()
	}
	p.expectEnd()
	return Parsed{Statement: statement, Markers: p.markers}, nil
}

// ParseType parses a type, such as map<text, frozen<address>>.
func ParseType(text string) (t *Type, err error) {
	defer catch(&err)
	p := newParser(text)
	parsed := p.parseType()
	p.expectEnd()
	return parsed, nil
}

// parser descends recursively, with a few tokens of lookahead and no backtracking. It leaves at
// the first error, by a panic that its entry points catch.
type parser struct {
	text    string
	origin  origin
	tok     token // the next token to be consumed
	markers []*Marker

	depth   int // of the node being parsed
	deepest int // of any node in the innermost chain of operators

	constants []Constant // unused ones, allocated together
}

func newParser(text string) *parser {
	text = strings.TrimPrefix(text, "\ufeff")
	return &parser{text: text, tok: scan(text, 0)}
}

func (p *parser) next() { p.tok = scan(p.text, p.tok.end) }

// peek returns the token that lies n after the current one.
func (p *parser) peek(n int) token {
	t := p.tok
	for range n {
		t = scan(p.text, t.end)
	}
	return t
}

// accept consumes the current token if it is of a kind.
func (p *parser) accept(kind tokenKind) bool {
	if p.tok.kind != kind {
		return false
	}
	p.next()
	return true
}

// expect consumes a one-character symbol.
func (p *parser) expect(symbol tokenKind) {
	if !p.accept(symbol) {
		p.expected(fmt.Sprintf("'%c'", symbol))
	}
}

// acceptWord consumes the current token if it is the keyword.
func (p *parser) acceptWord(keyword string) bool {
	if !p.tok.is(keyword) {
		return false
	}
	p.next()
	return true
}

// expectWords consumes each of the keywords in turn.
func (p *parser) expectWords(keywords ...string) {
	for _, keyword := range keywords {
		if !p.acceptWord(keyword) {
			p.expected("K_" + strings.ToUpper(keyword))
		}
	}
}

// acceptPhrase consumes the keywords if the first is there, and then requires the others.
func (p *parser) acceptPhrase(first string, others ...string) bool {
	if !p.acceptWord(first) {
		return false
	}
	p.expectWords(others...)
	return true
}

func (p *parser) acceptIfExists() bool    { return p.acceptPhrase("if", "exists") }
func (p *parser) acceptIfNotExists() bool { return p.acceptPhrase("if", "not", "exists") }
func (p *parser) acceptTable() bool       { return p.acceptWord("table") || p.acceptWord("columnfamily") }
func (p *parser) acceptKeyspace() bool    { return p.acceptWord("keyspace") || p.acceptWord("schema") }

func (p *parser) expectEnd() {
	if p.tok.kind != endToken {
		p.expected("EOF")
	}
}

// descend enters a level of nesting, and ascend leaves it.
func (p *parser) descend() {
	p.depth++
	p.reach(p.depth)
}

func (p *parser) ascend() { p.depth-- }

// reach records that the tree has a node at a depth.
func (p *parser) reach(depth int) {
	if depth > MaxDepth {
		p.failHere(fmt.Sprintf("more than %d levels of nesting or chained operators", MaxDepth), "")
	}
	p.deepest = max(p.deepest, depth)
}

// parseList parses one or more items with commas between them.
func parseList[T any](p *parser, parseItem func(*parser) T) []T {
	return parseRest(p, parseItem(p), parseItem)
}

// parseRest is parseList after the first item.
func parseRest[T any](p *parser, first T, parseItem func(*parser) T) []T {
	if p.tok.kind != ',' {
		return []T{first}
	}
	items := append(make([]T, 0, 4), first)
	for p.accept(',') {
		items = append(items, parseItem(p))
	}
	return items
}

// parseTuple parses one or more items in parentheses.
func parseTuple[T any](p *parser, parseItem func(*parser) T) []T {
	p.expect('(')
	items := parseList(p, parseItem)
	p.expect(')')
	return items
}

// parseEnclosed parses any number of items between two symbols.
func parseEnclosed[T any](p *parser, opener, closer tokenKind, parseItem func(*parser) T) []T {
	p.expect(opener)
	if p.accept(closer) {
		return nil
	}
	items := parseList(p, parseItem)
	p.expect(closer)
	return items
}

// parseConjunction parses one or more items with AND between them.
func parseConjunction[T any](p *parser, parseItem func(*parser) T) []T {
	items := []T{parseItem(p)}
	for p.acceptWord("and") {
		items = append(items, parseItem(p))
	}
	return items
}

func (p *parser) parseName() string {
	name := p.tok.name()
	if name == "" {
		p.notAName()
	}
	if err := types.CheckName(name); err != nil {
		panic(bailout{err})
	}
	p.next()
	return name
}

// parseColumn parses a column's name where Cassandra also allows the empty one.
func (p *parser) parseColumn() string {
	if p.tok.text == `""` {
		p.next()
		return ""
	}
	return p.parseName()
}

// parseNameOf parses the name of a keyspace, table or index, as what says.
func (p *parser) parseNameOf(what string) string {
	if p.tok.kind == '?' {
		if p.peek(1).kind == '.' {
			what = "keyspace"
		}
		failf("Bind variables cannot be used for %s names", what)
	}
	return p.parseName()
}

// parseQualifiedName parses [keyspace.]name for a table or an index.
func (p *parser) parseQualifiedName(what string) Name {
	first := p.parseNameOf(what)
	if p.accept('.') {
		return Name{Keyspace: first, Name: p.parseNameOf(what)}
	}
	return Name{Name: first}
}

func (p *parser) parseTableName() Name      { return p.parseQualifiedName("table") }
func (p *parser) parseKeyspaceName() string { return p.parseNameOf("keyspace") }

// parseQualifier parses the "keyspace." before the name of a type or a function, if it is there.
func (p *parser) parseQualifier() string {
	if p.peek(1).kind != '.' {
		return ""
	}
	keyspace := p.parseName()
	p.next()
	return keyspace
}
