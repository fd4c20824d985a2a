package lint

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/human"
)

// Text returns the report for a terminal. Each finding opens with file:line, which editors follow.
func (r *Report) Text() string {
	var b strings.Builder
	for _, f := range r.Findings {
		b.WriteString(f.text() + "\n")
	}
	if r.Estimate != nil {
		b.WriteString(r.Estimate.text(r.For) + "\n")
	}
	for _, note := range r.Notes {
		b.WriteString(human.Wrap("", "Note: "+note) + "\n")
	}
	findings, server := "No findings", "Cassandra; --for ebb judges them for Ebb"
	if n := len(r.Findings); n > 0 {
		findings = human.Plural(int64(n), "finding")
	}
	if r.For == Ebb {
		server = "Ebb"
	}
	fmt.Fprintf(&b, "%s in %s and %s, judged for %s.\n",
		findings, human.Plural(int64(r.Tables), "table"), human.Plural(int64(r.Statements), "statement"), server)
	return b.String()
}

func (f Finding) text() string {
	heading := f.File
	if f.Line > 0 {
		heading += fmt.Sprint(":", f.Line)
	}
	if heading += ": "; f.Table != "" {
		heading += f.Table + ": "
	}
	text := human.Safe(heading+string(f.Rule)) + "\n" + human.Wrap("  ", f.Reason)
	if f.Fix.Run != "" {
		text += "  Run:\n" + code(f.Fix.Run)
	}
	switch {
	case f.Fix.With != "":
		text += "  Write instead:\n" + code(f.Fix.With)
	case f.Fix.Replace != "":
		text += "  Remove the statement.\n"
	}
	return text
}

func code(cql string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(cql, "\n") {
		b.WriteString("    " + human.Safe(strings.ReplaceAll(line, "\t", "    ")) + "\n")
	}
	return b.String()
}

func (e *Estimate) text(server Server) string {
	var b strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "  %-12s%s\n", label, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(&b, "Estimate for %s, with a TTL of %s and grace of %s (one replica, before compression)\n",
		human.Safe(e.Table), human.Span(e.TTLSeconds), human.Span(e.GraceSeconds))
	if e.RefreshesPerRow == 0 {
		line("Writes", "%s a day", human.About(e.WritesPerDay))
	} else {
		line("Writes", "%s a day: for each row, 1 insert and %s more, one whenever half of the TTL has gone",
			human.About(e.WritesPerDay), human.About(e.RefreshesPerRow))
	}
	if e.NaiveWritesPerDay > e.WritesPerDay {
		line("", "%s a day if every request wrote", human.About(e.NaiveWritesPerDay))
	}
	line("Live", "%s in %s rows", human.Bytes(e.LiveBytes), human.About(e.LiveRows))
	if e.SupersededBytesPerDay > 0 {
		line("Superseded", "%s a day, until compaction or expiry takes it", human.Bytes(e.SupersededBytesPerDay))
	}
	line("Expired", "%s a day, of which up to %s is on the disk, as it waits for %s",
		human.Bytes(e.ExpiredBytesPerDay), human.Bytes(e.ExpiredBytes), human.Span(e.WaitSeconds))
	if server == Ebb && e.Stubs > 0 {
		line("Stubs", "%s keys without values wait out grace", human.About(e.Stubs))
	}
	return b.String()
}
