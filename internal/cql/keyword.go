package cql

// Every function here takes a word in lower case.

// isReserved reports whether a word must be quoted to serve as a name.
func isReserved(word string) bool {
	switch word {
	case "add", "allow", "alter", "and", "apply", "asc", "authorize", "batch", "begin", "by",
		"columnfamily", "create", "delete", "desc", "describe", "drop", "entries", "execute", "false",
		"from", "full", "grant", "if", "in", "index", "infinity", "insert", "into", "is", "keyspace",
		"limit", "materialized", "modify", "nan", "norecursive", "not", "null", "of", "on", "or",
		"order", "primary", "rename", "revoke", "schema", "select", "set", "table", "to", "token",
		"true", "truncate", "unlogged", "update", "use", "using", "view", "where", "with":
		return true
	}
	return false
}

func isNativeType(word string) bool {
	switch word {
	case "ascii", "bigint", "blob", "boolean", "counter", "date", "decimal", "double", "duration",
		"float", "inet", "int", "smallint", "text", "time", "timestamp", "timeuuid", "tinyint", "uuid",
		"varchar", "varint":
		return true
	}
	return false
}

// isSelectorKeyword reports whether a word, though it may name a column, has a meaning of its own
// in a SELECT clause, and so cannot name a function or a type.
func isSelectorKeyword(word string) bool {
	switch word {
	case "cast", "distinct", "json", "maxwritetime", "ttl", "writetime":
		return true
	}
	return false
}

// isFutureType reports whether Cassandra keeps a word for a native type to come.
func isFutureType(word string) bool {
	switch word {
	case "bitstring", "byte", "complex", "enum", "interval", "macaddr":
		return true
	}
	return false
}

// isKeyword reports whether a word is one of the grammar's unreserved keywords.
func isKeyword(word string) bool {
	switch word {
	case "access", "aggregate", "aggregates", "all", "ann", "as", "called", "cidrs", "cluster",
		"clustering", "columnfamilies", "compact", "contains", "count", "custom", "datacenters",
		"default", "exists", "filtering", "finalfunc", "frozen", "function", "functions", "group",
		"hashed", "identity", "initcond", "input", "internals", "key", "keys", "keyspaces", "language",
		"like", "list", "login", "map", "masked", "mbean", "mbeans", "nologin", "nosuperuser", "only",
		"options", "partition", "password", "per", "permission", "permissions", "replace", "returns",
		"role", "roles", "select_masked", "sfunc", "static", "storage", "stype", "superuser", "tables",
		"trigger", "tuple", "type", "types", "unmask", "unset", "user", "users", "values", "vector":
		return true
	}
	return isNativeType(word) || isSelectorKeyword(word)
}
