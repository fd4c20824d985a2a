// Command cqldiff sends the same generated statements to Apache Cassandra and to an Ebb in its own
// process, and reports where their answers differ:
//
//	CASSANDRA_ORACLE=1 scripts/cassandra start
//	go run ./test/cqldiff -seed 1 -count 1000000 -out found.cases
//
// It exits with 0 if no answer or error code differs, 1 if one does, and 2 if it could not run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/cqltest/diff"
)

func main() {
	cfg := diff.Config{StartEbb: cqltest.Start}
	flag.StringVar(&cfg.Cassandra, "cassandra", cqltest.Cassandra(), "the address of a Cassandra in which keyspaces may be made and dropped")
	flag.Uint64Var(&cfg.Seed, "seed", 1, "the same seed gives the same statements")
	flag.IntVar(&cfg.Statements, "count", 20000, fmt.Sprintf("how many statements to send, in cases of %d", diff.CaseSize))
	flag.Uint64Var(&cfg.First, "first", 0, "the number of the first case")
	flag.IntVar(&cfg.Streams, "streams", 4, "how many cases to run at once")
	flag.IntVar(&cfg.Replays, "replays", 40, "the most replays to spend on shrinking one difference")
	flag.BoolVar(&cfg.Keep, "keep", false, "leave keyspaces behind, which is quicker if Cassandra will be wiped anyway")
	limit := flag.Duration("for", 24*time.Hour, "start no case after this long")
	out := flag.String("out", "", "the file for the differences as a case script (default: print them)")
	flag.Parse()

	ctx, cancel := context.WithTimeout(context.Background(), *limit)
	report, err := diff.Run(ctx, cfg)
	cancel()
	if *out == "" {
		fmt.Println(report.Script())
	} else {
		err = errors.Join(err, os.WriteFile(*out, []byte(report.Script()), 0o644))
	}
	fmt.Print(report)
	switch answers, _ := report.Tally(); {
	case err != nil:
		fmt.Fprintln(os.Stderr, "cqldiff:", err)
		os.Exit(2)
	case answers > 0:
		os.Exit(1)
	}
}
