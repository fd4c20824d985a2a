package options

import (
	"strconv"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// reader consumes the sub-options of compaction. It keeps the first error, so that a class reads
// as a list of its options in Cassandra's order of checks.
type reader struct {
	unread   map[string]string
	err      error
	warnings []string
}

// text returns the value of key, or standard if it is not given.
func (r *reader) text(key, standard string) string {
	if text, ok := take(r.unread, key); ok {
		return text
	}
	return standard
}

// integer returns the value of key, which must fit in so many bits, or standard.
func (r *reader) integer(key string, bits int, standard int64) int64 {
	text := r.text(key, strconv.FormatInt(standard, 10))
	n, err := strconv.ParseInt(text, 10, bits)
	r.require(err == nil, "%s is not a parsable int (base10) for %s", text, key)
	return n
}

// double returns the value of key, or standard. What is the word for its type in the error.
func (r *reader) double(key, what string, standard float64) float64 {
	text, given := take(r.unread, key)
	if !given {
		return standard
	}
	f, ok := parseDouble(text)
	r.require(ok, "%s is not a parsable %s for %s", text, what, key)
	return f
}

// boolean returns the value of key, or standard. The error's format takes the key and the value.
func (r *reader) boolean(key string, standard bool, format string) bool {
	text := r.text(key, strconv.FormatBool(standard))
	r.require(IsBoolean(text), format, key, text)
	return isTrue(text)
}

// require records an error unless ok holds.
func (r *reader) require(ok bool, format string, args ...any) {
	if !ok && r.err == nil {
		r.err = cqlerr.Configf(format, args...)
	}
}

// unused warns that key has no effect, if it was changed from its default.
func (r *reader) unused(key string, changed bool, reason string) {
	if changed {
		r.warnings = append(r.warnings, noEffect("Compaction option", key, reason))
	}
}
