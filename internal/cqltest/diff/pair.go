package diff

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/cqltest/gen"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// pair is one case under way on both servers.
type pair struct {
	cassandra, ebb *script.Session
	stop           func() error
}

// open starts a case. In every other one Ebb's own clock moves, so that it reclaims what expires.
func (r *run) open(number uint64) (*pair, error) {
	serverTime := number%2 == 1
	address, stop, err := r.cfg.StartEbb(serverTime, number%8 >= 6)
	if err != nil {
		return nil, err
	}
	p := &pair{stop: stop}
	opts := script.Options{KeepPrepared: true, KeepKeyspace: r.cfg.Keep, Keyspace: script.NewKeyspace()}
	if p.cassandra, err = script.Open(r.cfg.Cassandra, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("Cassandra: %w", err), stop())
	}
	opts.ServerTime, opts.Flush = serverTime, true
	if p.ebb, err = script.Open(address, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("Ebb: %w", err), p.cassandra.Close(), stop())
	}
	return p, nil
}

func (p *pair) close() error { return errors.Join(p.cassandra.Close(), p.ebb.Close(), p.stop()) }

// run sends an action to both servers.
func (p *pair) run(a gen.Action) (cassandra, ebb script.Answer, err error) {
	if cassandra, err = p.runOnCassandra(a); err != nil {
		return cassandra, ebb, fmt.Errorf("Cassandra: %s: %w", a.Text, err)
	}
	if ebb, err = p.ebb.Run(a.Step); err != nil {
		return cassandra, ebb, fmt.Errorf("Ebb: %s: %w", a.Text, err)
	}
	return cassandra, ebb, nil
}

func (p *pair) runOnCassandra(a gen.Action) (script.Answer, error) {
	if a.Kind == gen.Schema && strings.Contains(a.Text, " DROP ") {
		// Cassandra stamps a drop to the millisecond, and would spare what was written in the same one.
		time.Sleep(2 * time.Millisecond)
	}
	answer, err := p.cassandra.Run(a.Step)
	if err == nil && answer.Change.Change != "" && strings.HasPrefix(a.Text, "CREATE") && strings.Contains(a.Text, " INDEX ") {
		err = p.awaitIndex(a.Text)
	}
	return answer, err
}

// awaitIndex returns once Cassandra has built the index of a CREATE INDEX, which it does in the background.
func (p *pair) awaitIndex(create string) error {
	_, rest, _ := strings.Cut(create, " INDEX ")
	name, _, _ := strings.Cut(rest, " ")
	built := script.Step{Text: `SELECT * FROM system."IndexInfo" WHERE table_name = '$ks' AND index_name = '` + name + `'`}
	for start := time.Now(); time.Since(start) < 10*time.Second; time.Sleep(2 * time.Millisecond) {
		if answer, err := p.cassandra.Run(built); err != nil || len(answer.Rows) > 0 {
			return err
		}
	}
	return errIndexBuild
}

var errIndexBuild = &cqlerr.Error{Code: cqlerr.Server, Message: "the index was not built"}

func truncation(table string) gen.Action {
	return gen.Action{Step: script.Step{Text: "TRUNCATE " + table, Page: script.DefaultPage}, Kind: gen.Truncate, Tables: []string{table}}
}
