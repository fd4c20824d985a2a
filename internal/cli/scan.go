package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ebbdb/ebb/internal/tools/scan"
)

const (
	maxWorkers    = 256
	scanGCPercent = 800
	// heapPerWorker sets where the collector starts to run more often. A heap that must be larger can be.
	heapPerWorker = 12 << 20
)

// scanFlags are shared by the commands that read whole tables.
type scanFlags struct {
	Workers int        `default:"8" placeholder:"N" help:"Token ranges to work on at once (default: ${default})."`
	Rate    int        `placeholder:"ROWS" help:"Most rows a second (default: no limit)."`
	Probe   scan.Probe `default:"exact" enum:"exact,permanent,off" placeholder:"exact|permanent|off" help:"On Cassandra, where it is safe: find each row marker that outlives its cells, for a read a row; only the permanent ones; or infer them all (default: ${default})."`
}

// Validate is called by the parser.
func (f *scanFlags) Validate() error {
	if f.Workers < 1 || f.Workers > maxWorkers {
		return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	if f.Rate < 0 {
		return errors.New("--rate cannot be negative")
	}
	return nil
}

// options returns the settings of one scan, with a progress bar if stderr is a terminal. Call finish
// before printing anything else.
func (f *scanFlags) options(con *console, title string) (options scan.Options, finish func()) {
	options = scan.Options{Workers: f.Workers, Rate: f.Rate}
	restore := collectSeldom(f.Workers)
	if !isTerminal(con.stderr) {
		return options, restore
	}
	const steps = 10_000
	var rows atomic.Int64
	progress := mpb.New(mpb.WithOutput(con.stderr), mpb.WithWidth(40))
	bar := progress.AddBar(steps+1, // so that it stays until finish removes it
		mpb.PrependDecorators(decor.Name(title, decor.WCSyncSpaceR)),
		mpb.AppendDecorators(
			decor.Percentage(decor.WCSyncSpaceR),
			decor.Any(func(decor.Statistics) string { return fmt.Sprintf("%d rows, ", rows.Load()) }),
			decor.AverageETA(decor.ET_STYLE_GO), decor.Name(" left"),
		))
	options.Progress = func(done float64, n int64) {
		rows.Store(n)
		bar.SetCurrent(int64(done * steps))
	}
	return options, func() {
		bar.Abort(true)
		progress.Wait()
		restore()
	}
}

// collectSeldom tunes the garbage collector for a scan, which keeps a few megabytes while the driver
// allocates every reply anew. By Go's default it would collect after every few pages.
func collectSeldom(workers int) (restore func()) {
	percent, limit := debug.SetGCPercent(scanGCPercent), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, heapPerWorker*int64(max(workers, scan.DefaultWorkers))))
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
