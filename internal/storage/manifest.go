package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/storage/datafile"
	"github.com/ebbdb/ebb/internal/storage/disk"
	"github.com/ebbdb/ebb/internal/storage/memtable"
)

// manifest is the file that lists a table's runs. It is rewritten whole for each change, which
// also leaves no key of a removed file behind. A table that was never flushed has none.
type manifest struct {
	// Flushed is the last mutation that replay must skip, since it is in the runs or was truncated.
	Flushed Position
	Runs    []manifestRun
	Totals  Totals
}

type manifestRun struct {
	Files          []datafile.Meta
	DroppedColumns int
}

// edit is a change to a table's version.
type edit struct {
	added, removed []*run
	flushed        []*memtable.Memtable // the oldest frozen memtables, which go
	count          func(*Totals)
}

func (t *Table) manifestPath() string { return t.dir.FS.PathJoin(t.dir.Path, manifestName) }

// loadManifest restores the table's runs, and removes the files that a crash left unlisted.
func (t *Table) loadManifest() error {
	names, err := t.dir.FS.List(t.dir.Path)
	if err != nil {
		return err
	}
	var m manifest
	err = disk.Load(t.dir.FS, t.manifestPath(), &m)
	if errors.Is(err, fs.ErrNotExist) && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasSuffix(name, disk.TempSuffix) }) {
		return nil // a crash came between the directory and its first manifest
	}
	if err != nil {
		return err
	}

	unlisted := map[string]bool{}
	for _, name := range names {
		unlisted[t.dir.FS.PathJoin(t.dir.Path, name)] = name != manifestName
	}
	var runs []*run
	for _, r := range m.Runs {
		var files datafile.Files
		for _, meta := range r.Files {
			f := t.dir.File(meta)
			if !unlisted[f.Path()] {
				return fmt.Errorf("%s, a file of table %s, is missing", f.Path(), t.Spec().Name)
			}
			delete(unlisted, f.Path())
			files, t.lastFile = append(files, f), max(t.lastFile, f.Number)
		}
		runs = append(runs, newRun(files, r.DroppedColumns))
	}
	// A killed process may have replaced the manifest without syncing the directory. What the
	// previous one lists must not go, nor the log be trimmed, until this one is sure to stay.
	if err := disk.SyncDir(t.dir.FS, t.dir.Path); err != nil {
		return err
	}
	for path, remove := range unlisted {
		if remove {
			if err := t.dir.FS.Remove(path); err != nil {
				return err
			}
		}
	}
	t.flushed, t.written, t.totals, t.hasDir = m.Flushed, m.Flushed, m.Totals, true
	t.install(edit{added: runs})
	return nil
}

// makeDirLocked gives the table a directory with a manifest, so that one which has files and no
// manifest is known to be damaged.
func (t *Table) makeDirLocked() error {
	if t.hasDir {
		return nil
	}
	if err := disk.MakeDir(t.dir.FS, t.dir.Path); err != nil {
		return err
	}
	err := disk.Save(t.dir.FS, t.manifestPath(), &manifest{})
	t.hasDir = err == nil
	return err
}

func (t *Table) createFile(format datafile.Format) (*datafile.Writer, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.makeDirLocked(); err != nil {
		return nil, err
	}
	t.lastFile++
	return t.dir.Create(t.lastFile, format)
}

// commit makes an edit durable, puts it in force, and unlinks the files that it removes.
// If it fails, the added runs are gone.
func (t *Table) commit(change edit) error {
	// Files must hold no write that a crash could take from the log. And a purge has relied on the
	// memtables as they are, which replay must therefore rebuild.
	err := t.engine.log.Sync(t.engine.lastPosition())
	if err == nil {
		t.mu.Lock()
		if err = t.saveManifestLocked(change); err == nil {
			t.installLocked(change)
		}
		t.mu.Unlock()
	}
	if errors.Is(err, disk.ErrUncertain) {
		t.engine.log.Fail(err) // memory and disk may now disagree, until a restart
		return err
	}
	if err != nil {
		return errors.Join(err, t.unlink(change.added))
	}
	if err := t.unlink(change.removed); err != nil {
		t.engine.options.Logger.Error("cannot remove a file; the next start will", "table", t.Spec().Name, "error", err)
	}
	return nil
}

func (t *Table) saveManifestLocked(change edit) error {
	m := manifest{Flushed: t.flushed, Totals: t.totals}
	for _, flushed := range change.flushed {
		m.Flushed = max(m.Flushed, flushed.State().Last)
	}
	if change.count != nil {
		change.count(&m.Totals)
	}
	for _, r := range append(without(t.version.Load().runs, change.removed), change.added...) {
		listed := manifestRun{DroppedColumns: r.droppedColumns}
		for _, f := range r.files {
			listed.Files = append(listed.Files, f.Meta)
		}
		m.Runs = append(m.Runs, listed)
	}
	err := t.makeDirLocked()
	if err == nil && len(change.added) > 0 {
		err = disk.SyncDir(t.dir.FS, t.dir.Path)
	}
	if err == nil {
		err = disk.Save(t.dir.FS, t.manifestPath(), &m)
	}
	if err == nil {
		t.flushed, t.totals = m.Flushed, m.Totals
	}
	return err
}

// install puts an edit in force without saving it.
func (t *Table) install(change edit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.installLocked(change)
}

func (t *Table) installLocked(change edit) {
	e, v := t.engine, t.version.Load()
	runs := append(without(v.runs, change.removed), change.added...)
	t.version.Swap(newVersion(without(v.memtables, change.flushed), runs, e.rows.newGeneration())).unref()

	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range change.flushed {
		e.frozenSize -= m.State().Size
	}
	e.throttle.observe(t, len(runs))
	e.room.Broadcast()
}

// unlink removes the files of runs that the current version lacks. A reader of an older version
// may yet want one, so it is opened first: its bytes then last until that reader is done.
func (t *Table) unlink(runs []*run) error {
	if len(runs) == 0 {
		return nil
	}
	var err error
	for _, r := range runs {
		for _, f := range r.files {
			if r.refs.Load() > 0 {
				_ = f.Hold() // a reader that wants it will meet the same error
				if r.refs.Load() == 0 {
					_ = f.Close() // the last reader left meanwhile
				}
			}
			err = errors.Join(err, f.Remove())
		}
	}
	return errors.Join(err, disk.SyncDir(t.dir.FS, t.dir.Path))
}
