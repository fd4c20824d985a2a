package server

import (
	"github.com/ebbdb/ebb/internal/backend"
)

// This file serves callers in the same process, which need no connection. They share the cache of
// prepared statements with clients, and must be done before the back end is closed.

// Prepare returns a current plan for text. A plan too large for the cache is made afresh each time.
func (s *Server) Prepare(keyspace, text string) (statement backend.Statement, err error) {
	id := statementID(keyspace, text)
	if p := s.prepared.get(id[:]); p != nil && !p.statement.Stale() {
		return p.statement, nil
	}
	defer s.contain(&err)
	if statement, err = s.backend.Prepare(keyspace, text); err != nil {
		return nil, err
	}
	_ = s.prepared.put(newPrepared(keyspace, text, statement), text)
	return statement, nil
}

// Execute runs a statement, and tells clients of any change to the schema. The caller must
// WaitDurable for res.Position before it shows the outcome, even an error.
func (s *Server) Execute(statement backend.Statement, req *backend.Request, res *backend.Result) (err error) {
	defer s.contain(&err)
	if err := statement.Execute(req, res); err != nil || res.Kind != backend.SchemaChanged {
		return err
	}
	// Clients must not hear of a change that a crash could undo.
	if !s.IsDurable(res.Position) {
		if err := s.backend.WaitDurable(res.Position); err != nil {
			return err
		}
	}
	s.announce(res.Change)
	return nil
}

// IsDurable reports whether the writes up to p survive a crash.
func (s *Server) IsDurable(p backend.Position) bool { return p == 0 || p <= s.backend.Durable() }

// WaitDurable blocks until they do.
func (s *Server) WaitDurable(p backend.Position) (err error) {
	defer s.contain(&err)
	return s.backend.WaitDurable(p)
}

// contain, when deferred, turns a panic into an error.
func (s *Server) contain(err *error) {
	if cause := recover(); cause != nil {
		*err = s.panicError(cause)
	}
}
