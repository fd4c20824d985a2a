package cli

import (
	"fmt"
	"strconv"

	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// span is a flag for a length of time in whole seconds: a number, or a CQL duration such as 7d or 1h30m.
type span int64

func (s *span) UnmarshalText(text []byte) error {
	seconds, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		value, err := types.Duration.Parse(string(text))
		period := types.ReadDuration(value)
		if err != nil || period.Months != 0 || period.Nanos%1e9 != 0 {
			return fmt.Errorf("%q is not whole seconds, or a time in w, d, h, m and s such as 7d or 1h30m", text)
		}
		seconds = period.Days*types.MillisPerDay/1000 + period.Nanos/1e9
	}
	if seconds < 1 || seconds > options.MaxTTL {
		return fmt.Errorf("%q is not from 1 second to 20 years", text)
	}
	*s = span(seconds)
	return nil
}
