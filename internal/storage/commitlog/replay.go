package commitlog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

// Apply is given each mutation of a log in turn. It must not keep the bytes.
type Apply func(p Position, mutation []byte) error

// Open replays the log in a directory. It returns the log, ready for more, and the clock's state
// in its last record. A torn last record is left out; any other damage is an error.
func Open(options Options, apply Apply) (*Log, clock.State, error) {
	l := &Log{options: options, appended: options.Trimmed, pending: make(record, headerSize)}
	l.idle.L = &l.mu
	names, err := options.FS.List(options.Dir)
	if err != nil {
		return nil, clock.State{}, err
	}
	slices.Sort(names)
	r := replay{log: l, apply: apply}
	for _, name := range names {
		var first Position
		if _, err := fmt.Sscanf(name, segmentName, &first); err != nil {
			continue
		}
		if err := r.segment(first); err != nil {
			return nil, clock.State{}, err
		}
	}
	l.durable.Store(uint64(l.appended))
	return l, r.state, r.finish()
}

type replay struct {
	log   *Log
	apply Apply
	state clock.State
	// torn is where the previous segment stopped short of its end, if it did.
	torn    *disk.CorruptionError
	useless []string
}

func (r *replay) segment(first Position) error {
	l, path := r.log, r.log.path(first)
	switch {
	case first <= l.options.Trimmed:
		r.useless = append(r.useless, path)
		return nil
	case first != l.appended+1 && r.torn != nil:
		return r.torn
	case first != l.appended+1:
		return &disk.CorruptionError{Path: path, Reason: fmt.Sprintf("the log before it ends at mutation %d: a part is missing", l.appended)}
	}
	data, err := disk.ReadFile(l.options.FS, path)
	if err != nil {
		return err
	}
	offset, err := r.records(data)
	if err != nil {
		return fmt.Errorf("replay %s at offset %d: %w", path, offset, err)
	}
	r.torn = nil
	if offset < len(data) {
		r.torn = &disk.CorruptionError{Path: path, Offset: int64(offset), Reason: "a record is unreadable, and acknowledged writes follow it"}
		if r.holdsRecord(data[offset:]) {
			return r.torn
		}
	}
	if offset == 0 {
		r.useless = append(r.useless, path)
		return nil
	}
	l.segments = append(l.segments, segment{first: first, last: l.appended, size: int64(len(data))})
	l.size.Add(int64(len(data)))
	return nil
}

// records applies the whole records that start data, and returns where they end.
func (r *replay) records(data []byte) (offset int, err error) {
	l := r.log
	for {
		rec := recordAt(data[offset:], l.options.Salt, l.appended+1, l.appended+1)
		if rec == nil {
			return offset, nil
		}
		for rest := []byte(rec[headerSize:]); len(rest) > 0; {
			var mutation []byte
			if mutation, rest = row.CutBytes(rest); rest == nil {
				return offset, errors.New("malformed record")
			}
			l.appended++
			if err := r.apply(l.appended, mutation); err != nil {
				return offset, err
			}
		}
		r.state = rec.clockState()
		offset += len(rec)
	}
}

// holdsRecord reports whether a later record starts anywhere in data.
func (r *replay) holdsRecord(data []byte) bool {
	next := r.log.appended + 1
	for i := range data {
		if recordAt(data[i:], r.log.options.Salt, next+1, next+Position(i)) != nil {
			return true
		}
	}
	return false
}

// finish tidies up once all has been read. A process that was killed may have written a record
// without syncing it; that has now been replayed and will be shown, so it must be made to last.
func (r *replay) finish() error {
	l, fs := r.log, r.log.options.FS
	for _, path := range r.useless {
		if err := fs.Remove(path); err != nil {
			return err
		}
	}
	if len(l.segments) > 0 {
		f, err := fs.OpenReadWrite(l.path(l.segments[len(l.segments)-1].first), vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	if len(l.segments)+len(r.useless) == 0 {
		return nil
	}
	return disk.SyncDir(fs, l.options.Dir)
}
