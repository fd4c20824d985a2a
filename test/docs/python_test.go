//go:build interop

package docs_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cli"
)

// TestPython runs the page's Python test against each server that the page starts.
func TestPython(t *testing.T) {
	for _, command := range blocks(t, "docs/testing.md", "sh") {
		python := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest", "test_sessions")
		python.Env = append(os.Environ(), "EBB_TEST_PORT="+serve(t, strings.Fields(command)[1:]))
		if out, err := python.CombinedOutput(); err != nil || !strings.Contains(string(out), "Ran 1 test") {
			t.Errorf("against %s: %v\n%s", command, err, out)
		}
	}
}

// serve runs a command of ebb's on a free port, until the test ends.
func serve(t *testing.T, args []string) (port string) {
	logs, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stderr.Close()
		status <- cli.Run(t.Context(), append(args, "--listen", "127.0.0.1:0"), io.Discard, stderr)
	}()
	t.Cleanup(func() {
		if got := <-status; got != 0 {
			t.Errorf("ebb %v: exit status %d", args, got)
		}
	})
	readyLine := regexp.MustCompile(`msg=ready listen=\S+:(\d+)`)
	for lines := bufio.NewScanner(logs); lines.Scan(); {
		if ready := readyLine.FindStringSubmatch(lines.Text()); ready != nil {
			go func() { _, _ = io.Copy(io.Discard, logs) }()
			return ready[1]
		}
		t.Log(lines.Text())
	}
	t.Fatalf("ebb %v did not start", args)
	return ""
}
