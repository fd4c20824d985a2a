package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/ebbdb/ebb/retention"
)

const tallyJob = "tally"

// A tally is the number of each author's posts in the last day.
type tally map[string]int

// keepTally runs in every instance until ctx ends. One does the work, and the others wait to take over.
func (g *guestbook) keepTally(ctx context.Context, every time.Duration) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		err := g.lead(ctx, ticker.C)
		if ctx.Err() != nil {
			return
		}
		slog.Warn("not keeping the tally", "error", err)
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// lead waits for the lease, and then recounts at each tick for as long as it has it.
func (g *guestbook) lead(ctx context.Context, ticks <-chan time.Time) (err error) {
	lease, err := g.leases.Acquire(ctx, tallyJob)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Release(context.WithoutCancel(ctx))) }()
	slog.Info("keeping the tally", "epoch", lease.Epoch())
	for {
		if err := g.recount(lease); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		case <-lease.Context().Done():
			return lease.Err()
		}
	}
}

// recount may be paused for any time before its write, which the epoch then stops from replacing a newer tally.
func (g *guestbook) recount(lease *retention.Lease) error {
	counts := tally{}
	rows := g.cql.Query(`SELECT author FROM guestbook.posts WHERE book = 'main'`).IterContext(lease.Context())
	for author := ""; rows.Scan(&author); {
		counts[author]++
	}
	if err := rows.Close(); err != nil {
		return err
	}
	return g.tallies.Put(lease.Context(), tallyJob, lease.Epoch(), counts)
}
