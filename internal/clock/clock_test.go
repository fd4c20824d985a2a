package clock

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/row"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type rig struct {
	*Clock
	wall time.Time
	log  strings.Builder
}

func newRig(test bool) *rig {
	r := &rig{wall: start}
	r.start(test, State{})
	return r
}

func (r *rig) start(test bool, saved State) {
	r.Clock = New(func() time.Time { return r.wall }, test, saved, slog.New(slog.NewTextHandler(&r.log, nil)))
}

func TestSteps(t *testing.T) {
	const restart = 0
	for name, c := range map[string]struct {
		steps        []time.Duration // of the wall clock; the one after a restart comes while stopped
		now, reclaim time.Duration
		logged       string
	}{
		"forward":                     {[]time.Duration{59 * time.Minute}, 59 * time.Minute, 59 * time.Minute, ""},
		"back a little":               {[]time.Duration{-59 * time.Minute}, 0, 0, ""},
		"back a little while stopped": {[]time.Duration{restart, -59 * time.Minute}, 0, 0, ""},
		"back a lot":                  {[]time.Duration{-2 * time.Hour}, -2 * time.Hour, -2 * time.Hour, "jumped back"},
		"a jump is doubted":           {[]time.Duration{2 * time.Hour, 59 * time.Minute}, 179 * time.Minute, 0, "jumped forward"},
		"across a restart too":        {[]time.Duration{2 * time.Hour, restart, time.Minute}, 121 * time.Minute, 0, "jumped forward"},
		"for an hour":                 {[]time.Duration{2 * time.Hour, time.Hour}, 3 * time.Hour, 3 * time.Hour, "jumped forward"},
		"or until it is undone":       {[]time.Duration{5 * time.Hour, -299 * time.Minute}, time.Minute, time.Minute, "jumped back"},
		"but not partly":              {[]time.Duration{9 * time.Hour, -2 * time.Hour}, 7 * time.Hour, 0, "jumped back"},
		"a second jump":               {[]time.Duration{2 * time.Hour, 2 * time.Hour}, 4 * time.Hour, 0, "jumped forward"},
		"a short stop":                {[]time.Duration{restart, 23 * time.Hour}, 23 * time.Hour, 23 * time.Hour, ""},
		"a long stop":                 {[]time.Duration{restart, 25 * time.Hour}, 25 * time.Hour, 0, "jumped forward"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(false)
			for i, step := range c.steps {
				if r.wall = r.wall.Add(step); i > 0 && c.steps[i-1] == restart {
					r.start(false, r.State())
				}
				r.Now()
			}
			if now := r.Now().Time().Sub(start); now != c.now {
				t.Errorf("now is %v, want %v", now, c.now)
			}
			if reclaim := time.Unix(int64(r.ReclaimTime()), 0).Sub(start); reclaim != c.reclaim {
				t.Errorf("reclaim time is %v, want %v", reclaim, c.reclaim)
			}
			if log := r.log.String(); !strings.Contains(log, c.logged) || c.logged == "" && log != "" {
				t.Errorf("logged %q, want %q", log, c.logged)
			}
			if r.Trust(); r.ReclaimTime() != r.Now().Seconds() {
				t.Error("the clock is doubted after Trust")
			}
		})
	}
}

func TestTimestampsRiseThroughASmallStepBackAndFollowALargeOne(t *testing.T) {
	r := newRig(false)
	first := r.Timestamp(r.Now())
	r.wall = r.wall.Add(-time.Minute)
	r.start(false, r.State())
	if next := r.Timestamp(r.Now()); next != first+1 {
		t.Errorf("got %d after %d", next, first)
	}
	stale := r.Now()
	r.wall = r.wall.Add(-2 * time.Hour)
	r.Now()
	if next := r.Timestamp(stale); next != row.Timestamp(r.wall.UnixMicro()+1) {
		t.Errorf("got %d with the wall clock at %d", next, r.wall.UnixMicro())
	}
}

func TestTestClock(t *testing.T) {
	r := newRig(true)
	r.wall = r.wall.Add(5 * time.Hour)
	r.Advance(48 * time.Hour)
	r.start(true, r.State())
	now := r.Now()
	if !now.Time().Equal(start.Add(48*time.Hour)) || r.ReclaimTime() != now.Seconds() {
		t.Errorf("now is %v, and reclaim time %d", now.Time(), r.ReclaimTime())
	}
	if got := r.ClientTimestamp(r.wall.Add(-time.Minute).UnixMicro(), now); got != row.Timestamp(now) {
		t.Errorf("a driver's timestamp became %d, want %d", got, now)
	}
	if chosen := r.wall.Add(-61 * time.Second).UnixMicro(); r.ClientTimestamp(chosen, now) != row.Timestamp(chosen) {
		t.Error("a timestamp far from the wall clock was replaced")
	}
}
