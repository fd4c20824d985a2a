package lint

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/human"
)

// A TTL should span 20 to 30 windows. Only a count far from that is worth a change.
const (
	idealLeastWindows, idealMostWindows = 20, 30
	leastWindows, mostWindows           = 10, 50
)

const unsafeExpiration = "unsafe_aggressive_sstable_expiration"

// fittingCompaction returns time windows that suit a TTL, in the largest unit that can, or leveled
// compaction for a TTL too short for the shortest windows. Other settings of time windows are kept.
func fittingCompaction(ttl int64, current options.Compaction) string {
	if ttl < leastWindows*human.Minute {
		return leveled()
	}
	c := options.Compaction{}
	if current.Strategy().Class == options.TimeWindow {
		c = maps.Clone(current)
		defaults := options.DefaultTable().Compaction
		maps.DeleteFunc(c, func(key, value string) bool { return defaults[key] == value || key == unsafeExpiration })
	}
	c["class"] = string(options.TimeWindow)
	for _, unit := range []struct {
		name    string
		seconds int64
	}{{"DAYS", human.Day}, {"HOURS", human.Hour}, {"MINUTES", human.Minute}} {
		size := (ttl-1)/(idealMostWindows*unit.seconds) + 1
		c["compaction_window_unit"], c["compaction_window_size"] = unit.name, strconv.FormatInt(size, 10)
		if ttl/(size*unit.seconds) >= idealLeastWindows {
			break
		}
	}
	return options.FormatMap(c)
}

func leveled() string { return options.FormatMap(options.Compaction{"class": string(options.Leveled)}) }

// checkCompaction is for Cassandra alone: under every class, Ebb groups files by their expiry.
func (l *linter) checkCompaction(t *table) {
	strategy := t.Options.Compaction.Strategy()
	ttl := t.ttl()
	unfit := func(compaction, format string, args ...any) {
		l.report(t.at("compaction"), Compaction, t.name, t.alter("compaction", compaction), format, args...)
	}
	series := slices.ContainsFunc(t.Clustering, isTime) && !t.updated && !t.deleted && ttl >= leastWindows*human.Minute
	fitting := leveled()
	if series {
		fitting = fittingCompaction(ttl, t.Options.Compaction)
	}
	switch class := strategy.Class; {
	case !strategy.Enabled && t.expires():
		unfit(fitting, "Rows expire, but compaction is turned off, and nothing else takes them off the disk.")
	case class == options.TimeWindow && t.updated && !slices.ContainsFunc(t.PrimaryKey(), isTime):
		unfit(leveled(), "Time windows are for rows that are written once, and these are updated. Each version stays in the window "+
			"of its write, so reads visit many files and old versions are never merged away.")
	case class == options.TimeWindow && ttl > 0 && ttl < leastWindows*human.Minute:
		unfit(leveled(), "A TTL of %s is too short for time windows, the shortest of which is a minute.", human.Span(ttl))
	case class == options.TimeWindow:
		l.checkWindows(t)
	case series && class != options.Unified:
		unfit(fitting, "This looks like a time series whose rows expire after %s, but %s mixes old and new rows in each file, so "+
			"expired ones leave only when a file is rewritten. With time windows, whole files are dropped unread.", human.Span(ttl), class)
	case class == options.SizeTiered && t.expires() && !strings.EqualFold(t.Options.Compaction["unchecked_tombstone_compaction"], "true"):
		unfit(fitting, "Rows expire, but size-tiered compaction rewrites its large old files rarely, and expired or overwritten "+
			"rows wait in them. Leveled compaction merges them away soon, at the price of more I/O.")
	}
}

// checkWindows judges a table that time windows suit.
func (l *linter) checkWindows(t *table) {
	ttl, window := t.ttl(), t.window()
	if strings.EqualFold(t.Options.Compaction[unsafeExpiration], "true") {
		safe := maps.Clone(t.Options.Compaction)
		delete(safe, unsafeExpiration)
		l.report(t.at("compaction"), Compaction, t.name, t.alter("compaction", options.FormatMap(safe)),
			"Cassandra refuses %s unless every node was started with a flag, and with it deleted data can come back.", unsafeExpiration)
	}
	if !t.expires() && !t.IsCounter() {
		proposed := min(idealMostWindows*window, options.MaxTTL)
		l.report(t.created.place, NoTTL, t.name, t.alter("default_time_to_live", proposed),
			"The table has time windows but no default TTL. One row written without a TTL keeps its whole file for ever. "+
				"The windows suit a TTL of %s; choose your own, as new rows will then expire.", human.Span(proposed))
	}
	if ttl > 0 && (ttl < leastWindows*window || ttl > mostWindows*window) {
		harm := "Each is a file that reads may have to visit."
		if ttl < leastWindows*window {
			harm = "A file goes only when its last row has expired, so much of the disk holds dead rows."
		}
		l.report(t.at("compaction"), Windows, t.name, t.alter("compaction", fittingCompaction(ttl, t.Options.Compaction)),
			"A TTL of %s spans %s of %s, far from the %d to %d that work well. %s",
			human.Span(ttl), human.Plural((ttl-1)/window+1, "window"), human.Span(window), idealLeastWindows, idealMostWindows, harm)
	}
	if t.Options.ReadRepair != "NONE" {
		l.report(t.at("read_repair"), ReadRepair, t.name, t.alter("read_repair", "'NONE'"),
			"Read repair writes old rows into the newest time window, and that file then keeps older ones from being dropped. "+
				"Without it, two QUORUM reads may see a value and then an older one.")
	}
}
