package ebb

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/govalue"
)

// Rows iterates over the result of a query, for one goroutine at a time.
//
// It holds one page and no lock, so the loop over it may run other statements. As with a driver,
// each page sees the data as it is when that page is fetched.
type Rows struct {
	ctx      context.Context
	call     *call // nil once closed
	columns  []backend.Column
	warnings []string
	err      error

	row  []byte // the values of the current row; nil if there is none
	rest []byte // those of the page's later rows
}

// Next moves to the next row, and reports whether there is one. When it returns false, check Err.
func (r *Rows) Next() bool {
	for r.call != nil && len(r.rest) == 0 {
		if len(r.call.res.PagingState) == 0 {
			r.Close()
		} else {
			r.turnPage(r.call.next(r.ctx))
		}
	}
	r.row = r.rest
	if r.call == nil {
		return false
	}
	for range r.columns {
		_, r.rest = backend.NextValue(r.rest)
	}
	return true
}

// turnPage takes in the outcome of fetching a page.
func (r *Rows) turnPage(err error) {
	r.warnings = append(r.warnings, r.call.warnings()...)
	if r.err = err; err != nil {
		r.Close()
	} else if res := &r.call.res; res.Kind == backend.Rows {
		r.columns, r.rest = res.Columns.List, res.Rows
	}
}

// Scan copies the current row into one pointer for each column. A nil in place of a pointer skips
// its column.
//
// The row of a conditional write begins with the boolean [applied]. If that is all there is, as when
// the condition held, any further pointers are left alone.
func (r *Rows) Scan(dest ...any) error {
	if r.row == nil {
		return cmp.Or(r.err, errors.New("ebb: Scan needs a row: Next must have returned true"))
	}
	if len(dest) != len(r.columns) {
		if conditional, _ := r.call.applied(); !conditional || len(r.columns) > 1 || len(dest) == 0 {
			return fmt.Errorf("ebb: Scan was given %d destinations for %d columns", len(dest), len(r.columns))
		}
	}
	rest := r.row
	for i := range r.columns {
		var value []byte
		if value, rest = backend.NextValue(rest); dest[i] == nil {
			continue
		}
		if err := govalue.Scan(&r.columns[i], value, dest[i]); err != nil {
			return fmt.Errorf("ebb: scan column %s: %w", r.columns[i].Name, err)
		}
	}
	return nil
}

// Columns returns the names of the columns.
func (r *Rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = column.Name
	}
	return names
}

// Warnings returns those that a driver would have got with the pages so far.
func (r *Rows) Warnings() []string { return r.warnings }

// Err returns the error that ended the rows early, if one did.
func (r *Rows) Err() error { return r.err }

// Close ends the rows, as Next does after the last. It frees their memory for the next query;
// nothing leaks without it.
func (r *Rows) Close() {
	if r.call != nil {
		r.call.release()
	}
	r.call, r.row, r.rest = nil, nil, nil
}

// Row is the result of QueryRow.
type Row struct{ rows Rows }

// Scan copies the row as Rows.Scan does, once. It returns ErrNoRows if there is none.
func (r *Row) Scan(dest ...any) error {
	defer r.rows.Close()
	if !r.rows.Next() {
		return cmp.Or(r.rows.err, ErrNoRows)
	}
	return r.rows.Scan(dest...)
}
