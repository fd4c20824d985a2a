package audit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/human"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

const (
	// rounding is by how many seconds two expiries may differ and still be the same one: an expiry is
	// whole seconds by the clock of whichever node took the write.
	rounding = 2
	// writerSkew is how many seconds the clock behind a timestamp may lag the server's.
	writerSkew = 60

	markerName = "the row marker"
)

// judge holds what rows are measured against.
type judge struct {
	table *scan.Table
	names []string // of the columns, quoted, by ID
	// whole means that every regular column can be read, and that there is one.
	whole bool
	// limit is the longest TTL that the schema intends, or zero.
	limit int64
	// restamped means that a cell's expiry moves with its row, so its timestamp says nothing of its TTL.
	restamped bool
	// ticks is how many of the table's timestamps make a second.
	ticks int64
}

func newJudge(table *scan.Table) *judge {
	options, rules := table.Schema.Options, policy.For(table.Schema)
	j := &judge{table: table, limit: int64(options.DefaultTimeToLive), restamped: rules.WholeRow(), ticks: 1e6}
	if j.limit == 0 || rules.Column() != nil {
		j.limit = int64(options.Retention.MaxTTL)
	}
	if ticks := options.Compaction.Strategy().TicksPerSecond; ticks != 0 {
		j.ticks = ticks
	}
	j.names = make([]string, table.Schema.NextColumnID)
	for _, c := range table.Schema.Columns {
		j.names[c.ID] = schema.Quote(c.Name)
	}
	j.whole = len(table.Schema.Regular) > 0 && !slices.ContainsFunc(table.Unreadable, func(c *schema.Column) bool { return c.Kind == schema.Regular })
	return j
}

// part is a cell or a row marker.
type part struct {
	name              string
	timestamp, expiry int64
	timed             bool // the timestamp is known
	// written is the second that the timestamp stands for, or 0 if it is not a write time.
	written int64
}

// appendParts appends the cells of a row, and then its marker if that was seen and not just assumed.
func (j *judge) appendParts(parts []part, row *scan.Row, now int64) []part {
	for i := range row.Cells {
		c := &row.Cells[i]
		parts = append(parts, part{j.names[c.Column.ID], c.Timestamp, c.Expiry, !j.table.Schema.IsCounter(), writeTime(c.Timestamp, j.ticks, now)})
	}
	if m := &row.Marker; m.Evidence == scan.Read || m.Evidence == scan.Outlives {
		parts = append(parts, part{markerName, m.Timestamp, m.Expiry, m.Evidence == scan.Read, writeTime(m.Timestamp, j.ticks, now)})
	}
	return parts
}

// subject is a row being judged.
type subject struct {
	*scan.Row
	parts []part
	now   int64
	end   int64 // when the last part expires, or zero if no part is known
}

// check finds one kind of fault.
type check struct {
	kind Kind
	// blame returns what is at fault in a part, or "" if nothing is. It is nil for KeyOnly.
	blame func(j *judge, s *subject, p *part) string
	// detail describes the first part at fault, for an example.
	detail func(s *subject, p *part) string
}

func checks() []check {
	return []check{
		{NeverExpires, (*judge).blamePermanent, func(_ *subject, p *part) string { return p.name + " has no TTL" }},
		{ExpiresApart, (*judge).blameEarly, func(s *subject, p *part) string {
			return fmt.Sprintf("%s %s, and the row %s", p.name, s.expires(p.expiry), s.expires(s.end))
		}},
		{KeyOnly, nil, nil},
		{BeyondDefault, (*judge).blameLong, func(s *subject, p *part) string {
			detail := p.name + " " + s.expires(p.expiry)
			if written, ok := scan.WriteTime(p.timestamp, s.now); ok && p.timed && s.now-written >= human.Minute {
				detail += ", and its timestamp is " + human.Span(s.now-written) + " old"
			}
			return detail
		}},
		{WrongTimestamp, (*judge).blameTimestamp, func(_ *subject, p *part) string {
			return fmt.Sprintf("%s has timestamp %d, which as microseconds is %s", p.name, p.timestamp, time.UnixMicro(p.timestamp).UTC().Format(time.DateOnly))
		}},
	}
}

// fails reports whether a row has the fault that c looks for.
func (j *judge) fails(c *check, s *subject) bool {
	if c.blame == nil {
		return len(s.Cells) == 0 && j.whole
	}
	for i := range s.parts {
		if c.blame(j, s, &s.parts[i]) != "" {
			return true
		}
	}
	return false
}

func (s *subject) expires(expiry int64) string {
	if expiry == scan.Never {
		return "never expires"
	}
	return "expires in " + human.Span(expiry-s.now)
}

func (*judge) blamePermanent(_ *subject, p *part) string {
	if p.expiry == scan.Never {
		return p.name
	}
	return ""
}

// blameEarly blames a cell that its row outlives. A marker that goes first does no harm.
func (*judge) blameEarly(s *subject, p *part) string {
	if s.end-p.expiry > rounding && p.name != markerName {
		return p.name
	}
	return ""
}

// blameLong blames a part with more time left than the limit, or whose timestamp shows that it had.
func (j *judge) blameLong(s *subject, p *part) string {
	if j.limit == 0 || p.expiry == scan.Never {
		return ""
	}
	if p.expiry-s.now > j.limit+rounding || p.written != 0 && p.timed && !j.restamped && p.expiry-p.written > j.limit+writerSkew {
		return p.name
	}
	return ""
}

// blameTimestamp names the unit in which a timestamp would be a plausible time, if the table's is not it.
func (j *judge) blameTimestamp(s *subject, p *part) string {
	if p.written != 0 || !p.timed {
		return ""
	}
	ticks := int64(1)
	for _, unit := range [...]string{"seconds", "milliseconds", "microseconds", "nanoseconds"} {
		if writeTime(p.timestamp, ticks, s.now) != 0 {
			return "in " + unit
		}
		ticks *= 1000
	}
	if p.timestamp/j.ticks > s.now {
		return "in the future"
	}
	return "not a time"
}

// writeTime is scan.WriteTime for a timestamp in any unit. It returns 0 for what is not a write time.
func writeTime(timestamp, ticks, now int64) int64 {
	if ticks != 1e6 {
		if timestamp /= ticks; timestamp < 0 || timestamp > math.MaxInt64/int64(1e6) {
			return 0
		}
		timestamp *= 1e6
	}
	if second, ok := scan.WriteTime(timestamp, now); ok {
		return second
	}
	return 0
}
