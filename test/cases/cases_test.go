// Package cases_test holds Ebb to the answers recorded from Cassandra in testdata/cases.
// To run one file in one way: go test ./test/cases -run TestCases/articles/request
package cases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// mode is one way to run a case.
type mode struct {
	name          string
	options       script.Options
	likeCassandra bool
}

var modes = []mode{
	{name: "request"},
	{name: "server", options: script.Options{ServerTime: true, Flush: true}},
	{name: "v4", options: script.Options{ServerTime: true, Flush: true, Version: 4}},
	{name: "v3", options: script.Options{ServerTime: true, Flush: true, Version: 3}},
	{name: "like-cassandra", options: script.Options{ServerTime: true, Flush: true}, likeCassandra: true},
	{name: "like-cassandra-now", options: script.Options{Flush: true}, likeCassandra: true},
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("../../testdata/cases/*.cases")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts found: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".cases"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			cases, err := script.Parse(string(text))
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range modes {
				t.Run(m.name, func(t *testing.T) {
					for _, c := range cases {
						t.Run(c.Name, func(t *testing.T) { m.run(t, filepath.Base(file), c) })
					}
				})
			}
		})
	}
}

func (m mode) run(t *testing.T, file string, c script.Case) {
	var options []ebbtest.Option
	if !m.options.ServerTime {
		options = append(options, ebbtest.RealClock())
	}
	if m.likeCassandra {
		options = append(options, ebbtest.LikeCassandra())
	}
	session, err := script.Open(ebbtest.Start(t, options...).Addr(), m.options)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range c.Steps {
		if m.options.Version == 3 && step.LeavesUnset() {
			if len(step.Want) == 0 || strings.HasPrefix(step.Want[0], `["[applied]"`) {
				break // the rest of the case rests on a write that v3 cannot express
			}
			continue
		}
		answer, err := session.Run(step)
		if err != nil {
			t.Fatalf("%s:%d: %s: %v", file, step.Line, step.Text, err)
		}
		if step.Want = m.expected(step.Want); !step.Matches(answer.Lines(step.Types)) {
			t.Errorf("%s:%d:\n%sgot\n> %s", file, step.Line, step, strings.Join(answer.Lines(step.Types), "\n> "))
		}
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}

// expected returns an answer recorded on v5 as Cassandra gives it on the mode's version.
func (m mode) expected(want []string) []string {
	const functionFailure, invalid = "error 0x1400: ", "error 0x2200: "
	if m.options.Version == 3 && len(want) == 1 && strings.HasPrefix(want[0], functionFailure) {
		return []string{invalid + script.Abridge("ERROR FUNCTION_FAILURE: "+strings.TrimPrefix(want[0], functionFailure))}
	}
	return want
}
