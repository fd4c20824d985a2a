package server

import (
	"sync"

	"github.com/ebbdb/ebb/internal/wire"
)

// maxShown bounds a connection's shownColumns. Further statements always get their metadata.
const maxShown = 4096

// shownColumns keeps a v3 or v4 client from decoding rows with columns that are out of date.
//
// Such a client asks to skip the metadata of rows without saying which it holds. UNPREPARED after a
// schema change is not enough: only the first client gets it, as the others find the statement
// prepared again, and some drivers keep the old columns even so. Hence metadata is skipped only on
// a connection that itself prepared the statement, and has had no reason to hold other columns.
// Other drivers ignore metadata that they did not ask for, so when columns are known to have
// changed, each connection also gets UNPREPARED once.
type shownColumns struct {
	mu   sync.Mutex
	byID map[wire.Digest]shown
}

type shown struct {
	columns wire.Digest // the last that PREPARE gave, or that UNPREPARED sent the client to get
	trusted bool        // they are the only ones that the connection has known
}

// record notes the reply to a PREPARE.
func (s *shownColumns) record(p *prepared) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, known := s.byID[p.id]
	s.setLocked(p.id, shown{columns: p.metadata.ID, trusted: !known || old.trusted && old.columns == p.metadata.ID})
}

// distrust notes that the client holds a statement that we have lost, or that is stale.
func (s *shownColumns) distrust(id []byte) {
	if len(id) != len(wire.Digest{}) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// If we know its columns, record will see whether they change.
	if _, known := s.byID[wire.Digest(id)]; !known {
		s.setLocked(wire.Digest(id), shown{})
	}
}

// check says whether p's rows may go without metadata, and whether the client may run p without
// preparing it again.
func (s *shownColumns) check(p *prepared) (skip, usable bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, known := s.byID[p.id]
	switch {
	case last.columns == p.metadata.ID:
		return last.trusted && !p.altered, true
	case known || p.altered:
		// Without a note of it we would refuse for ever.
		return false, !s.setLocked(p.id, shown{columns: p.metadata.ID})
	}
	return false, true
}

// setLocked reports whether there was room.
func (s *shownColumns) setLocked(id wire.Digest, value shown) bool {
	if _, known := s.byID[id]; !known && len(s.byID) >= maxShown {
		return false
	}
	if s.byID == nil {
		s.byID = map[wire.Digest]shown{}
	}
	s.byID[id] = value
	return true
}
