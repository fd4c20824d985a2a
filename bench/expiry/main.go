// Expiry measures what expired data costs Ebb in disk, writing and reading, and prints each figure
// beside its target in Markdown.
//
//	go run ./bench/expiry
//	go run ./bench/expiry -untimed -figures sensors,mixed
//	go run ./bench/expiry -figures cassandra
//
// Each workload gets a new ebb serve --test-clock, and drives it over the wire. docs/expiry-figures.md
// has the method and the results. The exit status is 1 if a target was missed. It needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ebbdb/ebb/bench/internal/target"
)

// workload is a load, and the figures that are taken under it.
type workload struct {
	name  string
	flags []string // for ebb serve
	run   func(*lab) error
	// onlyTimed says that -untimed leaves nothing of it.
	onlyTimed bool
}

func workloads() []workload {
	// When the log is synced changes no figure here, and months of waiting for it add up.
	testClock := []string{"--test-clock", "--sync", "periodic"}
	return []workload{
		{name: "sensors", flags: testClock, run: plainSensors},
		{name: "mixed", flags: testClock, run: mixedSensors},
		{name: "random", flags: testClock, run: randomTTLs},
		{name: "deleted", flags: testClock, run: halfDeleted},
		{name: "refreshed", flags: testClock, run: refreshedDaily},
		{name: "sessions", flags: testClock, run: slidingSessions},
		{name: "queue", flags: slices.Concat(testClock, []string{"--memory", queueMemory}), run: queueHead, onlyTimed: true},
		{name: "classes", flags: testClock, run: compactionClasses},
		{name: "erase", flags: testClock, run: erasureCost},
		{name: "cassandra", run: besideCassandra, onlyTimed: true},
	}
}

type config struct {
	workloads      []workload
	timed, verbose bool
	ebb            target.Ebb
	cassandraPort  int
}

func main() {
	log.SetFlags(log.Ltime)
	var r report
	c, err := parseFlags()
	if err == nil {
		err = c.run(&r)
	}
	fmt.Print(r.String())
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "expiry:", err)
		os.Exit(2)
	case r.missed:
		os.Exit(1)
	}
}

func parseFlags() (*config, error) {
	c := new(config)
	names := flag.String("figures", "sensors,mixed,random,deleted,refreshed,sessions,queue,classes,erase",
		"the workloads to run; one more, cassandra, runs Ebb and Cassandra side by side on the wall clock")
	untimed := flag.Bool("untimed", false, "leave out the figures that need a quiet machine")
	flag.BoolVar(&c.verbose, "v", false, "log each table's counters as the days pass")
	flag.StringVar(&c.ebb.Binary, "ebb", "", "the ebb `program` to measure (default: built from this checkout)")
	flag.StringVar(&c.ebb.Cores, "server-cores", fmt.Sprintf("0-%d", runtime.NumCPU()-1), "the servers' cores")
	flag.StringVar(&c.ebb.Dir, "dir", "", "a directory on a disk, to hold the data meanwhile (default: the user's cache directory)")
	flag.IntVar(&c.cassandraPort, "cassandra-port", 24042, "the port of the Cassandra that is started")
	flag.Parse()
	if flag.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	c.timed = !*untimed
	all := workloads()
	for name := range strings.SplitSeq(*names, ",") {
		i := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown workload %q", name)
		}
		if c.timed || !all[i].onlyTimed {
			c.workloads = append(c.workloads, all[i])
		}
	}
	if len(c.workloads) == 0 {
		return nil, fmt.Errorf("-untimed leaves nothing of %s", *names)
	}
	return c, nil
}

func (c *config) run(r *report) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if c.ebb.Dir, err = target.WorkDir(c.ebb.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(c.ebb.Dir)
	for _, w := range c.workloads {
		start := time.Now()
		r.workload = w.name
		ebb := c.ebb
		ebb.Flags = w.flags
		if err := c.withLab(ctx, ebb.Start, r, w.run); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		log.Printf("%s took %v", w.name, time.Since(start).Round(time.Second))
	}
	return nil
}
