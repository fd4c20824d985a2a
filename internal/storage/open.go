package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
	"github.com/ebbdb/ebb/internal/storage/datafile"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

// What a data directory holds.
const (
	lockName       = "LOCK"
	catalogName    = "CATALOG"
	checkpointName = "CHECKPOINT"
	logDirName     = "log"
	tablesDirName  = "tables"
	manifestName   = "MANIFEST" // in each table's directory
)

func (e *Engine) path(names ...string) string {
	return e.options.FS.PathJoin(append([]string{e.options.Dir}, names...)...)
}

// Open opens a data directory, creating it if need be, and recovers from any crash.
func Open(options Options) (*Engine, error) {
	if options.FS == nil {
		options.FS = vfs.Default
	}
	if options.Wall == nil {
		options.Wall = time.Now
	}
	options.Memory = cmp.Or(options.Memory, DefaultMemory)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))

	if _, err := options.FS.Stat(options.Dir); errors.Is(err, fs.ErrNotExist) {
		if err := disk.MakeDir(options.FS, options.Dir); err != nil {
			return nil, err
		}
	}
	e := &Engine{options: options, logDue: row.Never}
	var err error
	if e.dirLock, err = options.FS.Lock(e.path(lockName)); err != nil {
		return nil, fmt.Errorf("cannot lock the data directory; is another server using it? %w", err)
	}
	e.room.L = &e.mu
	e.tables.Store(&map[TableID]*Table{})
	e.blocks, e.rows = datafile.NewCache(options.blockCacheSize()), newRowCache(options.rowCacheSize())
	e.deletions = newDeletionsCache(options.deletionsCacheSize())
	e.background.init()
	if err := e.recover(); err != nil {
		return nil, errors.Join(err, e.release())
	}
	if !options.manual {
		e.startBackground()
	}
	return e, nil
}

func (e *Engine) recover() error {
	o := &e.options
	err := disk.Load(o.FS, e.path(catalogName), &e.catalog)
	if errors.Is(err, fs.ErrNotExist) {
		err = e.initialize()
	}
	if err != nil {
		return err
	}
	if o.TestClock && !e.catalog.TestClock {
		return errors.New("it was made without a test clock, and moving time would erase its data: use --test-clock with a new directory")
	}
	if err := disk.Load(o.FS, e.path(checkpointName), &e.checkpoint); err != nil {
		return err
	}
	// A killed process may have replaced either file without syncing the directory. Nothing may
	// be removed or acknowledged on their word until they are sure to stay.
	if err := disk.SyncDir(o.FS, o.Dir); err != nil {
		return err
	}
	if err := e.loadTables(); err != nil {
		return err
	}

	e.visible.Store(uint64(e.checkpoint.LogTrimmed))
	var logged clock.State
	e.log, logged, err = commitlog.Open(commitlog.Options{
		FS: o.FS, Dir: e.path(logDirName), Salt: e.catalog.Salt, Trimmed: e.checkpoint.LogTrimmed,
		ClockState: func() clock.State { return e.clock.State() },
	}, e.applyLocked)
	if err != nil {
		return err
	}
	for _, t := range e.Tables() {
		if t.flushed > e.lastPosition() {
			return &disk.CorruptionError{Path: e.path(logDirName), Reason: fmt.Sprintf(
				"it ends at mutation %d, but %s has files up to %d", e.lastPosition(), t.Spec().Name, t.flushed)}
		}
	}
	if e.log.Size() > 0 {
		e.logDue = row.Always // its age is unknown
	}
	e.clock = clock.New(o.Wall, o.TestClock, e.checkpoint.Clock.Update(logged), o.Logger)
	return nil
}

// initialize makes a new data directory. The catalog comes last, and marks it as made.
func (e *Engine) initialize() error {
	o := &e.options
	for _, name := range []string{logDirName, tablesDirName} {
		if err := o.FS.MkdirAll(e.path(name), disk.DirMode); err != nil {
			return err
		}
		if names, err := o.FS.List(e.path(name)); err != nil || len(names) > 0 {
			return cmp.Or(err, fmt.Errorf("%s is not empty, but there is no %s: this is not a whole Ebb data directory", e.path(name), catalogName))
		}
	}
	// Whoever made the directory may not have synced its name. Its parent need not be ours to read.
	if err := disk.SyncDir(o.FS, o.FS.PathDir(filepath.Clean(o.Dir))); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	first := checkpoint{Clock: clock.New(o.Wall, o.TestClock, clock.State{}, o.Logger).State()}
	if err := disk.Save(o.FS, e.path(checkpointName), &first); err != nil {
		return err
	}
	e.catalog = newCatalog(o.TestClock)
	return disk.Save(o.FS, e.path(catalogName), &e.catalog)
}

// loadTables reads the manifest of each table, and removes what is left of dropped ones.
func (e *Engine) loadTables() error {
	tables := map[TableID]*Table{}
	e.tables.Store(&tables)
	byDir := map[string]*Table{}
	for _, spec := range e.catalog.Tables {
		t := e.newTable(spec)
		tables[spec.ID], byDir[spec.ID.String()] = t, t
	}
	names, err := e.options.FS.List(e.path(tablesDirName))
	if err != nil {
		return err
	}
	for _, name := range names {
		if t := byDir[name]; t != nil {
			err = t.loadManifest()
		} else {
			err = e.options.FS.RemoveAll(e.path(tablesDirName, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
