package system

import (
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

func ebbKeyspace(engine *storage.Engine, ledger *policy.Ledger) keyspace {
	return keyspace{name: "system_ebb", kind: schema.VirtualKeyspace, sources: map[string]source{
		"violations": violations(ledger),
		"tables": fromStats(engine, func(s storage.TableStats) values {
			return values{
				"files":                    bigint(s.Files),
				"runs":                     bigint(s.Runs),
				"disk_bytes":               bigint(s.DiskBytes),
				"memtable_bytes":           bigint(s.MemtableBytes),
				"bytes_flushed":            bigint(s.BytesFlushed),
				"bytes_rewritten":          bigint(s.BytesRewritten),
				"bytes_dropped_unread":     bigint(s.BytesDroppedUnread),
				"bytes_expired_by_rewrite": bigint(s.BytesExpiredByRewrite),
			}
		}),
	}}
}

func viewsKeyspace(engine *storage.Engine) keyspace {
	const mebibyte = 1 << 20
	return keyspace{name: "system_views", kind: schema.VirtualKeyspace, sources: map[string]source{
		"disk_usage": fromStats(engine, func(s storage.TableStats) values {
			return values{"mebibytes": bigint((s.DiskBytes + mebibyte - 1) / mebibyte)}
		}),
	}}
}

// fromStats returns a source with a row for each table, and for each index under the name table.index.
func fromStats(engine *storage.Engine, columns func(storage.TableStats) values) source {
	return source{live: true, fill: func(l *loader) {
		add := func(keyspace, name string, id [16]byte) {
			if store := engine.Table(id); store != nil { // nil if it was just dropped
				v := columns(store.Stats())
				v["keyspace_name"], v["table_name"] = text(keyspace), text(name)
				l.add(v)
			}
		}
		for t := range l.tables(schema.UserKeyspace) {
			add(t.Keyspace, t.Name, t.StorageID)
			for _, index := range t.Indexes {
				add(t.Keyspace, t.Name+"."+index.Name, index.StorageID)
			}
		}
	}}
}
