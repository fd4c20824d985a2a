package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/human"
	"github.com/ebbdb/ebb/internal/types"
)

// table is a table as the sources leave it, with what their writes show of its use.
type table struct {
	*schema.Table
	name    string // as a fix spells it
	created statement
	setBy   map[string]statement // the last statement that set each option
	// foreignCompaction means that the class is unknown, and so Options does not hold it.
	foreignCompaction bool

	longestStated int64 // of the TTLs that writes state as constants
	boundTTL      bool
	updated       bool
	deleted       bool
	// toldToGuard keeps one fix for the table from being reported at each of its writes.
	toldToGuard bool
}

// resolve ties each write to its table, and returns the tables in the order of their names.
func (l *linter) resolve() []*table {
	var tables []*table
	for name, t := range l.tables {
		if t.Table = l.catalog.Table(name.Keyspace, name.Name); t.Table != nil {
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *table) int { return strings.Compare(a.name, b.name) })

	for _, w := range l.writes {
		if w.table = l.lookup(w.name); w.table == nil {
			continue
		}
		t := w.table
		if w.validTTL() {
			t.longestStated = max(t.longestStated, w.ttl)
		}
		t.boundTTL = t.boundTTL || w.bound
		switch w.tree.(type) {
		case *cql.Update:
			t.updated = true
		case *cql.Delete:
			t.deleted = true
		}
	}
	return tables
}

func (t *table) defaultTTL() int64 { return int64(t.Options.DefaultTimeToLive) }
func (t *table) grace() int64      { return int64(t.Options.GCGraceSeconds) }

// ttl returns how long the table's rows are meant to live, or zero if nothing says.
func (t *table) ttl() int64 {
	switch {
	case t.IsCounter():
		return 0
	case t.Options.Retention.After > 0:
		return int64(t.Options.Retention.After)
	case t.defaultTTL() > 0:
		return t.defaultTTL()
	}
	return t.longestStated
}

func (t *table) expires() bool { return t.ttl() > 0 || t.boundTTL && !t.IsCounter() }

// window returns the length of the table's time windows, or zero if it has none.
func (t *table) window() int64 { return t.Options.Compaction.Strategy().WindowSeconds }

func isTime(c *schema.Column) bool {
	return c.Type == types.Timestamp || c.Type == types.TimeUUID || c.Type == types.Date || c.Type == types.Time
}

// at returns the line that last set an option, or else the one that created the table.
func (t *table) at(option string) place {
	if s, ok := t.setBy[option]; ok {
		return s.at(s.property(option).from)
	}
	return t.created.place
}

func (t *table) alter(option string, value any) Fix {
	return Fix{Run: fmt.Sprintf("ALTER TABLE %s WITH %s = %v;", t.name, option, value)}
}

// addRule returns the fix that adds a retention key. It repeats the others, since ALTER replaces the map.
func (t *table) addRule(key, value string) Fix {
	rules := t.Options.Retention.Map()
	rules[key] = value
	return t.alter("retention", options.FormatMap(rules))
}

func (l *linter) checkTable(t *table) {
	if l.For == Ebb {
		l.checkGraceOnEbb(t)
		return
	}
	l.checkRetentionOption(t)
	l.checkGrace(t)
	if !t.foreignCompaction {
		l.checkCompaction(t)
	}
	if reason, fitting := l.overflow(t.defaultTTL()); reason != "" {
		var fix Fix
		if fitting > 0 {
			fix = t.alter("default_time_to_live", fitting)
		}
		l.report(t.at("default_time_to_live"), Expiry2038, t.name, fix, "%s", reason)
	}
}

// overflow says why Cassandra refuses a TTL, or will within a year, and which TTL would last that
// year. The reason is empty if all is well.
func (l *linter) overflow(ttl int64) (reason string, fitting int64) {
	const limit = int64(plan.MaxExpiry2038)
	room := limit - l.Now.Unix() - human.Year
	if ttl <= max(room, 0) {
		return "", 0
	}
	when := "already refuses such writes"
	if first := time.Unix(limit-ttl, 0).UTC(); first.After(l.Now) {
		when = "will refuse such writes from " + first.Format("2 January 2006")
	}
	if fitting = room / human.Year * human.Year; fitting <= 0 {
		fitting = max(room/human.Day*human.Day, 0)
	}
	return fmt.Sprintf("A TTL of %s reaches past 19 January 2038, and Cassandra %s. Either take a 5.0 cluster to "+
		"storage_compatibility_mode NONE, which moves the limit to 2106, or keep the data for less time.", human.Span(ttl), when), fitting
}

// checkRetentionOption reports the option that Cassandra lacks, and what has to be done without it.
func (l *linter) checkRetentionOption(t *table) {
	s, ok := t.setBy["retention"]
	if !ok {
		return
	}
	fix := s.becomes(s.withoutOption(s.property("retention")))
	if s.live {
		fix = t.alter("retention", "{}")
	}
	instead := map[string]string{
		"require_ttl":  "refuse a write without a TTL",
		"min_ttl":      "refuse a TTL that is too short",
		"max_ttl":      "refuse a TTL that is too long",
		"unit":         "write every column whenever it changes one",
		"column":       "work out each row's TTL from its date",
		"erase_within": "see to erasure, by compaction on a schedule or by destroying a key",
	}
	var duties []string
	for _, key := range slices.Sorted(maps.Keys(t.Options.Retention.Map())) {
		if duty, ok := instead[key]; ok {
			duties = append(duties, fmt.Sprintf("%s (%s)", duty, key))
		}
	}
	reason := "Cassandra has no retention option, and refuses a table with one."
	if len(duties) > 0 {
		reason += " There the application has to " + strings.Join(duties, "; ") + "."
	}
	l.report(t.at("retention"), EbbOnly, t.name, fix, "%s", reason)
}
