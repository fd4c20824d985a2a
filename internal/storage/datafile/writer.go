package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// Format is how a file is written. Readers need not be told.
type Format struct {
	Compression  *sstable.CompressionProfile
	BlockSize    int
	FilterChance float64
	// RowBlocks stores a block by rows, not columns. It then compresses better, having no arrays
	// of offsets, and is slower to search.
	RowBlocks bool
}

// Writer writes one file.
type Writer struct {
	file   *File
	table  sstable.RawWriter
	filter sstable.FilterWriter
	sample sample

	live, oldest rowInterval // of the row being added
	encoded      []byte
}

// Create starts a file.
func (d *Dir) Create(n Number, format Format) (*Writer, error) {
	f, err := d.FS.Create(d.path(n), vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	bitsPerKey := max(1, int(math.Ceil(-math.Log(format.FilterChance)/(math.Ln2*math.Ln2))))
	w := &Writer{
		file:   d.File(Meta{Number: n, Summary: bucket.NewSummary()}),
		filter: bloom.FilterPolicy(bitsPerKey).NewWriter(sstable.TableFilter),
	}
	options := sstable.WriterOptions{
		TableFormat:        sstable.TableFormatPebblev7,
		BlockSize:          format.BlockSize,
		IndexBlockSize:     indexBlockSize,
		Compression:        format.Compression,
		DisableValueBlocks: true,
		BlockPropertyCollectors: []func() sstable.BlockPropertyCollector{
			w.live.collector(liveProperty),
			w.oldest.collector(oldestProperty),
			fileCollector(filterProperty, w.filter.Finish),
			fileCollector(samplesProperty, w.sample.finish),
		},
	}
	if format.RowBlocks {
		options.TableFormat, options.BlockRestartInterval = sstable.TableFormatPebblev4, 64
	}
	w.table = sstable.NewRawWriter(newOutput(f), options)
	return w, nil
}

// indexBlockSize is small enough that the dead blocks under one index block are quickly passed.
const indexBlockSize = 8 << 10

// Add appends a row, given the bucket of each cell. Keys must rise.
func (w *Writer) Add(key row.Key, cells []row.Cell, buckets []bucket.Bucket) error {
	m := &w.file.Meta
	w.live, w.oldest = rowInterval{}, rowInterval{}
	if liveUntil, oldest := m.Summary.Add(key, cells, buckets); liveUntil != row.Always {
		w.live, w.oldest = rowInterval{point(liveUntil)}, rowInterval{point(oldest)}
	}
	if m.First == nil {
		m.First = slices.Clone(key)
	}
	m.Last = append(m.Last[:0], key...)
	w.encoded = row.Encode(w.encoded[:0], cells)
	if key.IsDeletions() {
		w.filter.AddKey(key[:deletionsFilterKey])
	} else {
		w.filter.AddKey(key[:rowsFilterKey])
		w.noteSuffix(key[len(key.Partition()):])
		w.sample.add(key, len(key)+len(w.encoded))
	}
	return w.failed(w.table.Add(pebble.MakeInternalKey(key, 0, pebble.InternalKeyKindSet), w.encoded, false))
}

func (w *Writer) noteSuffix(suffix []byte) {
	m := &w.file.Meta
	if m.Least == nil || bytes.Compare(suffix, m.Least) < 0 {
		m.Least = append(m.Least[:0], suffix...)
	}
	if bytes.Compare(suffix, m.Greatest) > 0 {
		m.Greatest = append(m.Greatest[:0], suffix...)
	}
}

// Size estimates the bytes written so far.
func (w *Writer) Size() int64 { return int64(w.table.EstimatedSize()) }

// Finish completes and syncs the file. It returns the file with an error too, for removal.
func (w *Writer) Finish() (*File, error) {
	if err := w.table.Close(); err != nil {
		return w.file, w.failed(err)
	}
	written, err := w.table.Metadata()
	if err == nil {
		w.file.Size = int64(written.Size)
	}
	return w.file, w.failed(err)
}

func (w *Writer) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write %s: %w", w.file.Path(), err)
}

// output is where Pebble writes. It has the kernel write back as it goes: a last sync of a whole
// file would hold up the commit log's syncs behind it.
type output struct {
	file   vfs.File
	buffer *bufio.Writer
}

func newOutput(f vfs.File) output {
	f = vfs.NewSyncingFile(f, vfs.SyncingFileOptions{BytesPerSync: 1 << 20})
	return output{f, bufio.NewWriterSize(f, 128<<10)}
}

func (o output) Write(p []byte) error {
	_, err := o.buffer.Write(p)
	return err
}

func (o output) Finish() error {
	err := o.buffer.Flush()
	if err == nil {
		err = o.file.Sync()
	}
	return errors.Join(err, o.file.Close())
}

// Abort follows a failure, which is the one to report.
func (o output) Abort() { _ = o.file.Close() }

// sample keeps a key for every so many bytes, and doubles that stride as the file grows.
type sample struct {
	keys          [][]byte
	stride, ahead int
}

const maxSamples = 128

func (s *sample) add(key row.Key, size int) {
	if s.ahead -= size; s.ahead > 0 {
		return
	}
	s.keys = append(s.keys, slices.Clone(key))
	if len(s.keys) == maxSamples {
		for i := range maxSamples / 2 {
			s.keys[i] = s.keys[2*i+1]
		}
		s.keys, s.stride = s.keys[:maxSamples/2], 2*max(s.stride, size)
	}
	// An odd step keeps the sample from falling in with a pattern of the rows, such as every other.
	s.ahead = s.stride + len(s.keys)%3*size
}

func (s *sample) finish(dst []byte) []byte {
	for _, key := range s.keys {
		dst = row.AppendBytes(dst, key)
	}
	return dst
}
