package cql

import (
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// tokenKind is the class of a token. A one-character symbol is its own kind.
type tokenKind byte

const (
	endToken tokenKind = iota
	wordToken
	quotedNameToken
	stringToken
	integerToken
	floatToken
	signedWordToken // -NaN or -Infinity
	uuidToken
	hexToken
	durationToken
	lessOrEqualToken
	greaterOrEqualToken
	notEqualToken
	plusEqualToken
	minusEqualToken
	rangeToken
	strayToken    // a character that begins no token
	unclosedToken // a string, quoted name or comment that runs to the end of the text
)

// token is a stretch of the text. Words are not classified: most keywords can also be names, so
// the parser asks what it needs to know where it needs it.
type token struct {
	text string // as written, quotes included
	end  int    // the offset just past it
	kind tokenKind
}

func (t token) start() int { return t.end - len(t.text) }

// is reports whether t is the keyword, which is given in lower case.
func (t token) is(keyword string) bool {
	return t.kind == wordToken && len(t.text) == len(keyword) && hasPrefixFold(t.text, keyword)
}

// word returns a word in lower case, and "" for any other token.
func (t token) word() string {
	if t.kind != wordToken {
		return ""
	}
	return strings.ToLower(t.text)
}

// name returns the internal form of the name that t stands for, or "" if it is not a name.
func (t token) name() string {
	if t.kind == quotedNameToken {
		return t.unquoted()
	}
	if word := t.word(); !types.IsReserved(word) {
		return word
	}
	return ""
}

// unquoted returns the content of a string or a quoted name.
func (t token) unquoted() string {
	inner := t.text[1 : len(t.text)-1]
	switch quote := t.text[0]; {
	case quote == '$':
		return inner[1 : len(inner)-1]
	case strings.IndexByte(inner, quote) < 0:
		return inner
	case quote == '"':
		return strings.ReplaceAll(inner, `""`, `"`)
	}
	return strings.ReplaceAll(inner, "''", "'")
}

// constant returns the constant that t stands for, if it is one.
func (t token) constant() (Constant, bool) {
	switch t.kind {
	case stringToken:
		return Constant{StringConstant, t.unquoted()}, true
	case integerToken:
		return Constant{IntegerConstant, t.text}, true
	case uuidToken:
		return Constant{UUIDConstant, t.text}, true
	case hexToken:
		return Constant{HexConstant, t.text}, true
	case durationToken:
		return Constant{DurationConstant, t.text}, true
	case floatToken:
		return Constant{FloatConstant, t.text}, true
	case wordToken:
		switch {
		case t.is("true"), t.is("false"):
			return Constant{BooleanConstant, t.text}, true
		case t.is("nan"):
			return Constant{FloatConstant, "NaN"}, true
		case t.is("infinity"):
			return Constant{FloatConstant, "Infinity"}, true
		}
	case signedWordToken:
		if hasPrefixFold(t.text[1:], "nan") {
			return Constant{FloatConstant, "NaN"}, true
		}
		return Constant{FloatConstant, "-Infinity"}, true
	}
	return Constant{}, false
}

// hasPrefixFold reports whether s begins with the lower-case letters of prefix, in either case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if s[i]|0x20 != prefix[i] {
			return false
		}
	}
	return true
}
