package storage

import (
	"bytes"
	"container/heap"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// merge walks several sources together, and reconciles their versions of each row.
type merge struct {
	scans []scan // one for each source, opened when first needed
	// waiting holds the scans that are past the current row, and current those that are at it.
	waiting scanHeap
	current []*scan
	span    row.Span
	opened  bool

	key row.Key
	row row.Merger
	err error
}

type scanHeap struct {
	scans   []*scan
	reverse bool
}

func (h *scanHeap) before(a, b *scan) bool {
	order := bytes.Compare(a.key, b.key)
	return order != 0 && (order < 0) != h.reverse
}

func (h *scanHeap) Len() int           { return len(h.scans) }
func (h *scanHeap) Less(i, j int) bool { return h.before(h.scans[i], h.scans[j]) }
func (h *scanHeap) Swap(i, j int)      { h.scans[i], h.scans[j] = h.scans[j], h.scans[i] }
func (h *scanHeap) Push(s any)         { h.scans = append(h.scans, s.(*scan)) }

func (h *scanHeap) Pop() any {
	last := h.scans[len(h.scans)-1]
	h.scans = h.scans[:len(h.scans)-1]
	return last
}

// seek starts on a span, whose bounds must not change meanwhile. It leaves out the sources, and
// the parts of them, that the filter allows. The sources and filter are the same until close.
func (m *merge) seek(sources []source, v view, filter bucket.Filter, span row.Span, reverse bool) {
	if len(m.scans) < len(sources) {
		m.scans = make([]scan, len(sources))
	}
	m.stop()
	m.span, m.waiting.reverse, m.opened = span, reverse, true
	for i := range sources {
		if filter.LiveAt != row.Always && sources[i].LiveUntil <= filter.LiveAt {
			continue
		}
		s := &m.scans[i]
		if s.cursor == nil {
			s.open(&sources[i], v, filter)
		}
		m.place(s, s.Seek(span, reverse))
	}
}

// stop ends the walk, so that next finds nothing.
func (m *merge) stop() { m.waiting.scans, m.current = m.waiting.scans[:0], m.current[:0] }

func (m *merge) close() {
	if m.opened {
		for i := range m.scans {
			m.scans[i].close()
		}
	}
	m.stop()
	m.opened, m.span, m.key, m.err = false, row.Span{}, nil, nil
}

// place records where a scan has moved to.
func (m *merge) place(s *scan, key row.Key) {
	if s.key = key; key != nil {
		heap.Push(&m.waiting, s)
	} else if m.err == nil {
		m.err = s.Err()
	}
}

// next moves to the next row. Its key and cells are valid until the call after.
func (m *merge) next() bool {
	if !m.advance() || m.err != nil {
		return false
	}
	m.key = m.current[0].key
	m.row.Reset()
	for _, s := range m.current {
		if m.err = s.AddTo(&m.row); m.err != nil {
			return false
		}
	}
	return true
}

func (m *merge) advance() bool {
	h := &m.waiting
	if len(m.current) == 1 { // often the same source has the next row too
		s := m.current[0]
		if s.key = s.Next(); s.key != nil && (len(h.scans) == 0 || h.before(s, h.scans[0])) {
			return true
		}
		m.place(s, s.key)
	} else {
		for _, s := range m.current {
			m.place(s, s.Next())
		}
	}
	m.current = m.current[:0]
	for len(h.scans) > 0 && (len(m.current) == 0 || bytes.Equal(h.scans[0].key, m.current[0].key)) {
		m.current = append(m.current, heap.Pop(h).(*scan))
	}
	return len(m.current) > 0
}

// has reports whether the current row includes a source's version.
func (m *merge) has(src *source) bool {
	for _, s := range m.current {
		if s.source == src {
			return true
		}
	}
	return false
}

// skip moves those scans of the current row that a deletion at ts wholly hides past its span.
// The current row is then no longer valid.
func (m *merge) skip(deleted row.Span, ts row.Timestamp) {
	rest := m.span
	if m.waiting.reverse {
		rest.End = deleted.Start
	} else {
		rest.Start = deleted.End
	}
	staying := m.current[:0]
	for _, s := range m.current {
		if s.source.Newest <= ts {
			m.place(s, s.Seek(rest, m.waiting.reverse))
		} else {
			staying = append(staying, s)
		}
	}
	m.current = staying
}
