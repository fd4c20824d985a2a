package cql

// isReserved reports whether a lower-case word must be quoted to serve as a name.
func isReserved(word string) bool {
	switch word {
	case "add", "allow", "alter", "and", "apply", "asc", "authorize", "batch", "begin", "by",
		"columnfamily", "create", "delete", "desc", "describe", "drop", "entries", "execute", "from",
		"full", "grant", "if", "in", "index", "infinity", "insert", "into", "is", "keyspace", "limit",
		"materialized", "modify", "nan", "norecursive", "not", "null", "of", "on", "or", "order",
		"primary", "rename", "revoke", "schema", "select", "set", "table", "to", "token", "truncate",
		"unlogged", "update", "use", "using", "view", "where", "with":
		return true
	}
	return false
}
