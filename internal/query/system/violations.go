package system

import (
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
)

// violations has a row for each statement, client and kind of violation that a table has counted.
func violations(ledger *policy.Ledger) source {
	return source{live: true, fill: func(l *loader) {
		for t := range l.tables(schema.UserKeyspace) {
			for _, c := range ledger.Tally(t).Counts() {
				statement, client := c.Statement, c.Client.String()
				if statement == "" {
					statement, client = "(others)", "(others)"
				} else if !c.Client.IsValid() {
					client = "(embedded)"
				}
				l.add(values{
					"keyspace_name": text(t.Keyspace), "table_name": text(t.Name),
					"kind": text(c.Kind.String()), "statement": text(statement), "client": text(client),
					"applied": bigint(c.Applied), "refused": bigint(c.Refused), "last_seen": bigint(int64(c.LastSeen) * 1000),
				})
			}
		}
	}}
}
