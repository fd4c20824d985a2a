package script

import (
	"regexp"
	"slices"
	"strings"
)

// crashed matches the answer of a Cassandra that met an exception which it did not expect.
var crashed = regexp.MustCompile("^error 0x(0000|1[35]00: .*UNKNOWN)")

// Matches reports whether the lines are the recorded answer. A syntax error need only be one, as
// Cassandra's are worded by its parser generator. Where Cassandra crashed, any refusal will do.
func (s Step) Matches(got []string) bool {
	const syntaxError = "error 0x2000:"
	return slices.EqualFunc(s.Want, got, func(want, got string) bool {
		switch {
		case strings.HasPrefix(want, syntaxError):
			return strings.HasPrefix(got, syntaxError)
		case crashed.MatchString(want) && strings.HasPrefix(got, "error 0x2"):
			return true
		case strings.HasPrefix(want, "error "):
			return SameMessage(want, got)
		}
		return Steady(want) == Steady(got)
	})
}

// Steady gives the JSON functions one spelling. Cassandra names each by whichever it met first for the type.
func Steady(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "system.tojson", "system.to_json"), "system.fromjson", "system.from_json")
}

// unsteady matches where a message of Cassandra's starts to vary from one run to the next: at a list
// of overloads, which is in no order, or where Java prints an object's address or a buffer's state.
// It also matches the words of Java's own libraries, which Ebb does not copy.
var unsteady = regexp.MustCompile(`signatures: |[\w.$]+@[0-9a-f]{5,8}\b|java\.nio\.\w+\[|Error decoding JSON string: |com\.fasterxml\.|class java\.`)

// SameMessage reports whether an error's message is Cassandra's, as far as that is always the same.
func SameMessage(cassandra, other string) bool {
	cassandra, other = Steady(cassandra), Steady(other)
	if at := unsteady.FindStringIndex(cassandra); at != nil {
		return strings.HasPrefix(other, cassandra[:at[0]])
	}
	return cassandra == other
}
