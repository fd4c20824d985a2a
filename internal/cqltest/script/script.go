// Package script reads, writes and runs case scripts: CQL statements with the answers recorded from
// Cassandra. The format is described in scripts/cqlcases.py, which records them, and this package
// must show each answer exactly as that program does.
package script

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// DefaultPage is the page size of a statement without @page.
	DefaultPage = 5000
	// Unset is the bound value that leaves a marker unset.
	Unset = `"UNSET"`
)

// Case is a run of steps in a keyspace of its own.
type Case struct {
	Name  string
	Steps []Step
}

// Step is a statement with the directives before it, or one of @wait, @flush, @compact and @batch.
type Step struct {
	Text        string
	Bind        []json.RawMessage // nil unless the statement is prepared
	Page        int               // zero: no paging
	Pause       int               // seconds that pass after the first page
	Timestamp   *int64            // the protocol's default timestamp
	Consistency string            // empty: ONE
	Types       bool              // the answer shows types
	Entries     []Step            // of @batch

	Want []string // the recorded answer, without "> "
	Line int      // of Text in its file
}

// Parse reads the cases of a script.
func Parse(text string) ([]Case, error) {
	var cases []Case
	next := Step{Page: DefaultPage}
	var queue []Step
	queued := false
	for i, line := range strings.Split(text, "\n") {
		word, rest, _ := strings.Cut(line, " ")
		if strings.HasPrefix(line, "==") {
			cases = append(cases, Case{Name: strings.TrimSpace(line[2:])})
			continue
		}
		if line == "" || line[0] == '#' || len(cases) == 0 {
			continue
		}
		c := &cases[len(cases)-1]
		switch {
		case word == ">" && len(c.Steps) > 0:
			last := &c.Steps[len(c.Steps)-1]
			last.Want = append(last.Want, rest)
		case word == "@queue":
			queued = true
		case word == "@wait" || word == "@flush" || word == "@compact":
			c.Steps = append(c.Steps, Step{Text: line, Line: i + 1})
		case line[0] == '@' && word != "@batch":
			if err := next.direct(word, rest); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
		default:
			if next.Text, next.Line = line, i+1; queued {
				queue = append(queue, next)
			} else {
				next.Entries, queue = queue, nil
				c.Steps = append(c.Steps, next)
			}
			next, queued = Step{Page: DefaultPage}, false
		}
	}
	return cases, nil
}

// stringOrNonFinite matches a JSON string, or one of the numbers that only Python's JSON has.
var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

func (s *Step) direct(word, rest string) (err error) {
	switch word {
	case "@bind":
		rest = stringOrNonFinite.ReplaceAllStringFunc(rest, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return `"` + match + `"`
		})
		err = json.Unmarshal([]byte(rest), &s.Bind)
	case "@page":
		s.Page, err = strconv.Atoi(rest)
	case "@pause":
		s.Pause, err = strconv.Atoi(rest)
	case "@timestamp":
		err = json.Unmarshal([]byte(rest), &s.Timestamp)
	case "@consistency":
		s.Consistency = rest
	case "@types":
		s.Types = true
	default:
		err = fmt.Errorf("unknown directive %s", word)
	}
	return err
}

// LeavesUnset reports whether the step needs unset values, which came with protocol v4.
func (s Step) LeavesUnset() bool {
	return slices.ContainsFunc(s.Bind, isUnset) || slices.ContainsFunc(s.Entries, Step.LeavesUnset)
}

func isUnset(value json.RawMessage) bool { return string(value) == Unset }

// String returns the case as a script has it.
func (c Case) String() string {
	var b strings.Builder
	b.WriteString("== " + c.Name + "\n")
	for _, step := range c.Steps {
		b.WriteString(step.String())
	}
	return b.String()
}

// String returns the step's lines, its recorded answer included.
func (s Step) String() string {
	var b strings.Builder
	for _, entry := range s.Entries {
		b.WriteString("@queue\n" + entry.String())
	}
	if s.Bind != nil {
		values := make([]string, len(s.Bind))
		for i, value := range s.Bind {
			values[i] = string(value)
		}
		fmt.Fprintf(&b, "@bind %s\n", array(values))
	}
	if s.Page != DefaultPage && !strings.HasPrefix(s.Text, "@") {
		fmt.Fprintf(&b, "@page %d\n", s.Page)
	}
	if s.Pause != 0 {
		fmt.Fprintf(&b, "@pause %d\n", s.Pause)
	}
	if s.Timestamp != nil {
		fmt.Fprintf(&b, "@timestamp %d\n", *s.Timestamp)
	}
	if s.Consistency != "" {
		fmt.Fprintf(&b, "@consistency %s\n", s.Consistency)
	}
	if s.Types {
		b.WriteString("@types\n")
	}
	b.WriteString(s.Text + "\n")
	for _, line := range s.Want {
		b.WriteString("> " + line + "\n")
	}
	return b.String()
}
