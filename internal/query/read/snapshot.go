package read

import (
	"errors"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

const (
	// rowsPerReader is about how many rows a long scan reads before it takes a new snapshot, so that
	// it does not keep old files and memtables for as long as it runs.
	rowsPerReader = 1 << 16
	// internalPageSize is how many rows Cassandra reads at a time for an aggregate that is not paged.
	internalPageSize = 10_000
)

// source yields rows in the order of their keys, as a storage.Reader does.
type source interface {
	Seek(span row.Span, reverse bool)
	Next() bool
	Key() row.Key
	Cells() []row.Cell
	Err() error
}

// snapshot is a scan's view of its table.
type snapshot struct {
	store  *storage.Table
	reader *storage.Reader
	// cursor is nil unless an index serves the filter. The source is the cursor, or else the reader.
	cursor *index.Cursor
	source source
	// rowsRead counts the live rows that this reader has given.
	rowsRead int
}

func (s *scan) open() (err error) {
	if s.store = s.table.Store; s.table.Virtual != nil {
		if s.store, err = s.table.Virtual(s.call.Request); err != nil {
			return err
		}
	}
	if s.call.Request.Consistency.IsSerial() {
		s.useReader(s.serialReader())
	} else {
		s.useReader(s.store.NewReader(s.call.Now))
	}
	return nil
}

// serialReader takes its turn among the conditional writes of the partitions.
func (s *scan) serialReader() *storage.Reader {
	var locks storage.LockSet
	for _, partition := range s.partitions {
		locks.Add(partition.Token())
	}
	s.env.Engine.Lock(&locks)
	defer s.env.Engine.Unlock(&locks)
	return s.call.SerialReader(s.store)
}

func (s *scan) useReader(r *storage.Reader) {
	s.reader, s.source, s.rowsRead = r, r, 0
	if s.countsTombstones() {
		s.reader.CountTombstones(s.env.LikeCassandra.TombstoneFailureThreshold)
	}
	if s.filter != nil && s.table.Virtual == nil {
		if s.cursor = s.indexes.Search(s.reader, s.store, s.filter, s.call.Now); s.cursor != nil {
			s.source = s.cursor
		}
	}
}

func (s *scan) close() {
	if s.cursor != nil {
		s.call.Result.Observe(backend.Position(s.cursor.Position()))
		s.cursor.Close()
	}
	if s.countsTombstones() {
		s.warnOfTombstones()
	}
	s.call.Result.Observe(backend.Position(s.reader.Position()))
	s.reader.Close()
	s.reader, s.cursor, s.source = nil, nil, nil
}

func (s *scan) renewReader() {
	s.close()
	s.useReader(s.store.NewReader(s.call.Now))
}

// readerIsOld reports whether the reader should be renewed at the next chance. Cassandra counts an
// aggregate's tombstones a page at a time, so a reader that counts them lasts for one.
func (s *scan) readerIsOld() bool {
	switch {
	case !s.countsTombstones():
		return s.rowsRead >= rowsPerReader
	case s.size == unlimited:
		return s.rowsRead >= internalPageSize
	}
	return s.rowsRead >= s.size
}

func (s *scan) countsTombstones() bool { return s.env.LikeCassandra != nil && s.table.Virtual == nil }

func (s *scan) warnOfTombstones() {
	limits, count := s.env.LikeCassandra, s.reader.Tombstones()
	if count <= limits.TombstoneWarnThreshold || count > limits.TombstoneFailureThreshold {
		return
	}
	s.call.Warnf("Read %d live rows and %d tombstone cells for query %.512s; token %d (see tombstone_warn_threshold)",
		s.rowsRead, count, s.describe(), s.lastToken())
}

// lastToken returns the token of the last partition that had a live row or was named.
func (s *scan) lastToken() row.Token {
	if s.row.Table == nil {
		return 0
	}
	return s.partition.Token()
}

// describe returns the statement, in outline, for a message.
func (s *statement) describe() string {
	var b strings.Builder
	list := func(i int, first, separator, item string) {
		if i > 0 {
			first = separator
		}
		b.WriteString(first + item)
	}
	selectors := s.syntax.Selectors
	if len(selectors) == 0 {
		selectors = []cql.Selector{{Selectable: &cql.SelectColumn{Name: "*"}}}
	}
	for i, selector := range selectors {
		list(i, "SELECT ", ", ", selector.Selectable.String())
	}
	b.WriteString(" FROM " + s.table.Schema.String())
	for i, relation := range s.syntax.Where.Relations {
		list(i, " WHERE ", " AND ", relation.String())
	}
	return b.String()
}

// failure returns what a client is told of a reader's error, which may be nil.
func (s *scan) failure(err error) error {
	if err == nil || !errors.Is(err, storage.ErrTooManyTombstones) {
		return err
	}
	replica := "localhost"
	if client := s.call.Request.Client; client != nil && client.Local.IsValid() {
		replica = "/" + client.Local.String()
	}
	return cqlerr.New(cqlerr.ReadFailure, "Operation failed - received 0 responses and 1 failures: READ_TOO_MANY_TOMBSTONES from %s", replica)
}
