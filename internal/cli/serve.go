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
	"runtime/debug"
	"runtime/pprof"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/storage"
)

const (
	defaultDataDir = "ebb-data"
	minMemory      = 64 << 20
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
	config, err := c.config(con.ctx, log)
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
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(c.Memory)))
	}

	n, err := node.Open(config)
	if err != nil {
		return fmt.Errorf("open %s: %w", config.Dir, err)
	}
	c.announce(log, config.Dir, listener.Addr())
	return errors.Join(serveUntil(con.ctx, n, listener, log), n.Close())
}

// config checks the flags against each other, and turns them into the node's configuration.
func (c *serveCommand) config(ctx context.Context, log *slog.Logger) (config node.Config, err error) {
	config = node.Config{Memory: int64(c.Memory), TestClock: c.TestClock, Logger: log}
	switch {
	case c.Memory < minMemory:
		return config, fmt.Errorf("--memory must be at least %dMiB", minMemory>>20)
	case c.InMemory && c.Data != "":
		return config, errors.New("--in-memory and --data cannot be used together")
	case c.InMemory:
		config.FS = vfs.NewMem()
	}
	if c.Sync == "periodic" {
		config.Sync = storage.SyncPeriodic
	}
	if c.Advertise != "" {
		if config.Advertise, err = resolveAddress(ctx, c.Advertise); err != nil {
			return config, fmt.Errorf("--advertise: %w", err)
		}
	}
	if config.LikeCassandra, err = c.Cassandra.limits(); err != nil {
		return config, err
	}
	config.Dir, err = filepath.Abs(cmp.Or(c.Data, defaultDataDir))
	return config, err
}

// announce logs what an operator must not be surprised by, and last of all that the server is ready.
func (c *serveCommand) announce(log *slog.Logger, dir string, address net.Addr) {
	if c.InMemory {
		dir = "memory"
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
	log.Info("ready", "listen", address.String(), "data", dir)
}

// serveUntil serves until ctx ends, and then answers the requests in progress.
func serveUntil(ctx context.Context, n *node.Node, listener net.Listener, log *slog.Logger) error {
	served := make(chan error, 1)
	go func() { served <- n.Serve(listener) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if n.Shutdown(drain) != nil {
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
