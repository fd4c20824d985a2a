package main

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/mutate"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/types"
)

// Each sensor has read once a minute, for one of the last days. A rewrite to a week deletes an eighth.
const (
	day          = 24 * 60 * 60
	days         = 8
	perPartition = 1440
	ttl          = 30 * day
)

func createTable(name string) string {
	return "CREATE TABLE metrics." + name + ` (sensor_id text, day date, ts timestamp, value double, PRIMARY KEY ((sensor_id, day), ts))
		WITH default_time_to_live = ` + strconv.Itoa(ttl) + `
		AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'DAYS', 'compaction_window_size': 1}`
}

// load fills the table, and a smaller one for the slower programs.
func (b *bench) load(ctx context.Context) error {
	err := b.source.Exec("CREATE KEYSPACE metrics WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		createTable("readings"), createTable("slice"))
	if err != nil {
		return err
	}
	c, err := client.Connect(ctx, client.Config{Host: b.source.Address})
	if err != nil {
		return err
	}
	defer c.Close()
	for name, rows := range map[string]int{"readings": b.rows, "slice": min(b.rows, cqlshSlice)} {
		table, err := scan.Open(ctx, c, client.Name{Keyspace: "metrics", Table: name}, scan.ProbeOff)
		if err != nil {
			return err
		}
		writers, ctx := errgroup.WithContext(ctx)
		writers.SetLimit(scan.DefaultWorkers)
		for first := 0; first < rows; first += perPartition {
			writers.Go(func() error { return writePartition(ctx, table, first/perPartition, min(perPartition, rows-first)) })
		}
		if err := writers.Wait(); err != nil {
			return err
		}
	}
	if err := b.source.Flush(ctx, "metrics"); err != nil {
		return err
	}
	return b.source.Compact(ctx, "metrics") // so that none runs under a measurement
}

func writePartition(ctx context.Context, table *scan.Table, n, rows int) error {
	now := time.Now().Unix()
	start := now - int64(1+n%days)*day
	sensor, date := []byte("sensor-"+strconv.Itoa(n/days)), types.AppendDate(nil, start*1000)
	random := rand.New(rand.NewPCG(uint64(n), 0))
	w := mutate.NewWriter(table)
	if err := w.Begin(ctx, now); err != nil {
		return err
	}
	for i := range int64(rows) {
		at := start + i*day/perPartition
		w.Row(&scan.Row{Key: [][]byte{sensor, date, types.AppendBigint(nil, at*1000)}}, at+ttl)
		w.Put(scan.Marker{Evidence: scan.Read, Timestamp: at * 1e6, Expiry: at + ttl},
			[]scan.Cell{{Column: table.Schema.Regular[0], Value: types.AppendDouble(nil, random.Float64()), Timestamp: at * 1e6, Expiry: at + ttl}})
	}
	return w.Flush(ctx)
}
