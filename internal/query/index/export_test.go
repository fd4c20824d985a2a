package index

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

// CountEntries returns the number of live entries in all indexes, and how many stand for no cell.
func CountEntries(engine *storage.Engine) (all, stale int, err error) {
	catalog, err := schema.Decode(engine.Catalog())
	if err != nil {
		return 0, 0, err
	}
	now := engine.Clock().Now().Seconds()
	for _, t := range NewManager(engine).track(catalog) {
		for _, x := range t.indexes {
			s, entries := sweep{index: x, rows: t.store.NewReader(now)}, x.store.NewReader(now)
			for entries.Seek(row.Span{Start: notes()}, false); entries.Next(); {
				for _, cell := range entries.Cells() {
					all++
					if len(baseKey(entries.Key())) <= row.TokenSize || !s.isCurrent(entries.Key(), &cell) {
						stale++
					}
				}
			}
			if entries.Err() != nil {
				err = entries.Err()
			}
			entries.Close()
			s.rows.Close()
		}
	}
	return all, stale, err
}
