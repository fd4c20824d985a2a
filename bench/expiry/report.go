package main

import (
	"fmt"
	"strings"
)

// report is the table of figures.
type report struct {
	workload string // of the figures that are added next
	rows     strings.Builder
	missed   bool
}

// add adds a figure that has a target.
func (r *report) add(figure, measured, target string, met bool) {
	result := "met"
	if !met {
		result, r.missed = "**missed**", true
	}
	r.row(figure, measured, target, result)
}

// atMost adds a ratio that has a limit.
func (r *report) atMost(figure string, ratio, limit float64) {
	r.add(figure, times(ratio), fmt.Sprintf("at most %gx", limit), ratio <= limit)
}

// note adds a figure that has no target.
func (r *report) note(figure, measured string) { r.row(figure, measured, "", "") }

func (r *report) row(figure, measured, target, result string) {
	fmt.Fprintf(&r.rows, "| `%s` | %s | %s | %s | %s |\n", r.workload, figure, measured, target, result)
}

func (r *report) String() string {
	if r.rows.Len() == 0 {
		return ""
	}
	return "| Workload | Figure | Measured | Target | Result |\n|---|---|--:|---|---|\n" + r.rows.String()
}

func times(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }

func ratio[T ~int64](a, b T) float64 { return float64(a) / float64(b) }
