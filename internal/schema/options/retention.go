package options

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

const retentionOption = "retention"

// minEraseWithin is the shortest deadline, in seconds, that storage can keep.
const minEraseWithin = 10

// The values of Retention.OnViolation and of Retention.Unit. The first of each is the default.
const (
	Reject = "reject"
	Warn   = "warn"

	UnitCell = "cell"
	UnitRow  = "row"
)

// Retention is the retention option, which Cassandra lacks. Times are in seconds. A field is zero
// if its key is not given, so the zero value has no rules. Package policy gives them their meaning.
type Retention struct {
	RequireTTL  bool   `json:"require_ttl,omitzero"`
	MinTTL      int32  `json:"min_ttl,omitzero"`
	MaxTTL      int32  `json:"max_ttl,omitzero"`
	OnViolation string `json:"on_violation,omitzero"`

	Unit string `json:"unit,omitzero"`
	// Column names the column after whose time, by After, a row expires. After may be zero.
	Column string `json:"column,omitzero"`
	After  int32  `json:"after,omitzero"`

	// EraseWithin is the time after its death by which data must be in no file.
	EraseWithin int32 `json:"erase_within,omitzero"`
}

// Map returns the rules that are set, by their keys. ParseRetention undoes it.
func (r Retention) Map() map[string]string {
	m := map[string]string{}
	put := func(key string, given bool, value string) {
		if given {
			m[key] = value
		}
	}
	put("require_ttl", r.RequireTTL, "true")
	put("min_ttl", r.MinTTL != 0, formatInt(r.MinTTL))
	put("max_ttl", r.MaxTTL != 0, formatInt(r.MaxTTL))
	put("on_violation", r.OnViolation != "", r.OnViolation)
	put("unit", r.Unit != "", r.Unit)
	put("column", r.Column != "", r.Column)
	put("after", r.Column != "", formatInt(r.After))
	put("erase_within", r.EraseWithin != 0, formatInt(r.EraseWithin))
	return m
}

// OfWrites returns the rules that act on writes, which are all but EraseWithin.
func (r Retention) OfWrites() Retention {
	r.EraseWithin = 0
	return r
}

// Keys returns the keys of the rules that are set, quoted, for a message.
func (r Retention) Keys() string { return "'" + strings.Join(sortedKeys(r.Map()), "', '") + "'" }

func (r Retention) cql() string { return FormatMap(r.Map()) }

func parseRetention(p cql.Property) (Retention, error) {
	m, err := MapValue(p)
	if err != nil {
		return Retention{}, err
	}
	return ParseRetention(m)
}

// ParseRetention reads the map of the option. It makes the checks that need nothing of the table.
func ParseRetention(m map[string]string) (Retention, error) {
	var r Retention
	for _, key := range sortedKeys(m) {
		if err := r.set(key, m[key]); err != nil {
			return Retention{}, err
		}
	}
	return r, r.checkKeysAgree(m)
}

func (r *Retention) set(key, text string) (err error) {
	switch key {
	case "require_ttl":
		text, err = retentionChoice(key, text, "true", "false")
		r.RequireTTL = isTrue(text)
	case "min_ttl":
		r.MinTTL, err = retentionSeconds(key, text, 1, MaxTTL)
	case "max_ttl":
		r.MaxTTL, err = retentionSeconds(key, text, 1, MaxTTL)
	case "on_violation":
		r.OnViolation, err = retentionChoice(key, text, Reject, Warn)
	case "unit":
		r.Unit, err = retentionChoice(key, text, UnitCell, UnitRow)
	case "column":
		if r.Column = text; text == "" {
			err = invalidRetention(key, text, "the name of a column")
		}
	case "after":
		r.After, err = retentionSeconds(key, text, 0, MaxTTL)
	case "erase_within":
		r.EraseWithin, err = retentionSeconds(key, text, minEraseWithin, math.MaxInt32)
	default:
		err = cqlerr.Configf("Unknown retention key '%s': the keys are 'require_ttl', 'min_ttl', 'max_ttl', 'on_violation', "+
			"'unit', 'column', 'after' and 'erase_within'", key)
	}
	return err
}

func retentionSeconds(key, text string, least, most int32) (int32, error) {
	n, ok := parseInt(text)
	if !ok || n < least || n > most {
		return 0, invalidRetention(key, text, fmt.Sprintf("a whole number of seconds, at least %d and at most %d", least, most))
	}
	return n, nil
}

func retentionChoice(key, text string, choices ...string) (string, error) {
	if choice := strings.ToLower(text); slices.Contains(choices, choice) {
		return choice, nil
	}
	return "", invalidRetention(key, text, "'"+strings.Join(choices, "' or '")+"'")
}

func invalidRetention(key, text, wanted string) error {
	return cqlerr.Configf("Invalid value '%s' for retention key '%s': it must be %s", text, key, wanted)
}

// checkKeysAgree refuses keys that contradict each other, and one that could have no effect.
func (r Retention) checkKeysAgree(given map[string]string) error {
	_, hasAfter := given["after"]
	_, hasRequire := given["require_ttl"]
	switch capped := r.MaxTTL != 0; {
	case capped && r.MinTTL > r.MaxTTL:
		return cqlerr.Configf("Retention key 'min_ttl' (%d) is greater than 'max_ttl' (%d)", r.MinTTL, r.MaxTTL)
	case capped && hasRequire && !r.RequireTTL:
		return cqlerr.Configf("Retention key 'require_ttl' cannot be false beside 'max_ttl', which a write without a TTL violates")
	case r.OnViolation != "" && !r.RequireTTL && r.MinTTL == 0 && !capped:
		return cqlerr.Configf("Retention key 'on_violation' needs a rule to violate: 'require_ttl', 'min_ttl' or 'max_ttl'")
	case r.Column != "" && !hasAfter:
		return cqlerr.Configf("Retention key 'column' needs 'after': the seconds for which a row outlives the time in that column")
	case r.Column == "" && hasAfter:
		return cqlerr.Configf("Retention key 'after' needs 'column': the timestamp or date from which it counts")
	case r.Column != "" && r.Unit == UnitCell:
		return cqlerr.Configf("Retention key 'unit' cannot be 'cell' beside 'column', which expires whole rows")
	case capped && r.After > r.MaxTTL:
		return cqlerr.Configf("Retention key 'after' (%d) is greater than 'max_ttl' (%d)", r.After, r.MaxTTL)
	}
	return nil
}

// CheckDefaultTTL refuses a default_time_to_live that the rules would refuse in a write.
func (r Retention) CheckDefaultTTL(ttl int32) error {
	switch {
	case ttl != 0 && ttl < r.MinTTL:
		return cqlerr.Configf("default_time_to_live (%d) is less than retention key 'min_ttl' (%d)", ttl, r.MinTTL)
	case r.MaxTTL != 0 && ttl > r.MaxTTL:
		return cqlerr.Configf("default_time_to_live (%d) is greater than retention key 'max_ttl' (%d)", ttl, r.MaxTTL)
	}
	return nil
}

// retentionWarnings tells what ALTER TABLE does to the rules, and what it leaves undone.
func (c *TableClause) retentionWarnings(previous, next Table) []string {
	var warnings []string
	if p, replaced := c.properties.get(retentionOption); replaced {
		before := previous.Retention.Map()
		for _, key := range sortedKeys(before) {
			if _, given := p.Map[key]; !given {
				warnings = append(warnings, fmt.Sprintf(
					"Retention key '%s' (was %s) is removed: ALTER TABLE replaces the whole retention map", key, before[key]))
			}
		}
	}
	rules := next.Retention.OfWrites()
	if rules != previous.Retention.OfWrites() || rules != (Retention{}) && next.DefaultTimeToLive != previous.DefaultTimeToLive {
		warnings = append(warnings, "The change of retention affects later writes only, and revives no row. "+
			"Existing data keeps its expiry: use `ebb rewrite` to change that")
	}
	return warnings
}
