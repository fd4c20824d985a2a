package cql

import "strings"

// Name is the name of a table, type, index or function.
type Name struct {
	Keyspace string // empty unless written
	Name     string
}

// String prints the name without quotes.
func (n Name) String() string {
	if n.Keyspace == "" {
		return n.Name
	}
	return n.Keyspace + "." + n.Name
}

// Quoted prints the name so that it parses again.
func (n Name) Quoted() string {
	if n.Keyspace == "" {
		return QuoteIdentifier(n.Name)
	}
	return QuoteIdentifier(n.Keyspace) + "." + QuoteIdentifier(n.Name)
}

// QuoteIdentifier puts a name in double quotes unless it is a lower-case word and not reserved.
func QuoteIdentifier(name string) string {
	if isPlainWord(name) && !isReserved(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteString returns the string constant that stands for s.
func QuoteString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func isPlainWord(name string) bool {
	for i, c := range []byte(name) {
		if (c < 'a' || c > 'z') && (i == 0 || c != '_' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != ""
}
