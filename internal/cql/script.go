package cql

import (
	"strings"
	"unicode/utf8"
)

// Piece is one statement of a script, as text.
type Piece struct {
	// Text runs from the first word to the semicolon, or else to the last word. It holds the
	// comments in between.
	Text string
	// Line counts from one and Column, in characters, from zero, as in a syntax error.
	Line, Column int
	// Complete is false for a last piece that more text could continue.
	Complete bool
	// Command marks a command of cqlsh, such as CONSISTENCY or COPY, which no server takes.
	Command bool
}

// Parse parses the piece. The positions in its errors are those of the script.
func (p Piece) Parse() (Parsed, error) { return parseAt(p.Text, origin{p.Line - 1, p.Column}) }

// Split cuts a script into statements as cqlsh does, without judging them. A statement ends at a
// semicolon, a batch at the one after APPLY BATCH, and a DESCRIBE or any command of cqlsh but COPY
// at the end of its line at the latest.
func Split(script string) []Piece {
	script = strings.TrimPrefix(script, "\ufeff")
	var pieces []Piece
	line, column, counted := 1, 0, 0
	for t := scanScript(script, 0); t.kind != endToken; {
		end := t.end
		if t.kind != ';' {
			passed := script[counted:t.start()]
			if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
				line, column, passed = line+strings.Count(passed, "\n"), 0, passed[i+1:]
			}
			column, counted = column+utf8.RuneCountInString(passed), t.start()

			piece := Piece{Line: line, Column: column, Command: isCommand(t.word())}
			end, piece.Complete = endOfPiece(script, t)
			piece.Text = script[t.start():end]
			pieces = append(pieces, piece)
		}
		t = scanScript(script, end)
	}
	return pieces
}

// endOfPiece returns the offset just past the piece that begins with first.
func endOfPiece(script string, first token) (end int, complete bool) {
	word := first.word()
	endsWithLine := word == "desc" || word == "describe" || isCommand(word) && word != "copy"
	inBatch := word == "begin"
	for t := first; ; {
		next := scanScript(script, t.end)
		inBatch = inBatch && !t.is("apply")
		switch {
		case t.kind == ';' && !(inBatch && continuesBatch(next)):
			return t.end, true
		case next.kind == endToken:
			return t.end, endsWithLine && t.kind != unclosedToken
		case endsWithLine && strings.Contains(script[t.end:next.start()], "\n"):
			return t.end, true
		}
		t = next
	}
}

// continuesBatch keeps a batch that lacks its APPLY BATCH from swallowing the rest of the script.
func continuesBatch(t token) bool {
	return t.kind == endToken || t.is("insert") || t.is("update") || t.is("delete") || t.is("apply")
}

func isCommand(word string) bool {
	switch word {
	case "capture", "clear", "cls", "consistency", "copy", "debug", "elapsed", "exit", "expand", "help", "history",
		"login", "paging", "quit", "serial", "show", "source", "tracing", "unicode":
		return true
	}
	return false
}

// scanScript is scan, but lets a comment on the last line go without its line break.
func scanScript(script string, offset int) token {
	t := scan(script, offset)
	if t.kind == unclosedToken && (strings.HasPrefix(t.text, "--") || strings.HasPrefix(t.text, "//")) {
		return token{kind: endToken, end: len(script)}
	}
	return t
}

// Lexeme is a word, constant or symbol as written. A tree keeps no positions, so this is for
// tools that point into a statement or edit it.
type Lexeme struct{ token token }

// Lexemes returns the lexemes of any text, without its spaces and comments.
func Lexemes(text string) []Lexeme {
	var lexemes []Lexeme
	for t := scanScript(text, 0); t.kind != endToken; t = scanScript(text, t.end) {
		lexemes = append(lexemes, Lexeme{t})
	}
	return lexemes
}

// Text returns the lexeme as written, quotes included.
func (l Lexeme) Text() string { return l.token.text }

// Start returns the offset of the lexeme's first byte.
func (l Lexeme) Start() int { return l.token.start() }

// End returns the offset just past the lexeme.
func (l Lexeme) End() int { return l.token.end }

// Is reports whether l is the symbol or the unquoted word, which is given in lower case.
func (l Lexeme) Is(text string) bool { return l.token.text == text || l.token.word() == text }
