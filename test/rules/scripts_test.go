// Package rules_test tests the retention option, which Cassandra lacks, from the outside.
//
// The scripts in testdata/ebb have the format of those in testdata/cases, but their answers are
// written from docs/rules.md and not recorded. An answer starts with its warnings, as "warning: ...",
// and in any line of it "..." stands for any text. Each case starts at 2030-01-01 00:00 UTC.
package rules_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/query/plan"
)

func wall() time.Time { return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) }

func TestScripts(t *testing.T) {
	files, err := filepath.Glob("../../testdata/ebb/*.cases")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts found: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		cases, err := script.Parse(string(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			name := filepath.Base(file)
			t.Run(name+"/"+c.Name, func(t *testing.T) { runCase(t, name, c, "") })
			t.Run(name+"/"+c.Name+", flushing", func(t *testing.T) { runCase(t, name, c, "@flush") })
		}
	}
}

// runCase runs the steps of a case, and after each of them another if one is given.
func runCase(t *testing.T, file string, c script.Case, between string) {
	address := serve(t, file == "like-cassandra.cases")
	session, err := script.Open(address, script.Options{ServerTime: true, Flush: true, KeepPrepared: true, Keyspace: "ks"})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range c.Steps {
		answer, err := session.Run(step)
		if err == nil && between != "" {
			_, err = session.Run(script.Step{Text: between})
		}
		if err != nil {
			t.Fatalf("%s:%d: %s: %v", file, step.Line, step.Text, err)
		}
		if got := lines(answer, step); !slices.EqualFunc(step.Want, got, matches) {
			t.Errorf("%s:%d:\n%sgot\n> %s", file, step.Line, step, strings.Join(got, "\n> "))
		}
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}

func lines(answer script.Answer, step script.Step) (all []string) {
	for _, warning := range answer.Warnings {
		all = append(all, "warning: "+warning)
	}
	if answer.Err != nil {
		return append(all, fmt.Sprintf("error 0x%04x: %s", int32(answer.Err.Code), answer.Err.Message))
	}
	return append(all, answer.Lines(step.Types)...)
}

func matches(want, got string) bool {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + "$").MatchString(got)
}

func serve(t *testing.T, likeCassandra bool) (address string) {
	config := node.Config{Dir: "data", FS: vfs.NewMem(), Memory: 64 << 20, TestClock: true, Wall: wall}
	if likeCassandra {
		config.LikeCassandra = &plan.Limits{TombstoneWarnThreshold: 1000, TombstoneFailureThreshold: 100000, MaxExpiry: plan.MaxExpiry2038}
	}
	n, err := node.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(errors.Join(err, n.Close()))
	}
	served := make(chan error, 1)
	go func() { served <- n.Serve(listener) }()
	t.Cleanup(func() {
		if err := errors.Join(n.Close(), <-served); err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}
