package ebb

import (
	"context"

	"github.com/ebbdb/ebb/internal/govalue"
)

// Unset is the value that leaves a column as it is, where nil would delete it.
const Unset = govalue.Unset(0)

// PageSize may precede a query's values, to say how many rows it fetches at a time. The default is
// 1000. Zero fetches all at once, which Cassandra asks of ORDER BY with IN on the partition key.
type PageSize int

// Result is the outcome of Exec.
type Result struct {
	// Applied is false if the statement has a condition (IF) that did not hold.
	// Query returns the values that the condition met as well.
	Applied bool
	// Warnings are those that a driver would get. They can come with an error.
	Warnings []string
}

// Exec runs a statement with a value for each marker, and discards any rows. When it returns, what
// the statement wrote is durable, unless Options.SyncPeriodic is set.
//
// If ctx ends first, Exec returns its error, and the statement may still take effect.
func (db *DB) Exec(ctx context.Context, cql string, values ...any) (Result, error) {
	c := db.newCall(cql)
	defer c.release()
	if err := c.first(ctx, values); err != nil {
		return Result{Warnings: c.warnings()}, err
	}
	conditional, held := c.applied()
	return Result{Applied: held || !conditional, Warnings: c.warnings()}, nil
}

// Query runs a statement as Exec does, and returns its rows. The context governs every page.
func (db *DB) Query(ctx context.Context, cql string, values ...any) (*Rows, error) {
	rows := db.query(ctx, cql, values)
	if rows.err != nil {
		return nil, rows.err
	}
	return &rows, nil
}

// QueryRow runs a statement for its first row alone. Any error is left for Scan to return.
func (db *DB) QueryRow(ctx context.Context, cql string, values ...any) *Row {
	return &Row{rows: db.query(ctx, cql, values)}
}

func (db *DB) query(ctx context.Context, cql string, values []any) Rows {
	rows := Rows{ctx: ctx, call: db.newCall(cql)}
	rows.turnPage(rows.call.first(ctx, values))
	return rows
}
