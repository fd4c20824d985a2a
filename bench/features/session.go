package main

import (
	"context"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/load"
	"github.com/ebbdb/ebb/bench/internal/target"
	"github.com/ebbdb/ebb/bench/internal/workload"
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// pageSize is the drivers' default.
const pageSize = 5000

type sizes struct{ rows, elements int }

// session is a client of one server, whose data has one size.
type session struct {
	sizes
	ctx    context.Context
	server *target.Server
	conn   *client.Conn
}

func schema() []string {
	return []string{
		"CREATE KEYSPACE f WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE f.wide (p int, g int, c int, s int static, v int, tag int, pad blob, PRIMARY KEY (p, g, c))",
		"CREATE TABLE f.counts (p int PRIMARY KEY, n counter)",
		"CREATE TABLE f.big (p int PRIMARY KEY, l list<int>, s set<int>, m map<int, int>, fz frozen<set<int>>)",
		"CREATE TABLE f.indexed (p int PRIMARY KEY, s set<int>)",
		"CREATE INDEX ON f.indexed (s)",
	}
}

func newSession(ctx context.Context, server *target.Server, size sizes) (*session, error) {
	conn, err := client.Dial(server.Address, client.Options{Timeout: time.Hour})
	return &session{size, ctx, server, conn}, err
}

// query reads all the pages of a statement, and checks the number of rows.
func (s *session) query(want int, text string) error {
	got := 0
	for params := (client.Params{PageSize: pageSize}); ; {
		res, err := s.conn.Query(text, params)
		if err != nil {
			return err
		}
		got += len(res.Rows)
		if params.PagingState = res.PagingState; len(res.PagingState) == 0 {
			break
		}
	}
	if got != want {
		return fmt.Errorf("got %d rows, want %d", got, want)
	}
	return nil
}

// pipeline runs a prepared statement count times, with many in flight. bind appends the values of each.
func (s *session) pipeline(count int, statement string, bind func(n int, values []backend.Value) []backend.Value) error {
	l := &load.Load{Statement: statement, Connections: workload.Connections, Depth: workload.Depth, NewGenerator: func() load.Generator {
		return load.Generator{
			Next:  func(n int64, req *wire.Request) { req.Values, req.PageSize = bind(int(n), req.Values[:0]), pageSize },
			Check: func(*wire.Response) error { return nil },
		}
	}}
	res, err := l.Run(s.ctx, s.server.Address, load.Limit{Requests: int64(count)})
	if err == nil && res.Failed > 0 {
		err = fmt.Errorf("%d requests were shed", res.Failed)
	}
	return err
}

func appendInts(values []backend.Value, numbers ...int) []backend.Value {
	for _, n := range numbers {
		values = append(values, backend.Value{Bytes: numberOf(n)})
	}
	return values
}

func numberOf(n int) []byte { return types.AppendInt(nil, int32(n)) }
