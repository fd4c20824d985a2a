package cql

// Every function here takes a word in lower case.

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
