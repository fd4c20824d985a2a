package storage

import (
	"bytes"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/datafile"
	"github.com/ebbdb/ebb/internal/storage/memtable"
)

// source is a memtable or a run: a place where versions of rows are.
type source struct {
	bucket.Reach
	memtable *memtable.Memtable
	written  Position // of a memtable, the last write
	run      *run
}

func sourcesOf(memtables []*memtable.Memtable, runs []*run) []source {
	return appendSources(nil, memtables, runs)
}

// appendSources leaves out empty memtables. A snapshot must be taken before it is called, so that
// what it notes of each memtable covers all that the snapshot sees.
func appendSources(dst []source, memtables []*memtable.Memtable, runs []*run) []source {
	for _, m := range memtables {
		if state := m.State(); state.Last != 0 {
			dst = append(dst, source{Reach: state.Reach, memtable: m, written: state.Last})
		}
	}
	for _, r := range runs {
		dst = append(dst, source{Reach: r.summary.Reach, run: r})
	}
	return dst
}

// cursor walks a source. A key, and the bytes that AddTo merges, are valid until it next moves.
type cursor interface {
	Seek(span row.Span, reverse bool) row.Key
	Next() row.Key
	AddTo(m row.Sink) error
	Err() error
	Close()
}

// scan is a cursor on either kind of source, in memory that is reused.
type scan struct {
	cursor // nil until opened
	source *source
	key    row.Key // the current one, or nil at the end

	inMemory memtable.Cursor
	onDisk   datafile.Cursor
}

// view is how a reader or a job looks at its sources.
type view struct {
	snapshot Position
	bulk     bool // keeps blocks out of the cache
}

func (s *scan) open(src *source, v view, filter bucket.Filter) {
	if s.source = src; src.run != nil {
		s.onDisk.Open(src.run.files, filter, v.bulk)
		s.cursor = &s.onDisk
	} else {
		s.inMemory.Open(src.memtable, v.snapshot, filter.LiveAt)
		s.cursor = &s.inMemory
	}
}

func (s *scan) close() {
	if s.cursor != nil {
		s.Close()
	}
	s.cursor, s.source, s.key = nil, nil, nil
}

// probe looks up single rows in a source, dead or alive. It is quickest when keys rise.
type probe struct {
	scan
	// sought is the last key asked for. The run has no key from it up to scan.key.
	sought row.Key
	start  row.Key // backs the cursor's span
}

// stepsBeforeSeek is how many rows a probe walks in the hope of being spared a seek.
const stepsBeforeSeek = 4

// addTo merges the source's version of a row into m, and reports whether it has one.
func (p *probe) addTo(m row.Sink, src *source, v view, key row.Key) (bool, error) {
	if src.memtable != nil {
		return src.memtable.Get(key, v.snapshot, m)
	}
	placed := p.cursor != nil && bytes.Compare(p.sought, key) <= 0
	behind := func() bool { return p.key != nil && bytes.Compare(p.key, key) < 0 }
	if !placed || behind() {
		if !src.run.files.MayHold(key) {
			return false, nil
		}
		if p.cursor == nil {
			p.open(src, v, bucket.Unfiltered())
		}
		p.sought = append(p.sought[:0], key...)
		for steps := 0; placed && behind() && steps < stepsBeforeSeek; steps++ {
			p.key = p.Next()
		}
		if !placed || behind() {
			p.start = append(p.start[:0], key...)
			p.key = p.Seek(row.Span{Start: p.start}, false)
		}
	}
	if !bytes.Equal(p.key, key) {
		return false, p.Err()
	}
	return true, p.AddTo(m)
}

// lookup finds rows in a list of sources.
type lookup struct {
	view
	sources []source
	probes  []probe // one for each source
	used    []int   // those that hold a cursor
	// found accumulates what add finds. It is valid until the same source is next asked.
	found row.Merger
	err   error // the first
}

func (l *lookup) open(sources []source, v view) {
	l.sources, l.view, l.err = sources, v, nil
	if len(l.probes) < len(sources) {
		l.probes = make([]probe, len(sources))
	}
}

func (l *lookup) close() {
	for _, i := range l.used {
		l.probes[i].close()
	}
	l.sources, l.used = nil, l.used[:0]
}

// add merges source i's version of a row into m, and reports whether it has one.
func (l *lookup) add(m row.Sink, i int, key row.Key) bool {
	p := &l.probes[i]
	idle := p.cursor == nil
	found, err := p.addTo(m, &l.sources[i], l.view, key)
	if idle && p.cursor != nil {
		l.used = append(l.used, i)
	}
	if err != nil && l.err == nil {
		l.err = err
	}
	return found && err == nil
}

// get returns source i's version of a row, or nothing.
func (l *lookup) get(i int, key row.Key) []row.Cell {
	l.found.Reset()
	if !l.add(&l.found, i, key) {
		return nil
	}
	return l.found.Cells
}
