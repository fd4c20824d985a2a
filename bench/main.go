// Bench runs the same loads on Ebb and on Apache Cassandra, and prints the figures in Markdown.
//
//	go run ./bench
//	go run ./bench -servers ebb -workloads write -duration 5s -cpuprofile write.prof
//
// The servers run one after the other, each pinned to one core, with the client on another. Ebb has
// its defaults, so it syncs before it replies. Cassandra has an 8 GB heap, and warms up on both
// cores, because on one loaded core its compiler starves. A figure is the best of several runs.
// It needs Linux, and for Cassandra what scripts/cassandra needs.
package main

import (
	"context"
	"errors"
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
	"github.com/ebbdb/ebb/bench/internal/workload"
)

type config struct {
	servers   []string
	workloads []workload.Workload
	duration  time.Duration
	runs      int
	warmUp    time.Duration
	shrink    int64

	serverCore, clientCore string
	dir                    string
	ebbFlags               []string
	ebbAt, cassandraAt     string
	cassandraPort          int
}

func main() {
	log.SetFlags(log.Ltime)
	c, err := parseFlags()
	if err == nil {
		err = c.run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func parseFlags() (*config, error) {
	c := new(config)
	servers := flag.String("servers", "ebb,cassandra", "the servers to measure")
	workloads := flag.String("workloads", "write,read,scan,series,slice,lease,queue", "the workloads to run")
	flag.DurationVar(&c.duration, "duration", 20*time.Second, "length of a run; several flushes and compactions should fit")
	flag.IntVar(&c.runs, "runs", 3, "runs of each workload, of which the best counts")
	flag.DurationVar(&c.warmUp, "warm-up", 30*time.Second, "Cassandra's warm-up for each workload; it gets twice this first, and Ebb a tenth")
	flag.Int64Var(&c.shrink, "shrink", 1, "divide the amounts of data by this, for a quick check")
	flag.StringVar(&c.serverCore, "server-core", "0", "the server's core")
	flag.StringVar(&c.clientCore, "client-core", "1", "the client's core")
	flag.StringVar(&c.dir, "dir", "", "a directory on a disk, to hold the data meanwhile (default: the user's cache directory)")
	profile := flag.String("cpuprofile", "", "write a CPU profile of Ebb's whole run to this `file`")
	ebbFlags := flag.String("ebb-flags", "", "more flags for ebb serve, separated by spaces")
	flag.StringVar(&c.ebbAt, "ebb-at", "", "use the Ebb at this `address`, unpinned, instead of starting one")
	flag.StringVar(&c.cassandraAt, "cassandra-at", "", "use the Cassandra at this `address`, unpinned, instead of starting one")
	flag.IntVar(&c.cassandraPort, "cassandra-port", 24042, "the port of the Cassandra that is started")
	flag.Parse()

	c.servers, c.ebbFlags = strings.Split(*servers, ","), strings.Fields(*ebbFlags)
	if *profile != "" {
		c.ebbFlags = append(c.ebbFlags, "--cpu-profile", *profile)
	}
	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case c.duration <= 0 || c.runs <= 0 || c.shrink <= 0 || c.warmUp < 0:
		return nil, errors.New("-duration, -runs and -shrink must be positive, and -warm-up not negative")
	case slices.ContainsFunc(c.servers, func(s string) bool { return s != "ebb" && s != "cassandra" }):
		return nil, errors.New("-servers takes ebb and cassandra")
	case len(c.ebbFlags) > 0 && (c.ebbAt != "" || !slices.Contains(c.servers, "ebb")):
		return nil, errors.New("-cpuprofile and -ebb-flags need an Ebb that is started here")
	}
	return c, c.chooseWorkloads(strings.Split(*workloads, ","))
}

func (c *config) chooseWorkloads(names []string) error {
	for _, w := range workload.All() {
		if slices.Contains(names, w.Name) {
			c.workloads = append(c.workloads, w)
			names = slices.DeleteFunc(names, func(name string) bool { return name == w.Name })
		}
	}
	if len(names) > 0 {
		return fmt.Errorf("unknown workload %q", names[0])
	}
	return nil
}

// run prints the figures that it has, even if it then fails.
func (c *config) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if c.dir, err = target.WorkDir(c.dir); err != nil {
		return err
	}
	defer os.RemoveAll(c.dir)

	runtime.GOMAXPROCS(1)
	var figures []figure
	for _, name := range c.servers {
		more, serverErr := c.measureServer(ctx, name)
		figures = append(figures, more...)
		if err = serverErr; err != nil {
			break
		}
	}
	fmt.Print(c.report(figures))
	return err
}
