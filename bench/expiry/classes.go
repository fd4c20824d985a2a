package main

import (
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
)

// class is a compaction class, and what was measured under it.
type class struct {
	name, option string

	written, runs, disk float64
	read                time.Duration
}

// compactionClasses puts each class under the same overwrites. Of each pair, the tiered one
// promises less writing, and the leveled one fewer runs, quicker reads and less disk.
func compactionClasses(l *lab) error {
	for _, pair := range [][2]class{
		{
			{name: "SizeTiered", option: "'SizeTieredCompactionStrategy'"},
			{name: "Leveled", option: "'LeveledCompactionStrategy'"},
		},
		{
			{name: "Unified T4", option: "'UnifiedCompactionStrategy', 'scaling_parameters': 'T4'"},
			{name: "Unified L10", option: "'UnifiedCompactionStrategy', 'scaling_parameters': 'L10'"},
		},
	} {
		tiered, leveled := &pair[0], &pair[1]
		l.overwrite(tiered)
		l.overwrite(leveled)
		if l.err != nil {
			return l.err
		}
		compare := func(figure, ofTiered, ofLeveled string, lesser *class, met bool) {
			l.add(fmt.Sprintf("%s; %s: %s", tiered.name, leveled.name, figure), ofTiered+"; "+ofLeveled, "less for "+lesser.name, met)
		}
		compare("times that a byte is written", times(tiered.written), times(leveled.written), tiered, tiered.written < leveled.written)
		compare("mean runs", fmt.Sprintf("%.1f", tiered.runs), fmt.Sprintf("%.1f", leveled.runs), leveled, leveled.runs < tiered.runs)
		compare("disk", times(tiered.disk), times(leveled.disk), leveled, leveled.disk < tiered.disk)
		if l.timed {
			compare("point read, 64 in flight", formatTime(tiered.read), formatTime(leveled.read), leveled, leveled.read < tiered.read)
		}
	}
	return nil
}

// overwrite writes permanent rows in 100 flushes, and then overwrites random ones in 400 more.
// The number of runs rises and falls, so reads are timed at several points, each with keys of its own.
func (l *lab) overwrite(c *class) {
	const (
		rowsInStep, rows = 1000, 100_000
		points, between  = 8, 50 * flushAge
	)
	t := l.createTable("overwritten", keyValue(), "compaction = {'class': "+c.option+"}")
	t.census.live = rows
	var written int64
	write := func() {
		for range rowsInStep {
			key := written
			if written++; key >= rows {
				key = int64(mix(uint64(key)) % rows)
			}
			t.put(key, l.payload(), 0, l.timestamp(key, 15*minute))
		}
	}
	l.steps(flushAge, l.now+rows/rowsInStep*flushAge, write, t)
	steady, keys := l.now, make([]int64, rows)
	for i := range keys {
		keys[i] = int64(i)
	}
	reads := t.pointReads(pipelineDepth, keys)
	for range points {
		l.steps(flushAge, l.now+between, write, t)
		if l.timed {
			c.read += l.timeReads(reads, load.Limit{Requests: rows / points}) / points
		}
	}
	if c.disk = t.worstDisk(steady); l.err == nil {
		c.written = t.writeAmplification()
		c.runs, _ = t.runs(steady)
	}
	l.exec("DROP TABLE expiry.overwritten")
}
