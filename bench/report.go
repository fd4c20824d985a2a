package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// report returns the figures as a Markdown table, and what they were measured on.
func (c *config) report(figures []figure) string {
	if len(figures) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("| Workload | Server | A second | Against Cassandra | p50 | p99 | p99 against Cassandra | Server CPU each | Failed |\n")
	b.WriteString("|---|---|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, w := range c.workloads {
		name := "`" + w.Name + "`"
		if w.InRows {
			name += " (rows)"
		}
		peer := slices.IndexFunc(figures, func(f figure) bool { return f.workload == w.Name && f.server == "Cassandra" })
		for i, f := range figures {
			if f.workload != w.Name {
				continue
			}
			var rateRatio, p99Ratio string
			if peer >= 0 && peer != i {
				rateRatio = fmt.Sprintf("%.1fx", f.rate/figures[peer].rate)
				p99Ratio = fmt.Sprintf("%.2gx", float64(f.p99)/float64(figures[peer].p99))
			}
			fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %s | %s | %s | %d |\n", name, f.server, formatRate(f.rate), rateRatio,
				formatTime(f.p50), formatTime(f.p99), p99Ratio, formatTime(f.cpu), f.failed)
		}
	}
	fmt.Fprintf(&b, "\nBest of %d runs of %v. Server on core %s, client on core %s.", c.runs, c.duration, c.serverCore, c.clientCore)
	if c.ebbAt != "" || c.cassandraAt != "" {
		b.WriteString(" A server given by address was not pinned.")
	}
	if c.shrink != 1 {
		fmt.Fprintf(&b, " Data shrunk %d times.", c.shrink)
	}
	if len(c.ebbFlags) > 0 {
		fmt.Fprintf(&b, " Ebb ran with `%s`.", strings.Join(c.ebbFlags, " "))
	}
	return b.String() + "\n"
}

func formatRate(rate float64) string {
	s := strconv.FormatFloat(rate, 'f', 0, 64)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func formatTime(d time.Duration) string {
	switch {
	case d == 0:
		return "-"
	case d < 999*time.Microsecond:
		return fmt.Sprintf("%.3g µs", d.Seconds()*1e6)
	case d < 999*time.Millisecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}
