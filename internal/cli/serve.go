package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"github.com/ebbdb/ebb"
	"github.com/ebbdb/ebb/internal/storage"
)

const (
	defaultDataDir = "ebb-data"
	// drainTimeout is how long a stopping server waits for requests in progress. It leaves time
	// to close storage within the ten seconds that Docker allows.
	drainTimeout = 5 * time.Second
)

type serveCommand struct {
	Data      string   `placeholder:"DIR" help:"Directory of the data, made if missing (default: ./ebb-data)."`
	InMemory  bool     `help:"Keep the data in memory, outside the budget of --memory, and lose it at exit."`
	Listen    string   `default:"127.0.0.1:9042" placeholder:"HOST:PORT" help:"Address for CQL clients; port 0 picks a free one (default: ${default})."`
	Advertise string   `placeholder:"HOST[:PORT]" help:"Address that drivers are told to use (default: the one that each connected to)."`
	Memory    byteSize `default:"1GiB" placeholder:"SIZE" help:"Memory budget of the process, at least 64MiB (default: ${default})."`
	Sync      string   `default:"always" enum:"always,periodic" placeholder:"always|periodic" help:"Sync each write before replying, or once a second, when a crash may lose that second (default: ${default})."`

	TestClock  bool   `group:"Testing" help:"Make time stand still until the statement ADVANCE CLOCK BY moves it."`
	CPUProfile string `group:"Testing" name:"cpu-profile" placeholder:"FILE" help:"Write a CPU profile of the whole run, for go tool pprof."`

	Cassandra cassandraFlags `embed:"" group:"Cassandra's limits"`
}

func (c *serveCommand) Run(con *console) (err error) {
	log := slog.New(slog.NewTextHandler(con.stderr, nil))
	opts, err := c.options(con.ctx, log)
	if err != nil {
		return err
	}
	// Listening first leaves no data directory behind when the port is taken, and lets clients
	// queue during recovery.
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w (choose another address with --listen)", err)
	}
	defer listener.Close()

	if c.CPUProfile != "" {
		stop, startErr := startProfile(c.CPUProfile)
		if startErr != nil {
			return fmt.Errorf("--cpu-profile: %w", startErr)
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	if !c.InMemory { // whose files are on the heap, and as large as the data
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(heapLimit(int64(c.Memory))))
	}

	// With one, a sync or a flush keeps requests waiting until Go's monitor notices, for up to 10 ms.
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}

	db, where, err := c.open(opts)
	if err != nil {
		return err
	}
	c.announce(log, where, listener.Addr())
	return errors.Join(serveUntil(con.ctx, db, listener, log), db.Close())
}

// heapLimit returns what is left of a budget for the memory that Go's collector knows of.
func heapLimit(memory int64) int64 {
	const program = 20 << 20 // the resident pages of the binary
	return memory - storage.OffHeap(memory) - min(program, memory/6)
}

// options checks the flags against each other, and turns them into the database's options.
func (c *serveCommand) options(ctx context.Context, log *slog.Logger) (opts *ebb.Options, err error) {
	switch {
	case c.Memory < ebb.MinMemory:
		return nil, fmt.Errorf("--memory must be at least %dMiB", ebb.MinMemory>>20)
	case c.InMemory && c.Data != "":
		return nil, errors.New("--in-memory and --data cannot be used together")
	}
	opts = &ebb.Options{Memory: int64(c.Memory), SyncPeriodic: c.Sync == "periodic", TestClock: c.TestClock, Logger: log}
	if c.Advertise != "" {
		if opts.Advertise, err = resolveAddress(ctx, c.Advertise); err != nil {
			return nil, fmt.Errorf("--advertise: %w", err)
		}
	}
	opts.LikeCassandra, err = c.Cassandra.limits()
	return opts, err
}

// open opens the database, and says where its data is.
func (c *serveCommand) open(opts *ebb.Options) (db *ebb.DB, where string, err error) {
	if c.InMemory {
		db, err = ebb.OpenInMemory(opts)
		return db, "memory", err
	}
	if where, err = filepath.Abs(cmp.Or(c.Data, defaultDataDir)); err == nil {
		db, err = ebb.Open(where, opts)
	}
	return db, where, err
}

// announce logs what an operator must not be surprised by, and last of all that the server is ready.
func (c *serveCommand) announce(log *slog.Logger, where string, address net.Addr) {
	if c.InMemory {
		log.Warn("--in-memory: all data is lost when the server stops")
	} else if c.Sync == "periodic" {
		log.Warn("--sync periodic: a crash may lose the last second of acknowledged writes")
	}
	if c.TestClock {
		log.Warn("--test-clock: time stands still, and nothing expires, until ADVANCE CLOCK BY")
	}
	if tcp, ok := address.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		log.Warn("there is no login: whoever can reach this address can read and change all data")
	}
	log.Info("ready", "listen", address.String(), "data", where)
}

// serveUntil serves until ctx ends, and then answers the requests in progress.
func serveUntil(ctx context.Context, db *ebb.DB, listener net.Listener, log *slog.Logger) error {
	served := make(chan error, 1)
	go func() { served <- db.Serve(listener) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if db.Shutdown(drain) != nil {
		log.Warn("dropping the connections that are still busy", "after", drainTimeout)
	}
	return <-served
}

func startProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
