package endtoend

import (
	"flag"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/storage/crashfs"
)

var (
	rounds = flag.Int("rounds", 4, "how many times each crash test stops the server")
	seed   = flag.Uint64("seed", 1, "seed of the random loads")
)

func newRand(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

const dataDir = "data"

// server is a node in this process, on a disk in memory. Its address changes at each restart.
type server struct {
	t       *testing.T
	config  node.Config
	disk    *crashfs.FS
	rng     *rand.Rand
	address string
	stop    func()
}

// serve starts a node on an empty disk, for the length of the test.
func serve(t *testing.T, config node.Config) *server {
	t.Helper()
	config.Dir, config.Memory = dataDir, 64<<20
	s := &server{t: t, config: config, disk: crashfs.New(), rng: newRand(0)}
	s.start()
	t.Cleanup(func() { s.stop() })
	return s
}

func (s *server) start() {
	s.t.Helper()
	s.config.FS = s.disk
	n, err := node.Open(s.config)
	must(s.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	served := make(chan error, 1)
	go func() { served <- n.Serve(listener) }()
	s.address = listener.Addr().String()
	s.stop = sync.OnceFunc(func() {
		if err := n.Close(); err != nil {
			s.t.Errorf("close: %v", err)
		}
		if err := <-served; err != nil {
			s.t.Errorf("serve: %v", err)
		}
	})
}

// restart stops the server in good order and starts it again.
func (s *server) restart() {
	s.t.Helper()
	s.restartOn(s.disk)
}

// losePower starts the server again with nothing that it had not synced.
func (s *server) losePower() {
	s.t.Helper()
	s.restartOn(s.disk.Crash(s.rng, 0))
}

func (s *server) restartOn(disk *crashfs.FS) {
	s.t.Helper()
	s.stop()
	s.disk = disk
	s.start()
}

// losePowerUnderLoad has the power go just before one of the next calls to the disk, and returns
// what is left on it. The node runs on regardless, so cut tells clients to believe no more replies.
func (s *server) losePowerUnderLoad(cut *atomic.Bool) *crashfs.FS {
	s.t.Helper()
	var calls atomic.Int64
	disk, fatal, left := s.disk, 1+s.rng.Int64N(20), make(chan *crashfs.FS, 1)
	disk.OnWrite(func(errorfs.Op) error {
		if calls.Add(1) == fatal {
			// A disk takes time, in which a server that replies too early does so.
			time.Sleep(5 * time.Millisecond)
			cut.Store(true)
			left <- disk.Crash(s.rng, 50*s.rng.IntN(3))
		}
		return nil
	})
	select {
	case crashed := <-left:
		return crashed
	case <-time.After(patience):
		cut.Store(true)
		s.t.Fatal("the server has stopped writing to its disk")
		return nil
	}
}

// wallClock runs at the pace of the real one, from wherever it is set.
type wallClock struct{ offset atomic.Int64 }

func (w *wallClock) now() time.Time       { return time.Now().Add(time.Duration(w.offset.Load())) }
func (w *wallClock) move(d time.Duration) { w.offset.Add(int64(d)) }

// patience bounds the wait for what is sure to happen, so that a fault fails a test and does not hang it.
const patience = time.Minute

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
