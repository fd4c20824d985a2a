package lint

import (
	"fmt"
	"math"
	"time"

	"github.com/ebbdb/ebb/internal/tools/human"
)

const (
	graceOption = "gc_grace_seconds"
	// hintWindow is how long Cassandra collects writes for a node that is down. They are thrown away
	// after the table's grace.
	hintWindow = 3 * human.Hour
	// assumedRepair is what the advice assumes, and says that it does, if the cadence is not given.
	assumedRepair = human.Day
)

// checkGrace weighs grace between two needs: it must outlast hints and repair, and expired rows
// stay on the disk for as long as it lasts.
func (l *linter) checkGrace(t *table) {
	report := func(grace int64, format string, args ...any) {
		l.report(t.at(graceOption), Grace, t.name, t.alter(graceOption, min(grace, math.MaxInt32)), format, args...)
	}
	repair := int64(l.RepairEvery / time.Second)
	needed := max(repair, hintWindow)
	switch {
	case t.grace() < repair:
		report(needed, "Grace is %s, and repair runs every %s. A replica that misses a delete, or a write that shortens a row's "+
			"life, is not repaired before the others forget it, and the old data comes back.", human.Span(t.grace()), human.Span(repair))
		return
	case t.grace() < hintWindow:
		report(needed, "Grace is %s, and hints are thrown away after grace. A node that is down for longer misses writes that "+
			"the usual %s of hints would have brought it.", human.Span(t.grace()), human.Span(hintWindow))
		return
	}

	condition := fmt.Sprintf("Repair and hints need only %s.", human.Span(needed))
	if repair == 0 {
		if t.deleted {
			return
		}
		needed = assumedRepair
		condition = fmt.Sprintf("Lower it to %s only if repair completes that often; say how often with --repair-every.", human.Span(needed))
	}
	switch ttl := t.ttl(); {
	case ttl == 0 || t.grace() <= 2*needed:
	case t.window() > 0 && 4*t.grace() > ttl:
		report(needed, "A time window is dropped only at expiry plus grace, so rows that live for %s stay on the disk %s more. %s",
			human.Span(ttl), human.Span(t.grace()), condition)
	case t.grace() > ttl:
		report(needed, "Rows live for %s, and then wait out %s of grace as tombstones, which fill the disk and slow reads. %s",
			human.Span(ttl), human.Span(t.grace()), condition)
	}
}

// checkGraceOnEbb reports a grace that makes stubs far outnumber live rows. Ebb has no repair to
// wait for, only writes that arrive late.
func (l *linter) checkGraceOnEbb(t *table) {
	const enough = human.Hour
	if ttl, grace := t.ttl(), t.graceOnEbb(); ttl > 0 && grace > max(2*ttl, human.Day) {
		l.report(t.at(graceOption), Grace, t.name, t.alter(graceOption, enough),
			"Rows live for %s, and their keys then stay on the disk, without values, until %s after the write. Ebb has no repair "+
				"to wait for: grace need only outlast a write that arrives late with an old timestamp.", human.Span(ttl), human.Span(grace))
	}
}

// graceOnEbb is the grace in force: at most half of any erase_within.
func (t *table) graceOnEbb() int64 {
	if erase := int64(t.Options.Retention.EraseWithin); erase > 0 {
		return min(t.grace(), erase/2)
	}
	return t.grace()
}
