package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema/options"
)

const curlyQuotes = "‘’“”"

// parse returns a statement with its tree. If it has an error, that is reported, and the result is
// what its author must have meant, where that can be told: none, one or, if a quote was left open,
// several statements.
func (l *linter) parse(s statement, piece cql.Piece) []statement {
	parsed, err := piece.Parse()
	switch {
	case err == nil:
		s.tree = parsed.Statement
		return []statement{s}
	case isUnsupported(err):
		return l.passOver(s, err)
	case s.live:
		l.skipped++
		return nil
	}
	at, reason := s.place, err.Error()
	var column int
	if _, err := fmt.Sscanf(reason, "line %d:%d", &at.line, &column); err == nil {
		_, reason, _ = strings.Cut(strings.TrimPrefix(reason, "line "), " ")
	}
	var fix Fix
	var mended []statement
	for _, text := range mendings(s) {
		if mended = s.parseAll(text); mended != nil {
			fix = s.becomes(text)
			break
		}
	}
	// The parser may trip on something else first, or run on past a curly quote that should close a string.
	if i := strings.IndexAny(s.text, curlyQuotes); i >= 0 && !strings.Contains(reason, "curly") && !strings.ContainsAny(fix.With, curlyQuotes) {
		line := s.line + strings.Count(s.text[:i], "\n")
		if strings.Contains(reason, "does not end") {
			at.line = line
		}
		reason += fmt.Sprintf("; line %d has a curly quote, where CQL takes only straight ones", line)
	}
	l.report(at, Syntax, "", fix, "This does not parse: %s.", reason)
	return mended
}

// parsed returns the statement with another text and its tree, which is nil unless the text parses.
func (s statement) parsed(text string) (statement, bool) {
	parsed, err := cql.Parse(text)
	s.tree = parsed.Statement
	return s.with(text), err == nil
}

// parseAll returns the statements of a text that stands in the place of s, or nil if one has an error.
func (s statement) parseAll(text string) []statement {
	var all []statement
	for _, piece := range cql.Split(text) {
		if piece.Command {
			continue
		}
		next, ok := s.parsed(piece.Text)
		if !ok {
			return nil
		}
		next.line += piece.Line - 1
		all = append(all, next)
	}
	return all
}

// mendings returns guesses at a statement that does not parse, the most careful first. They undo what
// word processors and web pages do to CQL, drop a pasted prompt, and quote a column named token.
func mendings(s statement) []string {
	if prompt := s.find(">"); s.is(0, "cqlsh") && prompt > 0 {
		s = s.with(strings.TrimSpace(s.text[s.lexemes[prompt].End():]))
	}
	var outside, everywhere []string
	for _, double := range []string{`"`, "'"} {
		straighten := strings.NewReplacer("‘", "'", "’", "'", "“", double, "”", double, "\u00a0", " ")
		outside = append(outside, s.mapped(func(i int) string {
			if text := s.lexemes[i].Text(); text[0] != '\'' && text[0] != '"' && text[0] != '$' {
				return straighten.Replace(text)
			}
			return s.lexemes[i].Text()
		}))
		everywhere = append(everywhere, straighten.Replace(s.text))
	}
	guesses := slices.Concat(outside, everywhere)
	for i, guess := range guesses {
		g := s.with(guess)
		guesses[i] = g.mapped(func(i int) string {
			if g.is(i, "token") && !g.is(i+1, "(") {
				return `"token"`
			}
			return g.lexemes[i].Text()
		})
	}
	return guesses
}

// mapped returns the text with each lexeme replaced by what edit returns for it.
func (s statement) mapped(edit func(i int) string) string {
	var b strings.Builder
	end := 0
	for i, l := range s.lexemes {
		b.WriteString(s.text[end:l.Start()] + edit(i))
		end = l.End()
	}
	return b.String() + s.text[end:]
}

// recase returns the text with the keys, classes and units of its option maps in the letter case
// that Cassandra demands of them, unlike the rest of CQL.
func recase(s statement) string {
	values := []string{
		string(options.SizeTiered), string(options.Leveled), string(options.TimeWindow), string(options.Unified),
		"SimpleStrategy", "NetworkTopologyStrategy", "MINUTES", "HOURS", "DAYS",
	}
	return s.mapped(func(i int) string {
		text := s.lexemes[i].Text()
		if s.is(i+1, ":") && (strings.Contains(text, "_") || strings.EqualFold(text, "'class'")) {
			return strings.ToLower(text)
		}
		for _, value := range values {
			if s.is(i-1, ":") && strings.EqualFold(text, "'"+value+"'") {
				return "'" + value + "'"
			}
		}
		return text
	})
}

// passOver deals with a statement that Cassandra takes and Ebb does not. A table is still judged,
// without its masks or COMPACT STORAGE.
func (l *linter) passOver(s statement, err error) []statement {
	plain, ok := s.parsed(withoutForeignClauses(s))
	fix := s.becomes("")
	if ok {
		fix.With = plain.text
	}
	switch {
	case l.For == Ebb && s.live:
		l.report(s.place, Unsupported, "", fix, "%v: %s ...", err, s.textOf(span{0, min(s.body(0, "as", "(", "with").to, 8)}))
	case l.For == Ebb && !ok && s.find("password") >= 0: // a fix would quote it
		l.report(s.place, Unsupported, "", Fix{}, "%v. Remove the statement.", err)
	case l.For == Ebb:
		l.report(s.place, Unsupported, "", fix, "%v.", err)
	case !ok:
		l.skipped++
	}
	if !ok {
		return nil
	}
	return []statement{plain}
}

func withoutForeignClauses(s statement) string {
	if i := s.find("compact", "storage"); i > 0 && (s.is(i-1, "with") || s.is(i-1, "and")) {
		s = s.with(s.withoutOption(span{i, i + 2}))
	}
	masked, depth := false, 0
	return s.mapped(func(i int) string {
		lexeme := s.lexemes[i]
		switch {
		case !masked:
			masked, depth = s.is(i, "masked", "with"), 0
		case lexeme.Is("("):
			depth++
		case depth > 0 && lexeme.Is(")"):
			depth--
		case depth == 0:
			masked = !slices.ContainsFunc([]string{",", ")", ";", "primary"}, lexeme.Is)
		}
		if masked {
			return ""
		}
		return lexeme.Text()
	})
}
