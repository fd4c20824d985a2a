// Features times each feature of CQL on a partition of a million rows and a collection of 50,000
// elements, and at a tenth of those sizes, on a server with little memory. It prints Markdown.
//
//	go run ./bench/features
//	go run ./bench/features -only collection -ebb-flags '--cpu-profile collection.prof'
//
// docs/feature-costs.md has the method. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ebbdb/ebb/bench/internal/target"
)

// The full sizes, and the server's budget.
const (
	rows     = 1_000_000
	elements = 50_000
	memory   = 128 << 20
)

func main() {
	only := flag.String("only", "", "measure only the partition, or only the collection")
	shrink := flag.Int("shrink", 1, "divide the sizes by this, at most 50")
	dir := flag.String("dir", "", "where to keep the data, on a real disk (default: the user's cache directory)")
	cores := flag.String("server-cores", "0", "the server's cores, as for taskset")
	flags := flag.String("ebb-flags", "", "more flags for ebb serve")
	flag.Parse()

	ebb := target.Ebb{Dir: *dir, Cores: *cores, Flags: append(strings.Fields(*flags), fmt.Sprintf("--memory=%dMiB", memory>>20))}
	chosen := map[string][]feature{
		"":           slices.Concat(partitionFeatures(), collectionFeatures()),
		"partition":  partitionFeatures(),
		"collection": collectionFeatures(),
	}[*only]
	if err := run(ebb, chosen, *shrink); err != nil {
		fmt.Fprintln(os.Stderr, "features:", err)
		os.Exit(2)
	}
}

func run(ebb target.Ebb, features []feature, shrink int) (err error) {
	if len(features) == 0 {
		return errors.New("-only must be partition or collection")
	}
	if shrink < 1 || shrink > 50 {
		return errors.New("-shrink must be from 1 to 50")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if ebb.Dir, err = target.WorkDir(ebb.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(ebb.Dir)

	small, err := measureAll(ctx, ebb, features, sizes{rows / shrink / 10, elements / shrink / 10})
	if err != nil {
		return err
	}
	large, err := measureAll(ctx, ebb, features, sizes{rows / shrink, elements / shrink})
	if err != nil {
		return err
	}
	fmt.Print(report(features, small, large))
	return nil
}

// measureAll measures the features in turn, on a server of their own.
func measureAll(ctx context.Context, ebb target.Ebb, features []feature, size sizes) (_ []cost, err error) {
	server, err := ebb.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if err := server.Exec(schema()...); err != nil {
		return nil, err
	}
	s, err := newSession(ctx, server, size)
	if err != nil {
		return nil, err
	}
	defer s.conn.Close()

	costs := make([]cost, len(features))
	for i, f := range features {
		if costs[i], err = s.measure(f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
		fmt.Fprintf(os.Stderr, "%d rows: %s: %s\n", size.rows, f.name, costs[i])
	}
	return costs, nil
}

// diskUsage leaves out the files that are deleted while it looks.
func diskUsage(dir string) (size int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return size, err
}
