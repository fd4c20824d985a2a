package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// feature is one line of the table. Each may rely on what those before it wrote.
type feature struct {
	name string
	// writes says that it changes what later features see, so it runs exactly once.
	writes bool
	run    func(*session) error
}

// cost is what one feature took at one size.
type cost struct {
	// elapsed is that of the quickest run, and cpu the server's mean.
	elapsed, cpu time.Duration
	// resident is the server's peak so far, and disk the size of its directory afterwards.
	resident, disk int64
}

func (c cost) String() string {
	return fmt.Sprintf("%s, %s of CPU, peak %d MiB", milliseconds(c.elapsed), milliseconds(c.cpu), c.resident>>20)
}

// repeatFor is how long a feature that only reads is repeated.
const repeatFor = 200 * time.Millisecond

func (s *session) measure(f feature) (c cost, err error) {
	before, err := s.server.CPUTime()
	if err != nil {
		return c, err
	}
	var runs []time.Duration
	for first := time.Now(); len(runs) == 0 || !f.writes && time.Since(first) < repeatFor; {
		start := time.Now()
		if err := cmp.Or(s.ctx.Err(), f.run(s)); err != nil {
			return c, err
		}
		runs = append(runs, time.Since(start))
	}
	after, err := s.server.CPUTime()
	if err != nil {
		return c, err
	}
	c.elapsed, c.cpu = slices.Min(runs), (after-before)/time.Duration(len(runs))
	if c.resident, err = s.server.PeakMemory(); err != nil {
		return c, err
	}
	c.disk, err = diskUsage(s.server.DataDir)
	return c, err
}

func report(features []feature, small, large []cost) string {
	var b strings.Builder
	var disk int64
	b.WriteString("| Feature | At a tenth | At full size | Ratio | Server CPU at a tenth | At full size | Peak so far |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for i, f := range features {
		s, l := small[i], large[i]
		fmt.Fprintf(&b, "| %s | %s | %s | %.1f | %s | %s | %d MiB |\n", f.name, milliseconds(s.elapsed), milliseconds(l.elapsed),
			float64(l.elapsed)/float64(s.elapsed), milliseconds(s.cpu), milliseconds(l.cpu), l.resident>>20)
		disk = max(disk, l.disk)
	}
	last := len(features) - 1
	fmt.Fprintf(&b, "\nPeak resident memory under `--memory %dMiB`: %d MiB at a tenth, and %d MiB at full size with %d MiB on disk.\n",
		memory>>20, small[last].resident>>20, large[last].resident>>20, disk>>20)
	return b.String()
}

func milliseconds(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}
