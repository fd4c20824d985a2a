package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const heading = `| | Rows | Seconds | Rows a second | Ratio | Peak MB | Client CPU, µs a row | Servers' CPU, µs a row |
|---|--:|--:|--:|--:|--:|--:|--:|
`

type result struct {
	name                 string
	rows                 int
	wall, client, server time.Duration
	// peak is the most bytes that were resident in one process. Linux starts a child's count at the
	// size of its parent, so it is never less than this program's.
	peak int64
}

func (r result) rate() float64 { return float64(r.rows) / r.wall.Seconds() }

func (r result) line(baseline result) string {
	perRow := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(r.rows) }
	return fmt.Sprintf("| %s | %d | %.1f | %.0f | %.1f | %.0f | %.2f | %.2f |\n",
		r.name, r.rows, r.wall.Seconds(), r.rate(), r.rate()/baseline.rate(), float64(r.peak)/1e6, perRow(r.client), perRow(r.server))
}

func (b *bench) serverTime() (time.Duration, error) {
	source, sourceErr := b.source.CPUTime()
	second, secondErr := b.second.CPUTime()
	return source + second, errors.Join(sourceErr, secondErr)
}

// measure runs a command, and adds what it cost to r.
func (b *bench) measure(ctx context.Context, r *result, command []string) (string, error) {
	before, err := b.serverTime()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(b.dir, "cache"))
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%q: %w\n%s", command, err, output)
	}
	r.wall += time.Since(start)
	r.client += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	r.peak = max(r.peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
	after, err := b.serverTime()
	r.server += after - before
	return string(output), err
}

// measureNet is measure, less the cost of idle, which starts the same program to do next to nothing.
func (b *bench) measureNet(ctx context.Context, r *result, command, idle []string) error {
	var startup result
	if _, err := b.measure(ctx, &startup, idle); err != nil {
		return err
	}
	_, err := b.measure(ctx, r, command)
	r.wall, r.client, r.server = r.wall-startup.wall, r.client-startup.client, r.server-startup.server
	return err
}
