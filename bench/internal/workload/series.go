package workload

import (
	"context"
	"math/rand/v2"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
)

const (
	firstReading  = 1_750_000_000_000 // milliseconds since 1970; the rest follow a second apart
	historyLength = 1000              // readings of each sensor, for slice
	sliceLength   = 100
)

func bindSensorAndTime(req *wire.Request, sensor, second int64) {
	req.Values[0].Bytes = types.AppendInt(req.Values[0].Bytes[:0], int32(sensor))
	req.Values[1].Bytes = types.AppendBigint(req.Values[1].Bytes[:0], firstReading+1000*second)
}

// appendReadings creates a table of readings, and returns the load that adds to each sensor in turn.
func (k *Keyspace) appendReadings(table string) (*load.Load, error) {
	err := k.exec("CREATE TABLE %s." + table + ` (sensor int, ts timestamp, value double, PRIMARY KEY (sensor, ts))
		WITH default_time_to_live = 2592000 AND compaction = {'class': 'TimeWindowCompactionStrategy',
		'compaction_window_unit': 'DAYS', 'compaction_window_size': 1}`)
	statement := "INSERT INTO %s." + table + " (sensor, ts, value) VALUES (?, ?, ?)"
	return k.pipelined(statement, 0, func(random *rand.Rand) func(int64, *wire.Request) {
		return func(n int64, req *wire.Request) {
			bindSensorAndTime(req, n%k.sizes.Sensors, n/k.sizes.Sensors)
			req.Values[2].Bytes = types.AppendDouble(req.Values[2].Bytes[:0], 100*random.Float64())
		}
	}), err
}

func (k *Keyspace) series(context.Context) (*load.Load, error) { return k.appendReadings("readings") }

// slice has a table of its own, so that a server that appends faster does not get more to search.
func (k *Keyspace) slice(ctx context.Context) (*load.Load, error) {
	history, err := k.appendReadings("history")
	if err != nil {
		return nil, err
	}
	const statement = "SELECT ts, value FROM %s.history WHERE sensor = ? AND ts >= ? LIMIT 100"
	return k.pipelined(statement, sliceLength, func(random *rand.Rand) func(int64, *wire.Request) {
		return func(_ int64, req *wire.Request) {
			bindSensorAndTime(req, random.Int64N(k.sizes.Sensors), random.Int64N(historyLength-sliceLength+1))
		}
	}), k.fill(ctx, history, k.sizes.Sensors*historyLength)
}
