// Package crashfs is a disk for tests that can lose power, or fail, at any call.
package crashfs

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// FS is a file system in memory that knows what has been synced.
type FS struct {
	vfs.FS
	mem *vfs.MemFS

	mu      sync.Mutex
	removed map[string]bool
	hook    func(errorfs.Op) error
}

// New returns an empty disk.
func New() *FS { return wrap(vfs.NewCrashableMem()) }

func wrap(mem *vfs.MemFS) *FS {
	fs := &FS{mem: mem, removed: map[string]bool{}}
	fs.FS = errorfs.Wrap(mem, errorfs.InjectorFunc(fs.before))
	return fs
}

// OnWrite has hook called before each call that changes or syncs the disk. The hook may take a
// Crash, or return an error for the call to fail with. Nil removes it.
func (fs *FS) OnWrite(hook func(errorfs.Op) error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.hook = hook
}

func (fs *FS) before(op errorfs.Op) error {
	fs.mu.Lock()
	hook := fs.hook
	fs.mu.Unlock()
	if hook == nil || op.Kind.ReadOrWrite() == errorfs.OpIsRead || op.Kind == errorfs.OpFileClose {
		return nil
	}
	return hook(op)
}

// Remove unlinks a file, in a way that a crash may or may not keep.
func (fs *FS) Remove(name string) error {
	err := fs.FS.Remove(name)
	if err == nil {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		fs.removed[name] = true
	}
	return err
}

// Create makes a file, whose name may have been removed before.
func (fs *FS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	fs.mu.Lock()
	delete(fs.removed, name)
	fs.mu.Unlock()
	return fs.FS.Create(name, category)
}

// Crash returns the disk as a power loss now might leave it: all that was synced, and each
// unsynced block, new name and unlink with a chance of keepPercent. With 100 it is what a killed
// process leaves. The original is unchanged.
func (fs *FS) Crash(rng *rand.Rand, keepPercent int) *FS {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	// The clone draws numbers in map order, so it gets a generator that nothing else depends on.
	own := rand.New(rand.NewPCG(rng.Uint64(), 0))
	mem := fs.mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: keepPercent, RNG: own})
	for _, name := range slices.Sorted(maps.Keys(fs.removed)) {
		if own.IntN(100) < keepPercent {
			_ = mem.Remove(name) // it has gone already if its directory was synced
		}
	}
	return wrap(mem)
}
