package cli

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ebbdb/ebb"
)

// runStopped runs a command whose context has already ended, so that a server exits once it is ready.
func runStopped(args ...string) (status int, output string) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	var out strings.Builder
	return Run(ctx, args, &out, &out), out.String()
}

func TestStatusAndOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("EBB_LISTEN", "127.0.0.1:0")
	for _, test := range []struct {
		args   string
		status int
		output string
	}{
		{"", 0, "serve"},
		{"serve --help", 0, "$EBB_TOMBSTONE_WARN_THRESHOLD"},
		{"serve --in-memory", 0, "data=memory"},
		{"serve --sync periodic", 0, "may lose the last second"},
		{"serve --test-clock", 2, "test clock"}, // on the directory that was just made without it
		{"sever", 2, `did you mean "serve"`},
		{"serve --sync never", 2, "must be one of"},
		{"serve --memory lots", 2, "not a size"},
		{"serve --memory 1MiB", 2, "at least 64MiB"},
		{"serve --in-memory --data d", 2, "cannot be used together"},
		{"serve --advertise 0.0.0.0", 2, "clients cannot connect"},
		{"serve --cpu-profile absent/cpu", 2, "--cpu-profile"},
		{"serve --tombstone-warn-threshold 1000", 2, "--tombstone-warn-threshold needs --like-cassandra"},
		{"serve --expiration-overflow-policy CAP", 2, "--expiration-overflow-policy needs --like-cassandra"},
		{"serve --like-cassandra --tombstone-failure-threshold=-1", 2, "negative"},
		{"serve --like-cassandra --storage-compatibility-mode 5", 2, "must be one of"},
	} {
		if status, output := runStopped(strings.Fields(test.args)...); status != test.status || !strings.Contains(output, test.output) {
			t.Errorf("ebb %s: got status %d and\n%s\nwant %d and %q", test.args, status, output, test.status, test.output)
		}
	}
}

func TestServe(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	logs, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stderr.Close()
		status <- Run(ctx, []string{"serve", "--listen", "127.0.0.1:0", "--cpu-profile", "cpu"}, io.Discard, stderr)
	}()

	var ready []string
	for lines := bufio.NewScanner(logs); ready == nil && lines.Scan(); {
		ready = regexp.MustCompile(`msg=ready listen=(\S+) data=(.+)`).FindStringSubmatch(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	if ready == nil || ready[2] != filepath.Join(dir, "ebb-data") {
		t.Fatalf("ready line: %q", ready)
	}
	conn, err := net.Dial("tcp", ready[1])
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	if got, output := runStopped("serve", "--listen", ready[1], "--data", "other"); got != 2 || !strings.Contains(output, "--listen") {
		t.Errorf("on a port in use: status %d, %s", got, output)
	}
	if got, output := runStopped("serve", "--listen", "127.0.0.1:0"); got != 2 || !strings.Contains(output, ready[2]) {
		t.Errorf("on a directory in use: status %d, %s", got, output)
	}

	stop()
	if got := <-status; got != 0 {
		t.Errorf("exit status %d", got)
	}
	if profile, err := os.ReadFile("cpu"); len(profile) == 0 {
		t.Errorf("no profile: %v", err)
	}
}

func TestLimits(t *testing.T) {
	for _, test := range []struct {
		flags cassandraFlags
		want  ebb.Limits
	}{
		{cassandraFlags{LikeCassandra: true}, ebb.Limits{TombstoneWarnThreshold: 1000, TombstoneFailureThreshold: 100_000}},
		{
			cassandraFlags{true, new(0), new(5), new("NONE"), new("CAP_NOWARN")},
			ebb.Limits{TombstoneFailureThreshold: 5, ExpireUntil2106: true, Overflow: ebb.OverflowCapNoWarn},
		},
	} {
		if got, err := test.flags.limits(); err != nil || *got != test.want {
			t.Errorf("got %+v, %v; want %+v", got, err, test.want)
		}
	}
}

func TestByteSize(t *testing.T) {
	for text, want := range map[string]byteSize{
		"1024": 1024, "512MiB": 512 << 20, "1.5 GiB": 3 << 29, "2g": 2 << 30, "100MB": 1e8,
		"": 0, "GiB": 0, "-1GiB": 0, "1iB": 0, "NaN": 0, "1e30": 0,
	} {
		var got byteSize
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestResolveAddress(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.2": "127.0.0.2:0", "127.0.0.2:9": "127.0.0.2:9", "::1": "[::1]:0", "[::1]": "[::1]:0", "[::1]:9": "[::1]:9",
	} {
		if got, err := resolveAddress(t.Context(), text); err != nil || got != netip.MustParseAddrPort(want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if _, err := resolveAddress(t.Context(), "127.0.0.1:65536"); err == nil {
		t.Error("accepted port 65536")
	}
}
