package index

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/quota"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// postings is the keys of the base rows that may pass one comparison.
type postings interface {
	// seek returns the least key that is not below from, or nil. It lasts until the next seek.
	seek(from row.Key) row.Key
}

// termPostings reads the entries of one term, which are in the order of their rows.
type termPostings struct {
	reader *storage.Reader
	// span starts at the last key sought, after the term, and ends with the term's entries.
	span     row.Span
	termSize int
	started  bool
	current  row.Key
}

func newTermPostings(reader *storage.Reader, term row.Key) *termPostings {
	return &termPostings{reader: reader, span: row.Span{Start: slices.Clone(term), End: slices.Clone(term).PrefixEnd()}, termSize: len(term)}
}

func (p *termPostings) seek(from row.Key) row.Key {
	onward := p.started && bytes.Compare(from, p.span.Start[p.termSize:]) >= 0
	p.span.Start, p.started = append(p.span.Start[:p.termSize], from...), true
	if onward && p.behind(from) {
		p.next() // most often the very next entry is the one
	}
	if !onward || p.behind(from) {
		p.reader.Seek(p.span, false)
		p.next()
	}
	return p.current
}

func (p *termPostings) behind(from row.Key) bool {
	return p.current != nil && bytes.Compare(p.current, from) < 0
}

func (p *termPostings) next() {
	p.current = nil
	if p.reader.Next() {
		p.current = baseKey(p.reader.Key())
	}
}

// rangePostings holds the entries of a range of terms, which it must gather and sort before use.
type rangePostings struct {
	reader *storage.Reader
	static bool
	keys   []row.Key
	memory quota.Claim
}

// gather reads up to n more entries, and reports whether they were the last.
func (p *rangePostings) gather(n int) bool {
	const keyOverhead = 32
	size := p.memory.Size()
	for ; n > 0 && p.reader.Next(); n-- {
		key := slices.Clone(baseKey(p.reader.Key()))
		p.keys, size = append(p.keys, key), size+len(key)+keyOverhead
	}
	if p.memory.Set(size); n > 0 {
		slices.SortFunc(p.keys, compareKeys)
	}
	return n > 0
}

// tooLarge reports that the range should be given up for want of memory, and its rows found by the
// filter alone. A small range is kept whatever others hold, as it is the one that saves most.
func (p *rangePostings) tooLarge() bool {
	const small = 64 << 10
	return p.memory.Size() > small && p.memory.Quota.Used() > p.memory.Quota.Limit()
}

func (p *rangePostings) release() {
	p.keys = nil
	p.memory.Set(0)
}

func (p *rangePostings) seek(from row.Key) row.Key {
	if i, _ := slices.BinarySearchFunc(p.keys, from, compareKeys); i < len(p.keys) {
		return p.keys[i]
	}
	return nil
}

func compareKeys(a, b row.Key) int { return bytes.Compare(a, b) }

// partitionPostings widens the postings of static rows to every key in their partitions.
type partitionPostings struct{ static postings }

func (p partitionPostings) seek(from row.Key) row.Key {
	start := from
	if partition := (row.Span{Start: from, End: from}).Partition(); partition != nil {
		start = partition
	}
	key := p.static.seek(start)
	if key != nil && bytes.Compare(key, from) < 0 {
		return from
	}
	return key
}
