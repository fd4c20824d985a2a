package options

import (
	"fmt"
	"math"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

const retentionOption = "retention"

// minEraseWithin is the shortest deadline, in seconds, that storage can keep.
const minEraseWithin = 10

// Retention is the retention option, which Cassandra lacks. The zero value has no rules.
type Retention struct {
	// EraseWithin is the seconds after its death by which data must be in no file, or zero.
	EraseWithin int32 `json:"erase_within,omitzero"`
}

// Map returns the rules that are set, by their keys.
func (r Retention) Map() map[string]string {
	m := map[string]string{}
	if r.EraseWithin != 0 {
		m["erase_within"] = formatInt(r.EraseWithin)
	}
	return m
}

func (r Retention) cql() string { return FormatMap(r.Map()) }

func parseRetention(p cql.Property) (Retention, error) {
	m, err := MapValue(p)
	if err != nil {
		return Retention{}, err
	}
	var r Retention
	for _, key := range sortedKeys(m) {
		switch key {
		case "erase_within":
			r.EraseWithin, err = retentionSeconds(key, m[key], minEraseWithin)
		default:
			err = cqlerr.Configf("Unknown retention key '%s': the only key is 'erase_within'", key)
		}
		if err != nil {
			return Retention{}, err
		}
	}
	return r, nil
}

func retentionSeconds(key, text string, least int32) (int32, error) {
	n, ok := parseInt(text)
	if !ok || n < least {
		return 0, cqlerr.Configf("Invalid value '%s' for retention key '%s': it must be a whole number of seconds, at least %d and at most %d",
			text, key, least, math.MaxInt32)
	}
	return n, nil
}

// removalWarnings names each rule of previous that r lacks.
func (r Retention) removalWarnings(previous Retention) []string {
	var warnings []string
	before, after := previous.Map(), r.Map()
	for _, key := range sortedKeys(before) {
		if _, kept := after[key]; !kept {
			warnings = append(warnings, fmt.Sprintf(
				"Retention key '%s' (was %s) is removed: ALTER TABLE replaces the whole retention map", key, before[key]))
		}
	}
	return warnings
}
