package options

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// properties is a WITH clause.
type properties []cql.Property

func (ps properties) get(name string) (cql.Property, bool) {
	for _, p := range ps {
		if p.Name == name {
			return p, true
		}
	}
	return cql.Property{}, false
}

func (ps properties) has(name string) bool {
	_, ok := ps.get(name)
	return ok
}

// CheckNames refuses a property whose name is not among the known ones.
func CheckNames(list []cql.Property, known ...string) error {
	for _, p := range list {
		if !slices.Contains(known, p.Name) {
			return cqlerr.Syntaxf("Unknown property '%s'", p.Name)
		}
	}
	return nil
}

// MapValue returns a copy of the value of a property that must be a map.
func MapValue(p cql.Property) (map[string]string, error) {
	if p.Map == nil {
		return nil, cqlerr.Syntaxf("Invalid value for property '%s'. It should be a map.", p.Name)
	}
	return maps.Clone(p.Map), nil
}

func stringValue(p cql.Property) (string, error) {
	if p.Map != nil {
		return "", cqlerr.Syntaxf("Invalid value for property '%s'. It should be a string", p.Name)
	}
	return p.Value, nil
}

func boolValue(p cql.Property) (bool, error) {
	text, err := stringValue(p)
	if err != nil {
		return false, err
	}
	switch strings.ToLower(text) {
	case "1", "true", "yes":
		return true, nil
	case "0", "false", "no":
		return false, nil
	}
	return false, cqlerr.Syntaxf("Invalid boolean value %s for '%s'. Positive values can be '1', 'true' or 'yes'. "+
		"Negative values can be '0', 'false' or 'no'.", text, p.Name)
}

func intValue(p cql.Property) (int32, error) {
	text, err := stringValue(p)
	if err != nil {
		return 0, err
	}
	n, ok := parseInt(text)
	if !ok {
		return 0, cqlerr.Syntaxf("Invalid integer value %s for '%s'", text, p.Name)
	}
	return n, nil
}

func doubleValue(p cql.Property) (float64, error) {
	text, err := stringValue(p)
	if err != nil {
		return 0, err
	}
	f, ok := parseDouble(text)
	if !ok {
		return 0, cqlerr.Syntaxf("Invalid double value %s for '%s'", text, p.Name)
	}
	return f, nil
}

func parseInt(text string) (int32, bool) {
	n, err := strconv.ParseInt(text, 10, 32)
	return int32(n), err == nil
}

var doubleSyntax = regexp.MustCompile(`^\s*(?:(NaN|[+-]?Infinity)|([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[dDfF]?)\s*$`)

// parseDouble reads a number as Java does.
func parseDouble(text string) (float64, bool) {
	m := doubleSyntax.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	f, _ := strconv.ParseFloat(m[1]+m[2], 64) // only a range error is left, and it gives an infinity
	return f, true
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isTrue(text string) bool { return strings.EqualFold(text, "true") }

// IsBoolean reports whether the value of a sub-option is true or false, in any case.
func IsBoolean(text string) bool { return isTrue(text) || strings.EqualFold(text, "false") }

func formatInt(n int32) string { return strconv.Itoa(int(n)) }

func formatDouble(f float64) string { return types.Double.Format(types.AppendDouble(nil, f)) }

// FormatMap returns m as a CQL literal, sorted by key.
func FormatMap[M ~map[string]string](m M) string {
	return "{" + strings.Join(formatEntries(m), ", ") + "}"
}

func formatEntries(m map[string]string) []string {
	var entries []string
	for _, key := range sortedKeys(m) {
		entries = append(entries, cql.QuoteString(key)+": "+cql.QuoteString(m[key]))
	}
	return entries
}

// FormatKeys returns the keys of m as Cassandra's messages list them: [a, b].
func FormatKeys(m map[string]string) string { return "[" + strings.Join(sortedKeys(m), ", ") + "]" }

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

// take removes a key from m and returns its value.
func take(m map[string]string, key string) (string, bool) {
	value, ok := m[key]
	delete(m, key)
	return value, ok
}

// qualify puts a Java class that is named without a package into pkg, which ends with a dot.
func qualify(class, pkg string) string {
	if strings.Contains(class, ".") {
		return class
	}
	return pkg + class
}
