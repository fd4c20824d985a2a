package options

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// The options in this file have no effect in Ebb. They are checked and kept as Cassandra would
// keep them, so that a schema can move between the two.

func parseCaching(p cql.Property) (map[string]string, error) {
	m, err := MapValue(p)
	if err != nil {
		return nil, err
	}
	caching := map[string]string{"keys": "NONE", "rows_per_partition": "NONE"}
	if text, ok := take(m, "keys"); ok {
		if caching["keys"] = strings.ToUpper(text); caching["keys"] != "ALL" && caching["keys"] != "NONE" {
			return nil, cqlerr.Configf("Invalid value '%s' for caching sub-option 'keys': only 'ALL' and 'NONE' are allowed", text)
		}
	}
	if text, ok := take(m, "rows_per_partition"); ok {
		if caching["rows_per_partition"], err = parseCachedRows(text); err != nil {
			return nil, err
		}
	}
	if len(m) > 0 {
		return nil, cqlerr.Configf("Invalid caching sub-options %s: only 'keys' and 'rows_per_partition' are allowed", FormatKeys(m))
	}
	return caching, nil
}

func parseCachedRows(text string) (string, error) {
	n, ok := parseInt(text)
	switch word := strings.ToUpper(text); {
	case word == "ALL" || word == "NONE":
		return word, nil
	case !ok || !isDigits(text):
		return "", cqlerr.Configf("Invalid value '%s' for caching sub-option 'rows_per_partition': "+
			"only 'ALL', 'NONE', and integer values are allowed", text)
	case n == 0:
		return "NONE", nil
	case n == math.MaxInt32:
		return "ALL", nil
	}
	return formatInt(n), nil
}

// parseMemtable accepts the configurations in the cassandra.yaml that Cassandra ships.
func parseMemtable(p cql.Property) (string, error) {
	name, err := stringValue(p)
	if err == nil && name != "default" && name != "skiplist" && name != "trie" {
		err = cqlerr.Configf(`Memtable configuration "%s" not found.`, name)
	}
	return name, err
}

func parseReadRepair(p cql.Property) (string, error) {
	text, err := stringValue(p)
	strategy := strings.ToUpper(text)
	if err == nil && strategy != "BLOCKING" && strategy != "NONE" {
		err = cqlerr.Configf("Invalid value %s for option 'read_repair': only 'BLOCKING' and 'NONE' are allowed", text)
	}
	return strategy, err
}

var (
	percentilePolicy = regexp.MustCompile(`(?i)^([0-9.]+)p(?:ercentile)?$`)
	fixedPolicy      = regexp.MustCompile(`(?i)^([0-9.]+)ms$`)
	hybridPolicy     = regexp.MustCompile(`(?i)^(MIN|MAX)\(([0-9.]+[a-z]+)\s*,\s*([0-9.]+[a-z]+)\)$`)
)

// parseRetryPolicy reads speculative_retry or additional_write_policy. Cassandra's messages name
// the first in either case.
func parseRetryPolicy(p cql.Property) (string, error) {
	text, err := stringValue(p)
	if err != nil {
		return "", err
	}
	switch strings.ToUpper(text) {
	case "ALWAYS":
		return "ALWAYS", nil
	case "NEVER", "NONE":
		return "NEVER", nil
	}
	if m := hybridPolicy.FindStringSubmatch(text); m != nil {
		return parseHybridPolicy(text, m[1], m[2], m[3])
	}
	policy, _, err := parseDelayPolicy(text)
	return policy, err
}

func parseHybridPolicy(text, function, first, second string) (string, error) {
	a, aKind, aErr := parseDelayPolicy(first)
	b, bKind, bErr := parseDelayPolicy(second)
	switch {
	case aErr != nil || bErr != nil:
		return "", invalidRetryPolicy(text)
	case aKind == bKind:
		return "", cqlerr.Configf("%v: MIN()/MAX() arguments should be of different types, but both are of type %s",
			invalidRetryPolicy(text), aKind)
	case aKind == "FIXED":
		a, b = b, a
	}
	return strings.ToUpper(function) + "(" + a + "," + b + ")", nil
}

// parseDelayPolicy reads a percentile, such as 99p, or a fixed delay, such as 50ms.
func parseDelayPolicy(text string) (policy, kind string, err error) {
	if m := fixedPolicy.FindStringSubmatch(text); m != nil {
		if millis, ok := parseDouble(m[1]); ok {
			return formatInt(int32(min(millis, math.MaxInt32))) + "ms", "FIXED", nil
		}
	}
	if m := percentilePolicy.FindStringSubmatch(text); m != nil {
		if percentile, ok := parseDouble(m[1]); ok && (percentile <= 0 || percentile >= 100) {
			return "", "", cqlerr.Configf("Invalid value %s for PERCENTILE option 'speculative_retry': must be between (0.0 and 100.0)", text)
		} else if ok {
			digits := strings.TrimRight(strconv.FormatFloat(percentile, 'f', 4, 64), "0")
			return strings.TrimSuffix(digits, ".") + "p", "PERCENTILE", nil
		}
	}
	return "", "", invalidRetryPolicy(text)
}

func invalidRetryPolicy(text string) error {
	return cqlerr.Configf("Invalid value %s for option 'speculative_retry'", text)
}
