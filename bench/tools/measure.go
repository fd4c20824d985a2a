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

const heading = `| | Rows | Seconds | Rows a second | Ratio | Peak MB | Client CPU, µs a row | Servers' CPU, µs a row | Client busy | Servers busy |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
`

const (
	// saturated is the share of the time for which a server must be busy to count as the limit.
	saturated = 0.9
	maxPeak   = 200e6
)

type result struct {
	name                 string
	rows                 int
	wall, client, server time.Duration
	// peak is the most bytes that were resident in one process. Linux starts a child's count at the
	// size of its parent, so it is never less than this program's.
	peak int64
}

func (r result) rate() float64 { return float64(r.rows) / r.wall.Seconds() }

// busy returns what share of its cores' time a side used.
func (r result) busy(used time.Duration, each cores) float64 {
	return used.Seconds() / r.wall.Seconds() / float64(each)
}

// verdict says whether a tool is goal times as fast as the baseline, or else is held back by the server.
func (r result) verdict(baseline result, goal float64, each cores) string {
	ratio, server := r.rate()/baseline.rate(), r.busy(r.server, each)
	text := fmt.Sprintf("- %s: %.1f times as fast as %s, ", r.name, ratio, baseline.name)
	sides := fmt.Sprintf("it is busy %.0f%% of the time, and the tool %.0f%%", 100*server, 100*r.busy(r.client, each))
	switch {
	case ratio >= goal:
		text += fmt.Sprintf("which meets the goal of %g.", goal)
	case server >= saturated && r.client < r.server:
		text += fmt.Sprintf("short of %g. The server is the limit: %s.", goal, sides)
	default:
		text += fmt.Sprintf("short of %g. The server is NOT shown to be the limit: %s.", goal, sides)
	}
	if r.peak >= maxPeak {
		text += fmt.Sprintf(" It does NOT stay under %.0f MB.", maxPeak/1e6)
	}
	return text
}

func (r result) line(baseline result, each cores) string {
	perRow := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(r.rows) }
	return fmt.Sprintf("| %s | %d | %.1f | %.0f | %.1f | %.0f | %.2f | %.2f | %.0f%% | %.0f%% |\n",
		r.name, r.rows, r.wall.Seconds(), r.rate(), r.rate()/baseline.rate(), float64(r.peak)/1e6, perRow(r.client), perRow(r.server),
		100*r.busy(r.client, each), 100*r.busy(r.server, each))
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
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"--cpu-list", b.cores.ofClient()}, command...)...)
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
