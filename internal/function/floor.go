package function

import (
	"sort"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func floorFunctions() []*Function {
	all := []*Function{scalar(Floor, types.Time, list(types.Time, types.Duration), floorTime)}
	for _, t := range list(types.Timestamp, types.TimeUUID, types.Date) {
		result := types.Timestamp
		if t == types.Date {
			result = types.Date
		}
		all = append(all,
			scalar(Floor, result, list(t, types.Duration), floorInstant(t, result)),
			scalar(Floor, result, list(t, types.Duration, result), floorInstant(t, result)))
	}
	for _, f := range all {
		f.monotonic = true
	}
	return all
}

const negativeFloor = "Negative durations are not supported by the floor function"

func floorTime(args [][]byte) ([]byte, error) {
	nanos, step := types.Int64(args[0]), types.ReadDuration(args[1])
	switch {
	case step.IsNegative():
		return nil, cqlerr.Invalidf(negativeFloor)
	case step.Months != 0 || step.Days != 0 || step.Nanos > int64(24*time.Hour):
		return nil, cqlerr.Invalidf("For time values, the floor can only be computed for durations smaller that a day")
	case step.Nanos == 0:
		return args[0], nil
	default:
		return types.AppendBigint(nil, nanos-nanos%step.Nanos), nil
	}
}

func floorInstant(t, result *types.Type) func(args [][]byte) ([]byte, error) {
	return func(args [][]byte) ([]byte, error) {
		millis, step, start := t.Millis(args[0]), types.ReadDuration(args[1]), int64(0)
		if len(args) > 2 {
			start = result.Millis(args[2])
		}
		switch {
		case t == types.Date && step.Nanos != 0:
			return nil, cqlerr.Invalidf("The floor on date values cannot be computed for the %s duration as precision is below 1 day", step)
		case step.Nanos%int64(time.Millisecond) != 0:
			return nil, cqlerr.Invalidf("The floor cannot be computed for the %s duration as precision is below 1 millisecond", step)
		case start > millis:
			return nil, cqlerr.Invalidf("The floor function starting time is greater than the provided time")
		case step.IsNegative():
			return nil, cqlerr.Invalidf(negativeFloor)
		default:
			return millisWriter(result)(nil, floorMillis(millis, start, step)), nil
		}
	}
}

// floorMillis returns the last of start, start + step, start + 2 × step... that is not after millis.
// A step of whole months goes by the month alone, as in Cassandra: it may land later in millis' month.
func floorMillis(millis, start int64, step types.Period) int64 {
	fixed := fixedMillis(step)
	if step.Months == 0 {
		if fixed == 0 {
			return millis
		}
		return millis - (millis-start)%fixed
	}
	from, to := time.UnixMilli(start).UTC(), time.UnixMilli(millis).UTC()
	steps := (int64(to.Year()-from.Year())*12 + int64(to.Month()-from.Month())) / step.Months
	after := func(n int64) int64 { return addMonths(start, n*step.Months) + n*fixed }
	if fixed == 0 {
		return after(steps)
	}
	steps = min(steps, (millis-start)/fixed)
	return after(int64(sort.Search(int(steps), func(n int) bool { return after(int64(n)+1) > millis })))
}
