package function

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// CastName returns the function name of CAST(x AS to).
func CastName(to *types.Type) string { return "cast_as_" + to.String() }

func castFunctions() []*Function {
	all := []*Function{
		unary(CastName(types.Text), types.Text, types.ASCII, identity),
		convertTime(CastName(types.Date), types.Date, types.TimeUUID),
		convertTime(CastName(types.Date), types.Date, types.Timestamp),
		convertTime(CastName(types.Timestamp), types.Timestamp, types.TimeUUID),
		convertTime(CastName(types.Timestamp), types.Timestamp, types.Date),
	}
	for _, from := range numberTypes() {
		for _, to := range numberTypes() {
			if from != to && to != types.Counter {
				all = append(all, castNumber(from, to))
			}
		}
	}
	printable := list(types.Inet, types.Boolean, types.TimeUUID, types.Timestamp, types.Date, types.Time, types.UUID)
	for _, from := range slices.Concat(numberTypes(), printable) {
		for _, to := range list(types.ASCII, types.Text) {
			all = append(all, unary(CastName(to), to, from, func(v []byte) []byte { return []byte(from.Format(v)) }))
		}
	}
	for _, f := range all {
		f.monotonic = false // Cassandra allows no cast in GROUP BY.
		name := f.Result.String()
		all = append(all, f.renamed("castAs"+strings.ToUpper(name[:1])+name[1:]))
	}
	return all
}

func castNumber(from, to *types.Type) *Function {
	convert := converter(from, to)
	var f *Function
	f = scalar(CastName(to), to, list(from), func(args [][]byte) ([]byte, error) {
		if v := convert(args[0]); v != nil {
			return v, nil
		}
		return nil, f.failure("%s cannot be converted into a %s", from.Format(args[0]), to)
	})
	return f
}
