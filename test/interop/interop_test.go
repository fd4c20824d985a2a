//go:build interop

// Package interop_test holds the tests that need Cassandra, started by scripts/cassandra, or Python.
package interop_test

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/cqltest/diff"
)

// runScripts runs every script through the Python driver.
func runScripts(t *testing.T, address, timeMode string) {
	files, err := filepath.Glob("../../testdata/cases/*.cases")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts found: %v", err)
	}
	_, port, _ := net.SplitHostPort(address)
	args := append([]string{"../../scripts/cqlcases.py", "--port", port, "--time", timeMode}, files...)
	if out, err := exec.CommandContext(t.Context(), "python3", args...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestScriptsHoldCassandrasAnswers(t *testing.T) { runScripts(t, cqltest.Cassandra(), "request") }

func TestScriptsInRequestTime(t *testing.T) {
	runScripts(t, ebbtest.Start(t, ebbtest.RealClock()).Addr(), "request")
}

func TestScriptsInServerTime(t *testing.T) { runScripts(t, ebbtest.Start(t).Addr(), "server") }

func TestGeneratedStatements(t *testing.T) {
	const statements = 10 * diff.CaseSize
	report, err := diff.Run(t.Context(), diff.Config{
		Cassandra: cqltest.Cassandra(), StartEbb: cqltest.Start, Seed: 1, Statements: statements, Streams: 4, Replays: 20,
	})
	if err != nil {
		t.Error(err)
	}
	if t.Log("\n", report); report.Statements() < statements/2 {
		t.Error("too little was compared")
	}
	for _, d := range report.Differences {
		if d.Repeats && d.Aspect != diff.Message {
			t.Errorf("Ebb and Cassandra differ:\n%s", d.Script)
		}
	}
}
