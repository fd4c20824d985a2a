package lint

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/tools/human"
)

// Workload is the traffic of one table.
type Workload struct {
	// Table may be empty if only one table expires.
	Table      string
	RowsPerDay float64 // new ones
	RowSize    float64 // in bytes
	// Visit is for how long a row with a sliding TTL is in use, and Requests how often in that time.
	// Both are zero for rows that are written once.
	Visit    time.Duration
	Requests float64
	// LiveRows is the most that are alive at once. Zero means the steady state of the rate.
	LiveRows float64
}

// Estimate is the writes and the disk that a workload needs, for one replica, before compression.
type Estimate struct {
	Table        string `json:"table"`
	TTLSeconds   int64  `json:"ttl_seconds"`
	GraceSeconds int64  `json:"grace_seconds"`

	// WritesPerDay counts each insert, and a refresh whenever half of the TTL has gone.
	WritesPerDay    float64 `json:"writes_per_day"`
	RefreshesPerRow float64 `json:"refreshes_per_row"`
	// NaiveWritesPerDay is what a write on every request would make.
	NaiveWritesPerDay float64 `json:"writes_per_day_if_every_request_wrote,omitzero"`

	LiveRows  float64 `json:"live_rows"`
	LiveBytes float64 `json:"live_bytes"`
	// SupersededBytesPerDay stay until compaction meets the newer version.
	SupersededBytesPerDay float64 `json:"superseded_bytes_per_day"`
	ExpiredBytesPerDay    float64 `json:"expired_bytes_per_day"`
	// ExpiredBytes wait for WaitSeconds before they can go. It is an upper bound, as a compaction
	// in that time drops the values.
	ExpiredBytes float64 `json:"expired_bytes"`
	WaitSeconds  int64   `json:"wait_seconds"`
	// Stubs are the rows of which Ebb keeps only the key and the timestamps, for grace.
	Stubs float64 `json:"stubs,omitzero"`
}

// ebbBuckets is the fewest expiry buckets that Ebb has over a TTL.
const ebbBuckets = 20

func estimate(tables []*table, w Workload, server Server) (*Estimate, error) {
	t, err := chooseTable(tables, w.Table)
	if err != nil {
		return nil, err
	}
	ttl := float64(t.ttl())
	e := &Estimate{Table: t.name, TTLSeconds: t.ttl(), GraceSeconds: t.grace(), NaiveWritesPerDay: w.RowsPerDay * w.Requests}
	e.RefreshesPerRow = math.Ceil(w.Visit.Seconds() / (ttl / 2))
	if w.Requests > 0 {
		e.RefreshesPerRow = min(e.RefreshesPerRow, w.Requests-1)
	}
	e.WritesPerDay = w.RowsPerDay * (1 + e.RefreshesPerRow)

	if e.LiveRows = w.LiveRows; e.LiveRows == 0 {
		e.LiveRows = math.Round(w.RowsPerDay * (w.Visit.Seconds() + ttl) / human.Day)
	}
	e.LiveBytes = e.LiveRows * w.RowSize
	e.ExpiredBytesPerDay = w.RowsPerDay * w.RowSize
	e.SupersededBytesPerDay = e.ExpiredBytesPerDay * e.RefreshesPerRow

	e.WaitSeconds = t.grace() + t.window()
	if server == Ebb {
		e.WaitSeconds = (t.ttl()-1)/ebbBuckets + 1
		e.Stubs = math.Round(w.RowsPerDay * float64(max(t.graceOnEbb()-t.ttl(), 0)) / human.Day)
	}
	e.ExpiredBytes = e.ExpiredBytesPerDay * float64(e.WaitSeconds) / human.Day
	return e, nil
}

func chooseTable(tables []*table, name string) (*table, error) {
	var names []string
	expiring := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.ttl() == 0 })
	for _, t := range expiring {
		if name == t.name || name == "" && len(expiring) == 1 {
			return t, nil
		}
		names = append(names, t.name)
	}
	if len(names) == 0 {
		return nil, errors.New("there is nothing to estimate: no table has a TTL")
	}
	return nil, fmt.Errorf("say with --table which table to estimate; those with a TTL are %s", strings.Join(names, ", "))
}
