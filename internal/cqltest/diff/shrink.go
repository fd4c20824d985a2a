package diff

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltest/gen"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// schemaName matches the names that the generator gives to tables, user types and indexes.
var schemaName = regexp.MustCompile(`\b[tui][0-9]+\b`)

// bearingOnLast returns the last action after those that can bear on its answer: changes to the parts
// of the schema that it uses, and writes to its tables since they were last truncated.
func bearingOnLast(history []gen.Action) []gen.Action {
	last := history[len(history)-1]
	named := map[string]bool{}
	need := func(a gen.Action) {
		for _, name := range schemaName.FindAllString(a.String(), -1) {
			named[name] = true
		}
	}
	need(last)
	wholeSchema := len(named) == 0
	open := slices.Clone(last.Tables)
	kept := []gen.Action{last}
	for _, a := range slices.Backward(history[:len(history)-1]) {
		touches := slices.ContainsFunc(a.Tables, func(t string) bool { return slices.Contains(open, t) })
		switch {
		case a.Kind == gen.Truncate:
			open = slices.DeleteFunc(open, func(t string) bool { return t == a.Tables[0] })
		case a.Kind == gen.Schema, a.Kind == gen.Upkeep && len(open) > 0:
			kept = append(kept, a)
		case a.Pause > 0 && len(open) > 0:
			kept = append(kept, gen.Action{Step: script.Step{Text: fmt.Sprint("@wait ", a.Pause)}, Kind: gen.Upkeep})
		case a.Kind.Writes() && touches:
			kept = append(kept, a)
			need(a)
		}
	}
	bears := func(a gen.Action) bool {
		return a.Kind != gen.Schema || wholeSchema || slices.ContainsFunc(schemaName.FindAllString(a.Text, -1), func(name string) bool { return named[name] })
	}
	for _, a := range kept {
		if a.Kind == gen.Schema && bears(a) {
			need(a)
		}
	}
	slices.Reverse(kept)
	return append(slices.DeleteFunc(kept[:len(kept)-1], func(a gen.Action) bool { return !bears(a) }), last)
}

// shrinker looks for fewer actions that end in the same difference.
type shrinker struct {
	*run
	difference *Difference
	replays    int
}

// unshrunk returns actions as a script in which only the last has its answer.
func unshrunk(title string, actions []gen.Action, cassandra, ebb script.Answer) string {
	c := script.Case{Name: title}
	for _, a := range actions {
		c.Steps = append(c.Steps, a.Step)
	}
	last := &c.Steps[len(c.Steps)-1]
	*last = recorded(*last, cassandra)
	return c.String() + remarks(*last, cassandra, ebb)
}

// shrink shortens the difference's script.
func (r *run) shrink(d *Difference) error {
	if r.cfg.Replays == 0 {
		return nil
	}
	s := &shrinker{run: r, difference: d}
	last := len(d.actions) - 1
	schemaOnly := slices.DeleteFunc(slices.Clone(d.actions[:last]), func(a gen.Action) bool { return a.Kind != gen.Schema })
	ok, err := s.try(append(schemaOnly, d.actions[last]))
	if !ok && err == nil {
		ok, err = s.try(d.actions)
	}
	if d.Repeats = ok; !ok {
		d.Script += "# This did not differ again.\n"
		return err
	}
	for size := len(d.actions); size > 1 && err == nil; {
		size = (size + 1) / 2
		err = s.dropRuns(size)
	}
	return err
}

// dropRuns tries leaving out each run of that many actions, but for the creation of tables and types.
func (s *shrinker) dropRuns(size int) error {
	d := s.difference
	for end := len(d.actions) - 1; end > 0 && s.replays < s.cfg.Replays; end -= size {
		start := max(0, end-size)
		needed := slices.DeleteFunc(slices.Clone(d.actions[start:end]), func(a gen.Action) bool { return !creates(a) })
		if len(needed) < end-start {
			if _, err := s.try(slices.Concat(d.actions[:start], needed, d.actions[end:])); err != nil {
				return err
			}
		}
	}
	return nil
}

var creation = regexp.MustCompile(`^CREATE (TABLE t|TYPE u)[0-9]`)

func creates(a gen.Action) bool { return creation.MatchString(a.Text) }

// try replays actions from scratch, and makes them the example if they end in the same difference.
func (s *shrinker) try(actions []gen.Action) (ok bool, err error) {
	s.replays++
	d := s.difference
	p, err := s.open(d.Case)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, p.close()) }()
	c := script.Case{Name: d.Title}
	for i, a := range actions {
		cassandra, ebb, err := p.run(a)
		if err != nil {
			return false, err
		}
		found := compare(a.Step, cassandra, ebb)
		if i < len(actions)-1 {
			c.Steps = append(c.Steps, recorded(a.Step, cassandra))
		} else if found == d.signature {
			a.Types = found.aspect == Types
			c.Steps = append(c.Steps, recorded(a.Step, cassandra))
			d.actions, d.Script = actions, trimmed(c).String()+remarks(a.Step, cassandra, ebb)
			return true, nil
		}
	}
	return false, nil
}

// trimmed returns the case without the steps before the last that were refused, or that create what nothing uses.
func trimmed(c script.Case) script.Case {
	last := c.Steps[len(c.Steps)-1]
	kept, uses := []script.Step{last}, last.String()
	wholeSchema := !schemaName.MatchString(last.Text) && len(last.Entries) == 0
	for _, step := range slices.Backward(c.Steps[:len(c.Steps)-1]) {
		refused := len(step.Want) == 1 && strings.HasPrefix(step.Want[0], "error 0x2")
		unused := creation.MatchString(step.Text) && !slices.Contains(schemaName.FindAllString(uses, -1), schemaName.FindString(step.Text))
		if !refused && (!unused || wholeSchema) {
			kept, uses = append(kept, step), uses+step.String()
		}
	}
	slices.Reverse(kept)
	return script.Case{Name: c.Name, Steps: kept}
}

// recorded returns the step with its answer, and with its values in plain notation where that is exact.
func recorded(step script.Step, a script.Answer) script.Step {
	step.Want, step.Bind = a.Lines(step.Types), slices.Clone(step.Bind)
	for i, value := range step.Bind {
		if a.Prepared == nil || i >= len(a.Prepared.Variables) || value[0] != '{' {
			continue
		}
		t := a.Prepared.Variables[i].Type
		raw, _ := script.Encode(t, value)
		plain := json.RawMessage(script.Decode(t, raw))
		if again, err := script.Encode(t, plain); err == nil && bytes.Equal(again, raw) {
			step.Bind[i] = plain
		}
	}
	return step
}

// remarks returns Ebb's answer as comments, with what a script's notation would not show.
func remarks(step script.Step, cassandra, ebb script.Answer) string {
	lines := ebb.Lines(step.Types)
	switch {
	case !slices.Equal(lines, cassandra.Lines(step.Types)):
	case ebb.Err != nil:
		lines = []string{message(ebb), "in place of", message(cassandra)}
	default:
		lines = []string{particularsOf(ebb), "in place of", particularsOf(cassandra)}
	}
	return "# Ebb: " + strings.Join(lines, "\n#      ") + "\n"
}

func particularsOf(a script.Answer) string {
	text := fmt.Sprintf("kind %d, change %v, pages %v, columns %v, rows %x", a.Kind, a.Change, a.Pages, a.Columns, a.Rows)
	if a.Prepared != nil {
		text += fmt.Sprintf(", markers %v, partition key %v", a.Prepared.Variables, a.Prepared.PartitionKey)
	}
	return text
}
