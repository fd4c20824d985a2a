package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Statements returns how many were sent to both servers.
func (r *Report) Statements() int {
	n := 0
	for _, count := range r.Counts {
		n += count.Statements
	}
	return n
}

// Tally returns how many statements differed in an answer or an error code, and how many only in a message.
func (r *Report) Tally() (answers, messages int) {
	for _, d := range r.Differences {
		if d.Aspect == Message {
			messages += d.Count
		} else {
			answers += d.Count
		}
	}
	return answers, messages
}

// String returns a summary.
func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-12s %10s %10s %10s\n", "", "statements", "refused", "with rows")
	for _, kind := range slices.Sorted(maps.Keys(r.Counts)) {
		c := r.Counts[kind]
		fmt.Fprintf(&b, "%-12s %10d %10d %10d\n", kind, c.Statements, c.Refused, c.WithRows)
	}
	for _, failure := range slices.Sorted(maps.Keys(r.Failures)) {
		fmt.Fprintf(&b, "%6d  not compared, as Cassandra failed: %s\n", r.Failures[failure], failure)
	}
	for _, d := range r.Differences {
		fmt.Fprintf(&b, "%6d  %s (case %d)\n", d.Count, d.Title, d.Case)
	}
	answers, messages := r.Tally()
	fmt.Fprintf(&b, "%d statements: %d differ in answer or error code, %d in the error's message only\n", r.Statements(), answers, messages)
	return b.String()
}

// Script returns the examples of all differences as one case script.
func (r *Report) Script() string {
	scripts := make([]string, len(r.Differences))
	for i, d := range r.Differences {
		scripts[i] = d.Script
	}
	return strings.Join(scripts, "\n")
}
