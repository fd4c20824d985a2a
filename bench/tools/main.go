// Command tools times ebb audit, rewrite and copy against what users run today: Python scripts, and
// cqlsh's COPY. Run it from the top of the checkout, with cqlsh and the Python driver installed:
//
//	go run ./bench/tools [-rows 5000000] [-server ebb|cassandra]
//
// The tools work on the whole table. The others are timed on a slice of it, less the time that they
// take to start, and all are compared in rows a second. A copy goes to a second server, which is Ebb.
// Servers and clients have cores of their own, so a server that is busy all the time is the limit.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/ebbdb/ebb/bench/internal/target"
)

// The most rows on which the others are timed.
const (
	auditSlice   = 2_000_000
	rewriteSlice = 20_000
	cqlshSlice   = 300_000
)

type bench struct {
	rows           int
	dir, ebb       string
	cores          cores
	source, second *target.Server
}

// cores is how many the servers have between them. The client has as many others.
type cores int

func (c cores) ofServers() string { return fmt.Sprintf("0-%d", c-1) }
func (c cores) ofClient() string  { return fmt.Sprintf("%d-%d", c, 2*c-1) }

func main() {
	rows := flag.Int("rows", 5_000_000, "rows in the table")
	server := flag.String("server", "ebb", "the server that holds them: ebb or cassandra")
	each := flag.Int("cores", 1, "how many cores the servers have, and how many others the client has")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *rows, *server, cores(*each))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench/tools:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rows int, server string, each cores) (err error) {
	if rows < 1 || server != "ebb" && server != "cassandra" {
		return errors.New("-rows must be positive, and -server ebb or cassandra")
	}
	if each < 1 || 2*int(each) > runtime.NumCPU() {
		return fmt.Errorf("-cores must be from 1 to half of this machine's %d", runtime.NumCPU())
	}
	b := &bench{rows: rows, cores: each}
	if b.dir, err = target.WorkDir(""); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.ebb = filepath.Join(b.dir, "ebb")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.ebb, "./cmd/ebb").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	if b.source, err = b.start(ctx, server); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.source.Stop()) }()
	if b.second, err = b.start(ctx, "ebb"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.second.Stop()) }()

	if err := b.load(ctx); err != nil {
		return err
	}
	return b.compare(ctx)
}

// compare prints the table, and then how each tool did against its goal.
func (b *bench) compare(ctx context.Context) error {
	fmt.Printf("%d rows on %s; servers on cores %s, clients on %s\n\n%s", b.rows, b.source.Name, b.cores.ofServers(), b.cores.ofClient(), heading)
	var verdicts []string
	for _, job := range []struct {
		run  func(context.Context) (ours, theirs result, err error)
		goal float64
	}{{b.audit, 5}, {b.copy, 3}, {b.rewrite, 5}} {
		ours, theirs, err := job.run(ctx)
		if err != nil {
			return err
		}
		fmt.Print(theirs.line(theirs, b.cores), ours.line(theirs, b.cores))
		verdicts = append(verdicts, ours.verdict(theirs, job.goal, b.cores))
	}
	fmt.Printf("\n%s\n", strings.Join(verdicts, "\n"))
	return nil
}

func (b *bench) start(ctx context.Context, server string) (*target.Server, error) {
	dir, err := target.WorkDir(b.dir)
	if err != nil {
		return nil, err
	}
	if server == "cassandra" {
		return target.Cassandra{Dir: dir, Cores: b.cores.ofServers(), Port: 24042}.Start(ctx)
	}
	return target.Ebb{Dir: dir, Cores: b.cores.ofServers(), Binary: b.ebb}.Start(ctx)
}

func (b *bench) audit(ctx context.Context) (ours, theirs result, err error) {
	// On Cassandra the script sees no row marker at all, and the tool looks for the permanent ones.
	if ours, err = b.tool(ctx, "audit", "metrics.readings", "--full", "--probe=permanent", "--host", b.source.Address); err != nil {
		return ours, theirs, err
	}
	theirs, err = b.script(ctx, "audit", "metrics.readings", min(b.rows, auditSlice))
	return ours, theirs, err
}

func (b *bench) rewrite(ctx context.Context) (ours, theirs result, err error) {
	if theirs, err = b.script(ctx, "rewrite", "metrics.slice", min(b.rows, rewriteSlice)); err != nil {
		return ours, theirs, err
	}
	ours, err = b.tool(ctx, "rewrite", "metrics.readings", "--ttl=7d", "--yes", "--host", b.source.Address)
	return ours, theirs, err
}

func (b *bench) copy(ctx context.Context) (ours, theirs result, err error) {
	if ours, err = b.tool(ctx, "copy", "metrics.readings", "--from", b.source.Address, "--to", b.second.Address); err != nil {
		return ours, theirs, err
	}
	if err := b.second.Exec(createTable("slice")); err != nil {
		return ours, theirs, err
	}
	cqlsh := func(server *target.Server, statement string) []string {
		host, port, _ := strings.Cut(server.Address, ":")
		return []string{"cqlsh", host, port, "-e", statement}
	}
	idle, file := cqlsh(b.source, "USE metrics"), filepath.Join(b.dir, "slice.csv")
	theirs = result{name: "cqlsh COPY TO and FROM", rows: min(b.rows, cqlshSlice)}
	for _, command := range [][]string{
		cqlsh(b.source, "COPY metrics.slice TO '"+file+"'"),
		cqlsh(b.second, "COPY metrics.slice FROM '"+file+"' WITH INGESTRATE = 10000000"),
	} {
		if err := b.measureNet(ctx, &theirs, command, idle); err != nil {
			return ours, theirs, err
		}
	}
	return ours, theirs, nil
}

// tool runs a command of ebb, and checks by its report that it saw every row.
func (b *bench) tool(ctx context.Context, args ...string) (result, error) {
	r := result{name: "ebb " + args[0], rows: b.rows}
	output, err := b.measure(ctx, &r, append([]string{b.ebb}, append(args, "--json")...))
	if err == nil && !strings.Contains(output, fmt.Sprintf(`"rows": %d,`, b.rows)) {
		err = fmt.Errorf("%s missed some rows:\n%s", r.name, output)
	}
	return r, err
}

func (b *bench) script(ctx context.Context, job, table string, rows int) (result, error) {
	command := func(rows int) []string {
		return []string{"python3", "bench/tools/scripts.py", job, b.source.Address, table, strconv.Itoa(rows)}
	}
	r := result{name: "Python " + job, rows: rows}
	err := b.measureNet(ctx, &r, command(rows), command(1))
	return r, err
}
