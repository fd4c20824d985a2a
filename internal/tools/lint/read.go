package lint

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/human"
)

// checkRead reports what works on Ebb and fails on Cassandra.
func (l *linter) checkRead(s statement) {
	if l.For == Ebb {
		return
	}
	query := s.tree.(*cql.Select)
	name := s.qualify(query.Table)
	if name.Keyspace == "system_ebb" {
		l.report(s.place, EbbOnly, spell(name), s.becomes(""), "Cassandra has no system_ebb keyspace. Its figures come from nodetool and system_views.")
		return
	}
	t := l.lookup(name)
	l.checkRowFunctions(s, t, spell(name))
	if t != nil && readsFromOldest(query, t) {
		end := s.body(s.find("from"), "order", "limit", "allow").to
		for _, clause := range []int{s.find("group", "by"), s.find("per", "partition", "limit")} {
			if clause >= 0 {
				end = min(end, clause)
			}
		}
		l.report(s.place, TombstoneScan, t.name, s.becomes(s.inserted(end, "AND "+schema.Quote(t.Clustering[0].Name)+" > ?")),
			"This reads a partition as far as its oldest rows, which have expired and stay for %s. Cassandra warns at 1,000 of "+
				"them and fails the read at 100,000. Stop at the oldest row that can be alive.", human.Span(t.grace()))
	}
}

// checkRowFunctions reports row_ttl() and row_writetime(). The fix asks a column instead.
func (l *linter) checkRowFunctions(s statement, t *table, name string) {
	first, edited := -1, s
	for function, instead := range map[string]string{"row_ttl": "ttl", "row_writetime": "writetime"} {
		if i := s.find(function, "(", ")"); i >= 0 && (first < 0 || i < first) {
			first = i
		}
		for i := edited.find(function, "(", ")"); i >= 0 && t != nil && len(t.Regular) > 0; i = edited.find(function, "(", ")") {
			edited = edited.with(edited.replaced(span{i, i + 3}, instead+"("+schema.Quote(t.Regular[0].Name)+")"))
		}
	}
	if first < 0 {
		return
	}
	var fix Fix
	if edited.text != s.text {
		fix = s.becomes(edited.text)
	}
	l.report(s.at(first), EbbOnly, name, fix, "Cassandra cannot show a row marker's TTL or timestamp. Ask a column that every write sets.")
}

// readsFromOldest reports whether a query of whole partitions, ordered by time, walks into their
// expired rows. A date in the partition key bounds those, and so does a LIMIT from the newest end.
func readsFromOldest(query *cql.Select, t *table) bool {
	if !t.expires() || len(t.Clustering) == 0 || !isTime(t.Clustering[0]) || slices.ContainsFunc(t.PartitionKey, isTime) || query.Distinct {
		return false
	}
	order := t.Clustering[0]
	newestFirst := order.Descending
	if len(query.OrderBy) > 0 {
		newestFirst = query.OrderBy[0].Descending
	}
	if newestFirst && (query.Limit != nil || query.PerPartitionLimit != nil) {
		return false
	}
	onPartition := false
	for _, r := range query.Where.Relations {
		onPartition = onPartition || r.Column == t.PartitionKey[0].Name
		if (r.Column == order.Name || slices.Contains(r.Columns, order.Name)) && r.Operator != cql.Less && r.Operator != cql.LessOrEqual {
			return false
		}
	}
	return onPartition
}
