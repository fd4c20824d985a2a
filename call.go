package ebb

import (
	"context"

	"github.com/ebbdb/ebb/internal/backend"
)

// Exec runs a statement.
func (db *DB) Exec(_ context.Context, cql string) (struct{}, error) {
	if err := db.enter(); err != nil {
		return struct{}{}, err
	}
	defer db.leave()
	var res backend.Result
	statement, err := db.server.Prepare(db.keyspace, cql)
	if err == nil {
		err = db.server.Execute(statement, &backend.Request{Client: &backend.Client{ProtocolVersion: 5}, Consistency: backend.One, SerialConsistency: backend.Serial}, &res)
	}
	if err == nil {
		err = db.server.WaitDurable(res.Position)
	}
	return struct{}{}, statementError(err)
}
