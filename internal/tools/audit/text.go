package audit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/human"
)

// Text returns the report for a terminal.
func (r *Report) Text() string {
	ttl := "no default TTL"
	if r.DefaultTTLSeconds > 0 {
		ttl = "a default TTL of " + human.Span(r.DefaultTTLSeconds)
	}
	sections := []string{human.Wrap("", fmt.Sprintf("%s on %s, with %s", r.Table, r.Server, ttl)) + human.Wrap("", r.extent())}
	if r.Rows > 0 {
		sections = append(sections, r.histogram())
	}
	for _, f := range r.Findings {
		sections = append(sections, f.text(r.Sample))
	}
	for _, note := range r.Notes {
		sections = append(sections, human.Wrap("", "Note: "+note))
	}
	return strings.Join(append(sections, human.Wrap("", r.verdict())), "\n")
}

// extent says what was read, and what that shows of the table's size.
func (r *Report) extent() string {
	read := human.Plural(r.Rows, "row") + " in " + human.Plural(r.Partitions, "partition")
	if r.StaticRows > 0 {
		read += fmt.Sprintf(" (%s of the rows are a partition's static columns)", human.Count(r.StaticRows))
	}
	if r.Sample == nil {
		return "Read the whole table: " + read + "."
	}
	size := r.Sample.TableRows
	return fmt.Sprintf("Sampled %s, a random %s of the token ring. The table has about %s rows (%s to %s). Ranges are 95%% confidence intervals.",
		read, percent(r.Sample.RingShare), roughly(size.Value), roughly(size.Low), roughly(size.High))
}

func (r *Report) verdict() string {
	verdict := "No findings."
	if n := len(r.Findings); n > 0 {
		verdict = human.Plural(int64(n), "finding") + "."
	}
	if r.Sample != nil {
		verdict += fmt.Sprintf(" A sample can miss a fault in under %s of the rows, or in a few partitions however large; --full reads them all.",
			percent(r.Sample.Unseen))
	}
	return verdict
}

func (r *Report) histogram() string {
	const barWidth = 40
	var most int64
	labelWidth := 0
	for _, b := range r.RemainingLife {
		most, labelWidth = max(most, b.Rows), max(labelWidth, len(b.Label))
	}
	var text strings.Builder
	text.WriteString("Time left\n")
	for _, b := range r.RemainingLife {
		bar := strings.Repeat("█", int(b.Rows*barWidth/most))
		if bar == "" {
			bar = "▏"
		}
		fmt.Fprintf(&text, "  %-*s  %*s  %6s  %s\n",
			labelWidth, b.Label, len(human.Count(most)), human.Count(b.Rows), percent(float64(b.Rows)/float64(r.Rows)), bar)
	}
	return text.String()
}

func (f Finding) text(sample *Sample) string {
	const maxCauses, maxKey = 6, 200
	title := map[Kind]string{
		NeverExpires: "Never expire", ExpiresApart: "Expire in pieces", KeyOnly: "Nothing but a key",
		BeyondDefault: "Live longer than the table's TTL", WrongTimestamp: "Timestamps that are not write times",
	}[f.Kind]
	text := fmt.Sprintf("%s: %s, %s", title, human.Plural(f.Rows, "row"), percent(f.Share.Value))
	if sample != nil {
		text += fmt.Sprintf(" (%s to %s); about %s in the table", percent(f.Share.Low), percent(f.Share.High), roughly(float64(f.Rows)/sample.RingShare))
	}
	text += "\n"

	var causes []string
	for _, c := range f.Causes[:min(len(f.Causes), maxCauses)] {
		causes = append(causes, fmt.Sprintf("%s (%s)", c.Name, human.Count(c.Rows)))
	}
	if more := len(f.Causes) - len(causes); more > 0 {
		causes = append(causes, fmt.Sprintf("and %d more", more))
	}
	if len(causes) > 0 {
		label := map[Kind]string{NeverExpires: "No TTL on", ExpiresApart: "Gone before the row", BeyondDefault: "Too long in", WrongTimestamp: "They are"}[f.Kind]
		text += human.Wrap("  ", label+": "+strings.Join(causes, ", "))
	}
	for _, e := range f.Examples {
		line := fmt.Sprintf("%.*s", maxKey, e.Key)
		if line != e.Key {
			line += "..."
		}
		if e.Detail != "" {
			line += "  -- " + e.Detail
		}
		text += "    " + human.Safe(line) + "\n"
	}
	if text += human.Wrap("  ", f.Advice); f.Command != "" {
		text += "    " + human.Safe(f.Command) + "\n"
	}
	return text
}

// percent never rounds to 0% or 100% a share that is neither.
func percent(share float64) string {
	switch p := 100 * share; {
	case p > 0 && p < 0.1:
		return strconv.FormatFloat(significant(p, 1), 'f', -1, 64) + "%"
	case p > 99.9 && p < 100:
		return ">99.9%"
	default:
		return strings.TrimSuffix(strconv.FormatFloat(p, 'f', 1, 64), ".0") + "%"
	}
}

func roughly(n float64) string { return human.About(significant(n, 3)) }

func significant(n float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', digits, 64), 64)
	return rounded
}
