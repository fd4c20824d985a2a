// Package commitlog makes mutations durable, many to a sync, and replays them after a crash.
//
// Append only copies to a buffer. The first caller of Sync to find the disk idle writes all that
// has gathered as one record, and syncs it. No record is written before the previous one is
// synced, so only the very last can be torn, and a whole record after a bad one proves damage.
package commitlog

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

// Position numbers mutations from one.
type Position uint64

const (
	// segmentSize bounds a segment, give or take a record, and so the memory that replay takes.
	segmentSize = 8 << 20
	// maxPending is the unsynced bytes past which Append asks its caller to sync.
	maxPending = 1 << 20
)

// Options say where a log is.
type Options struct {
	FS  vfs.FS
	Dir string
	// Salt is a secret of the data directory.
	Salt uint32
	// Trimmed is the last position whose segment has been given up.
	Trimmed Position
	// ClockState is saved with each record, so that time does not fall across a crash.
	ClockState func() clock.State
}

type segment struct {
	first, last Position
	size        int64
	// oldest is the first position that its file may hold, counting what a reused one was left with.
	oldest Position
}

// Log is safe for concurrent use. After a failed write or sync it refuses all others, because
// what the disk then holds is unknown.
type Log struct {
	options Options
	durable atomic.Uint64
	size    atomic.Int64

	mu       sync.Mutex
	idle     sync.Cond // signalled when writing becomes false
	writing  bool      // one goroutine has the disk, and with it file and spare
	pending  record
	appended Position
	segments []segment // oldest first; the last is the file's, if that is open
	spares   []segment // trimmed, and waiting to be written over
	err      error

	file  vfs.File
	spare record
}

func (l *Log) path(first Position) string {
	return l.options.FS.PathJoin(l.options.Dir, fmt.Sprintf(segmentName, uint64(first)))
}

const segmentName = "%016d.log"

// Append adds a mutation and returns its position. If full is set, the caller must Sync soon.
func (l *Log) Append(mutation []byte) (p Position, full bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, false, l.err
	}
	l.pending = row.AppendBytes(l.pending, mutation)
	l.appended++
	return l.appended, len(l.pending) > maxPending, nil
}

// Durable returns the last position that is on disk.
func (l *Log) Durable() Position { return Position(l.durable.Load()) }

// Size returns the bytes in the log's segments.
func (l *Log) Size() int64 { return l.size.Load() }

// Sync returns once the mutations up to p are on disk.
func (l *Log) Sync(p Position) error {
	if p <= l.Durable() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for p > l.Durable() && l.err == nil {
		if l.writing {
			l.idle.Wait()
		} else {
			l.writeLocked(false)
		}
	}
	if p <= l.Durable() {
		return nil
	}
	return l.err
}

// Rotate syncs and ends the current segment, so that Trim can remove all that is logged so far.
func (l *Log) Rotate() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.writing {
		l.idle.Wait()
	}
	if l.err == nil {
		l.writeLocked(true)
	}
	return l.err
}

// writeLocked writes and syncs what is pending, releasing the lock meanwhile.
func (l *Log) writeLocked(endSegment bool) {
	r, first, last := l.pending, l.Durable()+1, l.appended
	l.pending, l.writing = append(l.spare[:0], make([]byte, headerSize)...), true
	var reused segment
	if first <= last {
		if l.file == nil {
			reused = l.startSegmentLocked(first)
		}
		current := &l.segments[len(l.segments)-1]
		current.last = last
		current.size += int64(len(r))
		l.size.Add(int64(len(r)))
		endSegment = endSegment || current.size >= segmentSize
	}
	l.mu.Unlock()

	var err error
	if first <= last {
		err = l.write(r, first, reused)
	}
	if err == nil {
		l.durable.Store(uint64(last))
	}
	file := l.file
	if file != nil && (endSegment || err != nil) {
		file, err = nil, errors.Join(err, file.Close())
	}
	if l.spare = r; cap(r) > 4*maxPending {
		l.spare = nil
	}

	l.mu.Lock()
	if err != nil {
		l.failLocked(err)
	}
	l.file, l.writing = file, false
	l.idle.Broadcast()
}

// Fail has the log refuse all writes from now on, for a failure elsewhere on the disk.
func (l *Log) Fail(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failLocked(cause)
}

func (l *Log) failLocked(cause error) {
	if l.err == nil {
		l.err = fmt.Errorf("writes are refused until a restart, after a disk failure: %w", cause)
	}
}

// startSegmentLocked lists a new segment, and returns the spare whose file it takes, if any.
func (l *Log) startSegmentLocked(first Position) (reused segment) {
	s := segment{first: first, oldest: first}
	if len(l.spares) > 0 {
		reused, l.spares = l.spares[0], l.spares[1:]
		s.oldest = reused.oldest
	}
	l.segments = append(l.segments, s)
	return reused
}

func (l *Log) createFile(first Position, reused segment) (vfs.File, error) {
	if reused.first == 0 {
		return l.options.FS.Create(l.path(first), vfs.WriteCategoryUnspecified)
	}
	return l.options.FS.ReuseForWrite(l.path(reused.first), l.path(first), vfs.WriteCategoryUnspecified)
}

func (l *Log) write(r record, first Position, reused segment) error {
	if l.file == nil {
		file, err := l.createFile(first, reused)
		if err != nil {
			return err
		}
		l.file = file
		if err := disk.SyncDir(l.options.FS, l.options.Dir); err != nil {
			return err
		}
	}
	r.seal(l.options.Salt, first, l.options.ClockState())
	if _, err := l.file.Write(r); err != nil {
		return err
	}
	return l.file.SyncData()
}

// Trimmable returns the end of the last finished segment that holds nothing after p, or zero.
func (l *Log) Trimmable(p Position) Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	finished := l.segments
	if len(finished) > 0 && (l.writing || l.file != nil) {
		finished = finished[:len(finished)-1]
	}
	var end Position
	for _, s := range finished {
		if s.last <= p {
			end = s.last
		}
	}
	return end
}

// Trim gives up the segments through a position that Trimmable returned, which the caller has
// saved as the next Options.Trimmed.
//
// With reuse their files are kept as spares: a sync that overwrites need not write the file's
// metadata, and takes about half the time. Replay tells what is left in a reused file from what is
// new by its positions.
func (l *Log) Trim(through Position, reuse bool) error {
	var trimmed []segment
	l.mu.Lock()
	for len(l.segments) > 0 && l.segments[0].last <= through {
		l.size.Add(-l.segments[0].size)
		trimmed, l.segments = append(trimmed, l.segments[0]), l.segments[1:]
	}
	if reuse {
		l.spares, trimmed = append(l.spares, trimmed...), nil
	}
	l.mu.Unlock()
	return l.remove(trimmed)
}

// RemoveSpares unlinks the files that Trim has kept.
func (l *Log) RemoveSpares() error {
	l.mu.Lock()
	spares := l.spares
	l.spares = nil
	l.mu.Unlock()
	return l.remove(spares)
}

// remove unlinks segments. Those that it cannot become spares, so that they are tried again.
func (l *Log) remove(segments []segment) error {
	if len(segments) == 0 {
		return nil
	}
	for i, s := range segments {
		if err := l.options.FS.Remove(l.path(s.first)); err != nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.spares = append(l.spares, segments[i:]...)
			return err
		}
	}
	return disk.SyncDir(l.options.FS, l.options.Dir)
}

// Holds reports whether the mutation at p may be in a file of the log, or on its way to one.
func (l *Log) Holds(p Position) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	holds := func(s segment) bool { return s.oldest <= p }
	return p > l.Durable() || slices.ContainsFunc(l.segments, holds) || slices.ContainsFunc(l.spares, holds)
}
