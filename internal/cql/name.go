package cql

import (
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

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
		return types.QuoteIdentifier(n.Name)
	}
	return types.QuoteIdentifier(n.Keyspace) + "." + types.QuoteIdentifier(n.Name)
}

// QuoteString returns the string constant that stands for s.
func QuoteString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
