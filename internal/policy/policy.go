// Package policy gives the retention option its meaning: which writes break a table's rules, when
// a whole row expires, and who has been writing what. docs/rules.md says the same for users.
//
// It is pure: it does no I/O, and is told the time and what is stored.
package policy

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
)

// Rules are those of one version of a table, which may have none.
type Rules struct {
	table    *schema.Table
	column   *schema.Column
	wholeRow bool
	declared bool
}

// For returns the rules of a table.
func For(t *schema.Table) Rules {
	o := &t.Options
	r := Rules{table: t, declared: o.DefaultTimeToLive > 0 || o.Retention != options.Retention{} && !t.IsCounter()}
	if o.Retention.Column != "" {
		r.column = t.Column(o.Retention.Column)
	}
	r.wholeRow = r.column != nil || o.Retention.Unit == options.UnitRow
	return r
}

// Declared reports whether the schema says anything of the table's retention.
func (r *Rules) Declared() bool { return r.declared }

// WholeRow reports whether each row has one deadline.
func (r *Rules) WholeRow() bool { return r.wholeRow }

// Column returns the column that sets the deadline of each row, or nil.
func (r *Rules) Column() *schema.Column { return r.column }

// Kind is a way in which a write can go against retention.
type Kind uint8

// The kinds of violation.
const (
	None Kind = iota
	// Permanent leaves a value that never expires.
	Permanent
	// Split gives a TTL to part of a row, so that the row may expire in pieces.
	Split
	// TooShort has a TTL under min_ttl, and TooLong one over max_ttl.
	TooShort
	TooLong
	// PastDeadline is to a whole row whose deadline has passed.
	PastDeadline
)

// String returns the kind as system_ebb.violations shows it.
func (k Kind) String() string {
	return [...]string{"none", "permanent", "split", "too_short", "too_long", "past_deadline"}[k]
}

// Kinds is a set of kinds.
type Kinds uint8

// Add puts a kind in the set, and reports whether it is new.
func (s *Kinds) Add(k Kind) bool {
	before := *s
	*s |= 1 << k
	return *s != before
}

// All yields the kinds in order.
func (s Kinds) All(yield func(Kind) bool) {
	for k := None; s>>k != 0; k++ {
		if s>>k&1 != 0 && !yield(k) {
			return
		}
	}
}

// Classify says what is amiss with a value that has a TTL, where zero means no expiry.
func (r *Rules) Classify(ttl int32) Kind {
	switch o := &r.table.Options.Retention; {
	case ttl == 0:
		return Permanent
	case ttl < o.MinTTL:
		return TooShort
	case ttl > o.MaxTTL && o.MaxTTL != 0:
		return TooLong
	}
	return None
}

// Enforce returns what a write's violation draws: a refusal, a warning, or neither.
func (r *Rules) Enforce(kind Kind) (warning string, refusal error) {
	if kind == PastDeadline {
		return fmt.Sprintf("Write to %s has a deadline that is already past, so the row is gone", r.table), nil
	}
	rule, fault := r.broken(kind)
	if rule == "" {
		return "", nil
	}
	message := fmt.Sprintf("Write to %s violates retention rule %s: %s. %s", r.table, rule, fault, r.fix(kind))
	if r.table.Options.Retention.OnViolation == options.Warn {
		return message, nil
	}
	return "", cqlerr.Invalidf("%s", message)
}

// broken names the rule that forbids a kind of violation, if the table has one.
func (r *Rules) broken(kind Kind) (rule, fault string) {
	const permanent = "it would never expire"
	switch o := &r.table.Options.Retention; {
	case kind == TooShort:
		return fmt.Sprintf("'min_ttl' (%d)", o.MinTTL), "it would expire too soon"
	case kind == TooLong:
		return fmt.Sprintf("'max_ttl' (%d)", o.MaxTTL), "it would live too long"
	case kind == Permanent && o.RequireTTL:
		return "'require_ttl'", permanent
	case kind == Permanent && o.MaxTTL != 0:
		return fmt.Sprintf("'max_ttl' (%d)", o.MaxTTL), permanent
	}
	return "", ""
}

func (r *Rules) fix(kind Kind) string {
	o := &r.table.Options
	span := fmt.Sprintf("at least %d", max(o.Retention.MinTTL, 1))
	if o.Retention.MaxTTL != 0 {
		span = fmt.Sprintf("%d to %d", max(o.Retention.MinTTL, 1), o.Retention.MaxTTL)
	}
	switch {
	case r.column != nil && len(r.table.Static) == 0:
		return fmt.Sprintf("Give %s a time that leaves the row %s seconds", r.column, span)
	case r.column != nil && kind != Permanent:
		return fmt.Sprintf("Give %s a time that leaves the row %s seconds, or a static column such a TTL", r.column, span)
	case r.column != nil:
		return fmt.Sprintf("Write static columns on their own, with USING TTL of %s seconds", span)
	case o.DefaultTimeToLive > 0 && !r.wholeRow:
		return fmt.Sprintf("Write with USING TTL of %s seconds, or leave the TTL out or unset to get the table's default", span)
	}
	return fmt.Sprintf("Write with USING TTL of %s seconds", span)
}

// CheckUsingTTL refuses USING TTL, in a statement that writes more than static columns, where a
// column sets the deadline.
func (r *Rules) CheckUsingTTL() error {
	if r.column == nil {
		return nil
	}
	return cqlerr.Invalidf("Cannot use USING TTL on %s: by retention rule 'column' a row expires %d seconds after its %s. Set %[3]s instead",
		r.table, r.table.Options.Retention.After, r.column)
}

// NullTTLWarning returns the warning for a TTL that is bound to null, or "" if that overrides nothing.
func (r *Rules) NullTTLWarning() string {
	ttl := r.table.Options.DefaultTimeToLive
	if ttl == 0 {
		return ""
	}
	return fmt.Sprintf("A TTL bound to null overrides the default_time_to_live (%d) of %s, so the write never expires. "+
		"Leave the TTL unset to get the default, or bind 0 if that is meant", ttl, r.table)
}
