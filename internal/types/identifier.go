package types

import (
	"math"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// MaxNameLength is the most bytes that the native protocol can carry in a name.
const MaxNameLength = math.MaxUint16

// CheckName refuses a name that would not reach a client whole.
func CheckName(name string) error {
	if len(name) > MaxNameLength {
		return cqlerr.Invalidf(`Names must not be more than %d bytes long (got %d bytes for "%.40s...")`, MaxNameLength, len(name), name)
	}
	return nil
}

// QuoteIdentifier puts a name in double quotes unless it is a lower-case word and not reserved.
func QuoteIdentifier(name string) string {
	if isPlainWord(name) && !IsReserved(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func isPlainWord(name string) bool {
	for i, c := range []byte(name) {
		if (c < 'a' || c > 'z') && (i == 0 || c != '_' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != ""
}

// IsReserved reports whether a word, in lower case, must be quoted to serve as a name.
func IsReserved(word string) bool {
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
