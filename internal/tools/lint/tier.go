package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/human"
)

// checkMixed reports a TTL that is more than a window away from the table's. The fix sends the write
// to a table of its own tier.
func (l *linter) checkMixed(w *write) {
	t := w.table
	window := t.window()
	if l.For == Ebb || window == 0 || w.ttl == 0 || max(w.ttl-t.ttl(), t.ttl()-w.ttl) <= window {
		return
	}
	tier := spell(cql.Name{Keyspace: w.name.Keyspace, Name: t.Name + "_" + human.Exact(w.ttl)})
	nameAt := 1
	if w.is(0, "insert") {
		nameAt = 2
	}
	nameSpan := span{nameAt, nameAt + 1}
	if w.is(nameAt+1, ".") {
		nameSpan.to += 2
	}
	fix := w.becomes(w.replaced(nameSpan, tier))
	fix.Run = t.createTier(tier, w.ttl)
	l.report(w.at(w.ttlOption().from), MixedTTL, t.name, fix,
		"This write lives for %s and others in the table for %s. A time window is dropped only when its longest-lived row has "+
			"expired. Give each lifetime a table of its own, and read from both.", human.Span(w.ttl), human.Span(t.ttl()))
}

// createTier returns the statement that creates a table like t for another TTL.
func (t *table) createTier(name string, ttl int64) string {
	var b strings.Builder
	fmt.Fprintf(&b, "CREATE TABLE IF NOT EXISTS %s (\n", name)
	for _, c := range t.Columns {
		static := ""
		if c.Kind == schema.Static {
			static = " STATIC"
		}
		fmt.Fprintf(&b, "  %s %s%s,\n", schema.Quote(c.Name), c.Type, static)
	}
	key := append([]string{"(" + strings.Join(quoted(t.PartitionKey), ", ") + ")"}, quoted(t.Clustering)...)
	fmt.Fprintf(&b, "  PRIMARY KEY (%s)\n) WITH ", strings.Join(key, ", "))
	if order := quoted(t.Clustering); slices.ContainsFunc(t.Clustering, func(c *schema.Column) bool { return c.Descending }) {
		for i, c := range t.Clustering {
			order[i] += map[bool]string{false: " ASC", true: " DESC"}[c.Descending]
		}
		fmt.Fprintf(&b, "CLUSTERING ORDER BY (%s)\n  AND ", strings.Join(order, ", "))
	}
	fmt.Fprintf(&b, "default_time_to_live = %d AND gc_grace_seconds = %d AND read_repair = 'NONE'\n  AND compaction = %s;",
		ttl, t.grace(), fittingCompaction(ttl, t.Options.Compaction))
	return b.String()
}

func quoted(columns []*schema.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = schema.Quote(c.Name)
	}
	return names
}
