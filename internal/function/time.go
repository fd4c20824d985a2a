package function

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func timeFunctions() []*Function {
	tail := randomTail()
	timeUUID := func(env Env) []byte { return types.AppendTimeUUID(make([]byte, 0, 16), env.UniqueMicros(), 0, tail) }
	nowMillis := func(env Env) int64 { return env.NowMicros() / 1000 }
	return withLegacyNames([]*Function{
		impure("uuid", types.UUID, func(Env) []byte { id := uuid.New(); return id[:] }),
		impure("now", types.TimeUUID, timeUUID),
		impure("current_timeuuid", types.TimeUUID, timeUUID),
		impure("current_timestamp", types.Timestamp, func(env Env) []byte { return types.AppendBigint(nil, nowMillis(env)) }),
		impure("current_date", types.Date, func(env Env) []byte { return types.AppendDate(nil, nowMillis(env)) }),
		impure("current_time", types.Time, func(env Env) []byte {
			return types.AppendBigint(nil, env.NowMicros()%(types.MillisPerDay*1000)*1000)
		}),
		viaMillis("min_timeuuid", types.TimeUUID, types.Timestamp, types.AppendMinTimeUUID),
		viaMillis("max_timeuuid", types.TimeUUID, types.Timestamp, types.AppendMaxTimeUUID),
		convertTime("to_date", types.Date, types.TimeUUID),
		convertTime("to_date", types.Date, types.Timestamp),
		convertTime("to_timestamp", types.Timestamp, types.TimeUUID),
		convertTime("to_timestamp", types.Timestamp, types.Date),
		convertTime("to_unix_timestamp", types.Bigint, types.TimeUUID),
		convertTime("to_unix_timestamp", types.Bigint, types.Timestamp),
		convertTime("to_unix_timestamp", types.Bigint, types.Date),
	})
}

// randomTail returns the second half of this process's timeuuids: a random clock sequence and node,
// the node marked as not being a hardware address (RFC 9562, section 6.10).
func randomTail() uint64 {
	const variant, multicast = 1 << 63, 1 << 40
	var b [8]byte
	rand.Read(b[:])
	return binary.BigEndian.Uint64(b[:])>>2 | variant | multicast
}

func impure(name string, result *types.Type, run func(Env) []byte) *Function {
	return &Function{Name: name, Result: result, run: func(env Env, _ [][]byte) ([]byte, error) { return run(env), nil }}
}

func viaMillis(name string, to, from *types.Type, write func(dst []byte, millis int64) []byte) *Function {
	return unary(name, to, from, func(v []byte) []byte { return write(nil, from.Millis(v)) })
}

func convertTime(name string, to, from *types.Type) *Function {
	f := viaMillis(name, to, from, millisWriter(to))
	f.monotonic = true
	return f
}

// millisWriter returns what writes an instant as a date, timestamp or bigint.
func millisWriter(t *types.Type) func(dst []byte, millis int64) []byte {
	if t.Kind == types.KindDate {
		return types.AppendDate
	}
	return types.AppendBigint
}

// shiftTime returns the body of t + duration or t - duration.
func shiftTime(t *types.Type, symbol byte) func(a, b []byte) ([]byte, error) {
	return func(a, b []byte) ([]byte, error) {
		p := types.ReadDuration(b)
		switch {
		case t.Kind == types.KindDate && p.Nanos != 0:
			return nil, cqlerr.Invalidf("The duration must have a day precision. Was: %s", p)
		case p.Nanos%int64(time.Millisecond) != 0:
			return nil, cqlerr.Invalidf("The duration must have a millisecond precision. Was: %s", p)
		case symbol == '-':
			p = p.Negate()
		}
		return millisWriter(t)(nil, addMonths(t.Millis(a), p.Months)+fixedMillis(p)), nil
	}
}

// fixedMillis returns the length of a period without its months.
func fixedMillis(p types.Period) int64 {
	return p.Days*types.MillisPerDay + p.Nanos/int64(time.Millisecond)
}

// addMonths keeps the day of the month, or takes the last of a shorter month.
func addMonths(millis, months int64) int64 {
	t := time.UnixMilli(millis).UTC()
	month := t.Month() + time.Month(months)
	day := min(t.Day(), types.DaysIn(t.Year(), month))
	return time.Date(t.Year(), month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC).UnixMilli()
}
