package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/bench/internal/target"
	"github.com/ebbdb/ebb/bench/internal/workload"
)

// figure is one run of one workload on one server.
type figure struct {
	server, workload string
	rate             float64 // requests a second, or rows
	p50, p99         time.Duration
	cpu              time.Duration // the server's, for each request or row; zero if unknown
	failed           int64
}

func (c *config) bothCores() string { return c.serverCore + "," + c.clientCore }

// session is the measuring of one server.
type session struct {
	*config
	server    *target.Server
	warmCores string        // where it is filled and warmed up
	warmEach  time.Duration // for each workload
	warmFirst time.Duration // of writes, before any
}

func (c *config) start(ctx context.Context, name string) (s *session, err error) {
	s = &session{config: c, warmCores: c.bothCores(), warmEach: c.warmUp, warmFirst: 2 * c.warmUp}
	if name == "ebb" {
		s.warmCores, s.warmEach, s.warmFirst = c.serverCore, c.warmUp/10, 0
	}
	switch {
	case name == "ebb" && c.ebbAt != "":
		s.server = target.Running("Ebb", c.ebbAt)
	case name == "ebb":
		s.server, err = target.Ebb{Dir: c.dir, Cores: s.warmCores, Flags: c.ebbFlags}.Start(ctx)
	case c.cassandraAt != "":
		s.server = target.Running("Cassandra", c.cassandraAt)
	default:
		s.server, err = target.Cassandra{Dir: c.dir, Cores: s.warmCores, Port: c.cassandraPort}.Start(ctx)
	}
	return s, err
}

// measureServer starts a server, runs the workloads and stops it, so that no two compete for a core.
func (c *config) measureServer(ctx context.Context, name string) (figures []figure, err error) {
	log.Printf("starting %s", name)
	s, err := c.start(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.server.Stop()) }()
	if err := target.Pin(os.Getpid(), c.clientCore); err != nil {
		return nil, err
	}
	keyspace, err := workload.NewKeyspace(s.server, workload.Standard(c.shrink))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, keyspace.Drop()) }()

	if s.warmFirst > 0 {
		if _, err := s.warm(ctx, keyspace, workload.All()[0], s.warmFirst); err != nil {
			return nil, err
		}
	}
	for _, w := range c.workloads {
		f, err := s.best(ctx, keyspace, w)
		if err != nil {
			return figures, fmt.Errorf("%s on %s: %w", w.Name, s.server.Name, err)
		}
		figures = append(figures, f)
	}
	return figures, nil
}

// warm sets a workload up and runs it unmeasured.
func (s *session) warm(ctx context.Context, keyspace *workload.Keyspace, w workload.Workload, d time.Duration) (*load.Load, error) {
	log.Printf("%s %s: filling, then warming up for %v", s.server.Name, w.Name, d)
	if err := s.server.Pin(s.warmCores); err != nil {
		return nil, err
	}
	l, err := w.Setup(keyspace, ctx)
	if err == nil && d > 0 {
		_, err = l.Run(ctx, s.server.Address, load.Limit{Duration: d})
	}
	return l, err
}

func (s *session) best(ctx context.Context, keyspace *workload.Keyspace, w workload.Workload) (best figure, err error) {
	l, err := s.warm(ctx, keyspace, w, s.warmEach)
	if err != nil {
		return best, err
	}
	if err := s.server.Pin(s.serverCore); err != nil {
		return best, err
	}
	for range s.runs {
		f, err := s.measure(ctx, w, l)
		if err != nil {
			return best, err
		}
		log.Printf("%s %s: %s a second, p50 %s, p99 %s, CPU %s each, %d failed",
			f.server, f.workload, formatRate(f.rate), formatTime(f.p50), formatTime(f.p99), formatTime(f.cpu), f.failed)
		if f.rate > best.rate {
			best = f
		}
	}
	return best, nil
}

func (s *session) measure(ctx context.Context, w workload.Workload, l *load.Load) (figure, error) {
	before, err := s.server.CPUTime()
	if err != nil {
		return figure{}, err
	}
	r, err := l.Run(ctx, s.server.Address, load.Limit{Duration: s.duration})
	if err != nil {
		return figure{}, err
	}
	after, err := s.server.CPUTime()
	if err != nil {
		return figure{}, err
	}
	count := r.Requests
	if w.InRows {
		count = r.Rows
	}
	if count == 0 {
		return figure{}, errors.New("no request succeeded")
	}
	return figure{
		server: s.server.Name, workload: w.Name,
		rate: float64(count) / r.Elapsed.Seconds(),
		p50:  r.Latency.Quantile(0.5), p99: r.Latency.Quantile(0.99),
		cpu:    (after - before) / time.Duration(count),
		failed: r.Failed,
	}, nil
}
