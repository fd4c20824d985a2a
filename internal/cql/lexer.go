package cql

import (
	"strings"
	"unicode/utf8"
)

// scan returns the first token of text at or after an offset. It has no state, so looking ahead
// is just calling it again.
func scan(text string, offset int) token {
	for {
		for offset < len(text) && isSpace(text[offset]) {
			offset++
		}
		s := text[offset:]
		if s == "" {
			return token{kind: endToken, end: offset}
		}
		switch n := commentLength(s); {
		case n < 0:
			return token{kind: unclosedToken, text: s, end: len(text)}
		case n > 0:
			offset += n
		default:
			kind, n := scanToken(s)
			return token{kind: kind, text: s[:n], end: offset + n}
		}
	}
}

// commentLength returns the length of the comment that s begins with: zero if there is none, and
// negative if it does not end. As in Cassandra, even a comment on the last line needs its line break.
func commentLength(s string) int {
	if len(s) < 2 {
		return 0
	}
	switch s[:2] {
	case "--", "//":
		return strings.IndexAny(s, "\r\n")
	case "/*":
		if n := strings.Index(s[2:], "*/"); n >= 0 {
			return n + len("/**/")
		}
		return -1
	}
	return 0
}

// scanToken returns the kind and the length of the token that s begins with.
func scanToken(s string) (tokenKind, int) {
	switch c := s[0]; {
	case isUUID(s):
		return uuidToken, len(uuidPattern)
	case isLetter(c):
		n := wordLength(s)
		if iso := isoDurationLength(s); iso >= n {
			return durationToken, iso
		}
		return wordToken, n
	case c == '0' && hasPrefixFold(s[1:], "x"):
		return hexToken, skip(s, 2, isHex)
	case isDigit(c):
		return scanNumber(s, 0)
	case c == '\'':
		return scanQuoted(s, stringToken)
	case c == '"':
		return scanQuoted(s, quotedNameToken)
	case c == '-':
		return scanMinus(s)
	case strings.HasPrefix(s, "$$"):
		if n := strings.Index(s[2:], "$$"); n >= 0 {
			return stringToken, n + len("$$$$")
		}
		return unclosedToken, len(s)
	}
	return scanSymbol(s)
}

func scanSymbol(s string) (tokenKind, int) {
	switch s[:min(2, len(s))] {
	case "<=":
		return lessOrEqualToken, 2
	case ">=":
		return greaterOrEqualToken, 2
	case "!=":
		return notEqualToken, 2
	case "+=":
		return plusEqualToken, 2
	case "-=":
		return minusEqualToken, 2
	case "..":
		return rangeToken, 2
	}
	switch s[0] {
	case '(', ')', '[', ']', '{', '}', ',', '.', ';', ':', '?', '=', '<', '>', '+', '-', '*', '/', '%':
		return tokenKind(s[0]), 1
	}
	_, n := utf8.DecodeRuneInString(s)
	return strayToken, n
}

// scanQuoted scans up to the quote that matches s[0]. A doubled quote stands for itself.
func scanQuoted(s string, kind tokenKind) (tokenKind, int) {
	for n := 1; ; n++ {
		i := strings.IndexByte(s[n:], s[0])
		if i < 0 {
			return unclosedToken, len(s)
		}
		n += i + 1
		if n == len(s) || s[n] != s[0] {
			return kind, n
		}
	}
}

// scanMinus makes a minus sign part of the constant that it touches, so "a-1" is not a subtraction.
func scanMinus(s string) (tokenKind, int) {
	rest := s[1:]
	if rest != "" && isDigit(rest[0]) {
		return scanNumber(s, 1)
	}
	if n := isoDurationLength(rest); n > 0 {
		return durationToken, 1 + n
	}
	if word := rest[:wordLength(rest)]; strings.EqualFold(word, "nan") || strings.EqualFold(word, "infinity") {
		return signedWordToken, 1 + len(word)
	}
	return scanSymbol(s)
}

// scanNumber scans an integer, a float or a duration such as 1h30m, whose digits begin at s[first].
func scanNumber(s string, first int) (tokenKind, int) {
	if n := durationEnd(s, first); n > first {
		return durationToken, n
	}
	kind, n := integerToken, skip(s, first, isDigit)
	// In "1..2" the dots are a range, and in "1...2" the first belongs to the number.
	if rest := s[n:]; strings.HasPrefix(rest, ".") && (!strings.HasPrefix(rest, "..") || strings.HasPrefix(rest, "...")) {
		kind, n = floatToken, skip(s, n+1, isDigit)
	}
	if hasPrefixFold(s[n:], "e") {
		digits := n + 1
		if digits < len(s) && (s[digits] == '+' || s[digits] == '-') {
			digits++
		}
		if end := skip(s, digits, isDigit); end > digits {
			return floatToken, end
		}
	}
	return kind, n
}

// durationEnd returns where the run of quantities and units that begins at s[n] ends.
func durationEnd(s string, n int) int {
	for {
		digits := skip(s, n, isDigit)
		unit := unitLength(s[digits:])
		if digits == n || unit == 0 {
			return n
		}
		n = digits + unit
	}
}

func unitLength(s string) int {
	if rest, ok := strings.CutPrefix(s, "µ"); ok && hasPrefixFold(rest, "s") {
		return len("µs")
	}
	if s == "" || !isLetter(s[0]) {
		return 0
	}
	for _, unit := range [...]string{"mo", "ms", "us", "ns", "y", "w", "d", "h", "m", "s"} {
		if hasPrefixFold(s, unit) {
			return len(unit)
		}
	}
	return 0
}

// isoDurationLength returns the length of the ISO 8601 duration that s begins with, or zero.
func isoDurationLength(s string) int {
	if !strings.HasPrefix(s, "P") {
		return 0
	}
	if pattern := "P9999-99-99T99:99:99"; matches(s, pattern) {
		return len(pattern)
	}
	if n := skipDesignators(s, 1, "W"); n > 1 {
		return n
	}
	n := skipDesignators(s, 1, "YMD")
	if strings.HasPrefix(s[n:], "T") {
		if end := skipDesignators(s, n+1, "HMS"); end > n+1 {
			return end
		}
	}
	if n == 1 {
		return 0
	}
	return n
}

// skipDesignators skips quantities followed by any of the designators, in their order.
func skipDesignators(s string, n int, designators string) int {
	for _, designator := range []byte(designators) {
		if end := skip(s, n, isDigit); end > n && end < len(s) && s[end] == designator {
			n = end + 1
		}
	}
	return n
}

const uuidPattern = "ffffffff-ffff-ffff-ffff-ffffffffffff"

func isUUID(s string) bool { return len(s) > 8 && s[8] == '-' && matches(s, uuidPattern) }

// matches reports whether s begins with the pattern, in which 9 is any digit and f any hex digit.
func matches(s, pattern string) bool {
	if len(s) < len(pattern) {
		return false
	}
	for i, want := range []byte(pattern) {
		if c := s[i]; c != want && (want != '9' || !isDigit(c)) && (want != 'f' || !isHex(c)) {
			return false
		}
	}
	return true
}

func wordLength(s string) int { return skip(s, 0, isWordByte) }

// skip returns the offset of the first byte from s[n] on that is outside a class.
func skip(s string, n int, class func(byte) bool) int {
	for n < len(s) && class(s[n]) {
		n++
	}
	return n
}

func isSpace(c byte) bool    { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isDigit(c byte) bool    { return c-'0' < 10 }
func isLetter(c byte) bool   { return (c|0x20)-'a' < 26 }
func isHex(c byte) bool      { return isDigit(c) || (c|0x20)-'a' < 6 }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
