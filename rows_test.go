package ebb_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/ebbdb/ebb"
)

const seriesLength = 10

// series starts a query of seriesLength rows, three to a page.
func series(ctx context.Context, t *testing.T) (*ebb.DB, *ebb.Rows) {
	db := open(t, nil, "CREATE TABLE series (k text, n int, PRIMARY KEY (k, n))")
	for n := range seriesLength {
		exec(t, db, "INSERT INTO series (k, n) VALUES ('a', ?)", n)
	}
	rows, err := db.Query(ctx, "SELECT * FROM series WHERE k = ?", ebb.PageSize(3), "a")
	must(t, err)
	return db, rows
}

func count(rows *ebb.Rows) (n int) {
	for rows.Next() {
		n++
	}
	return n
}

func TestRowsComeInPages(t *testing.T) {
	db, rows := series(t.Context(), t)
	if rows.Scan(nil, nil) == nil {
		t.Error("Scan before Next succeeded")
	}
	exec(t, db, "DELETE FROM series WHERE k = 'a' AND n IN (1, 7)") // too late for the first page
	exec(t, db, "ALTER TABLE series WITH comment = 'needs a new plan'")
	var got []int
	for rows.Next() {
		var n int
		must(t, rows.Scan(nil, &n))
		got = append(got, n)
		if rows.Scan(&n) == nil {
			t.Error("Scan took too few destinations")
		}
	}
	must(t, rows.Err())
	if !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6, 8, 9}) || !slices.Equal(rows.Columns(), []string{"k", "n"}) {
		t.Errorf("got %v of %v", got, rows.Columns())
	}
	if rows.Close(); rows.Next() || rows.Scan(nil, nil) == nil {
		t.Error("there is a row after the last")
	}
}

func TestRowsEndBetweenPages(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, rows := series(ctx, t)
	cancel()
	if n := count(rows); n != 3 || !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("cancelled: %d rows, then %v", n, rows.Err())
	}

	db, rows := series(t.Context(), t)
	must(t, db.Close())
	if n := count(rows); n != 3 || !errors.Is(rows.Err(), ebb.ErrClosed) {
		t.Errorf("closed: %d rows, then %v", n, rows.Err())
	}

	db, rows = series(t.Context(), t)
	exec(t, db, "ALTER TABLE series ADD v int")
	count(rows)
	expectError(t, rows.Err(), ebb.CodeInvalid, "columns were altered")
}

func TestRowsOfOtherStatements(t *testing.T) {
	db, _ := series(t.Context(), t)
	for cql, want := range map[string]int{
		"INSERT INTO series (k, n) VALUES ('z', 0)":             0,
		"DESCRIBE KEYSPACE ks":                                  2,
		"SELECT * FROM system.local":                            1,
		"SELECT n FROM series WHERE k IN ('a', 'b') ORDER BY n": seriesLength,
	} {
		size := ebb.PageSize(1)
		if want == seriesLength {
			size = 0
		}
		rows, err := db.Query(t.Context(), cql, size)
		must(t, err)
		if n := count(rows); n != want || rows.Err() != nil {
			t.Errorf("%s: %d rows, then %v", cql, n, rows.Err())
		}
	}
}
