// Package diff sends generated statements to Apache Cassandra and to Ebb, and compares the answers.
// It sorts the differences into kinds, and shrinks one of each kind to a short case script.
package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/cqltest/gen"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// CaseSize is the number of statements in each generated case.
const CaseSize = 4000

// Config describes a run.
type Config struct {
	Cassandra string // its address
	Keep      bool   // leave keyspaces behind in it, which is quicker
	// StartEbb starts an empty Ebb for one case.
	StartEbb func(testClock, likeCassandra bool) (address string, stop func() error, err error)

	Seed       uint64
	First      uint64 // the number of the first case, for running one again
	Statements int    // rounded up to whole cases
	Streams    int    // how many cases run at once
	Replays    int    // the most that are spent on shrinking one difference
}

// Report is the outcome of a run.
type Report struct {
	Counts map[gen.Kind]Count
	// Failures counts Cassandra's unexpected exceptions and timeouts by their gist. These are not compared.
	Failures    map[string]int
	Differences []*Difference // the commonest first
}

// Count says what became of statements on Cassandra, which shows whether they test much.
type Count struct{ Statements, Refused, WithRows int }

// Difference is a kind of disagreement.
type Difference struct {
	Aspect Aspect
	Title  string
	Count  int
	Case   uint64 // the number of the case where the example arose
	Script string // the example, with Cassandra's answers, and Ebb's last one in a comment
	// Repeats says that a replay differed too. Some of Cassandra's answers hang on when it flushed.
	Repeats bool

	signature signature
	actions   []gen.Action // of the example; the last one differs
}

type run struct {
	cfg Config

	mu          sync.Mutex
	report      Report
	differences map[string]*Difference
}

// Run runs cases until they are done or ctx is, and then shrinks the differences.
// The report covers whatever ran, even if there is an error.
func Run(ctx context.Context, cfg Config) (*Report, error) {
	r := &run{cfg: cfg, differences: map[string]*Difference{}}
	r.report = Report{Counts: map[gen.Kind]Count{}, Failures: map[string]int{}}
	err := r.inParallel((cfg.Statements+CaseSize-1)/CaseSize, func(i int) error {
		if err := r.runCase(ctx, cfg.First+uint64(i)); err != nil {
			return fmt.Errorf("case %d: %w", cfg.First+uint64(i), err)
		}
		return nil
	})
	found := slices.SortedFunc(maps.Values(r.differences), func(a, b *Difference) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Title, b.Title))
	})
	r.report.Differences = found
	return &r.report, errors.Join(err, r.inParallel(len(found), func(i int) error { return r.shrink(found[i]) }))
}

func (r *run) inParallel(n int, work func(i int) error) error {
	errs := make([]error, n)
	slots := make(chan struct{}, r.cfg.Streams)
	var wg sync.WaitGroup
	for i := range n {
		slots <- struct{}{}
		wg.Go(func() { errs[i] = work(i); <-slots })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (r *run) runCase(ctx context.Context, number uint64) (err error) {
	if ctx.Err() != nil {
		return nil // running out of time is one way for a run to end
	}
	p, err := r.open(number)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.close()) }()
	var history []gen.Action
	for _, a := range gen.Case(r.cfg.Seed, number, CaseSize) {
		cassandra, ebb, err := p.run(a)
		if errors.Is(err, errIndexBuild) {
			r.count(a, script.Answer{Err: errIndexBuild})
			return nil
		}
		if err != nil {
			return err
		}
		history = append(history, a)
		found := compare(a.Step, cassandra, ebb)
		if r.count(a, cassandra); found != (signature{}) {
			r.note(found, number, history, cassandra, ebb)
		}
		if idle(a, cassandra) && idle(a, ebb) {
			history = history[:len(history)-1]
		}
		if !mayHaveParted(a, cassandra, ebb, found) {
			continue
		}
		if a.Kind == gen.Schema {
			return nil
		}
		// Start these tables afresh, or one difference would be found over and over.
		for _, table := range a.Tables {
			history = append(history, truncation(table))
			if cassandra, _, err := p.run(truncation(table)); err != nil || failed(cassandra) {
				return err
			}
		}
	}
	return nil
}

// idle reports whether an action left no trace.
func idle(a gen.Action, answer script.Answer) bool {
	return a.Pause == 0 && (answer.Err != nil || a.Kind == gen.Schema && answer.Change.Change == "")
}

// mayHaveParted reports whether the servers may no longer hold the same.
func mayHaveParted(a gen.Action, cassandra, ebb script.Answer, found signature) bool {
	changes := a.Kind.Writes() || a.Kind == gen.Schema
	return found.aspect == Rows || changes && (cassandra.Err == nil) != (ebb.Err == nil)
}

func (r *run) count(a gen.Action, cassandra script.Answer) {
	if a.Kind == gen.Upkeep {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	count := r.report.Counts[a.Kind]
	count.Statements++
	switch {
	case failed(cassandra):
		r.report.Failures[gist(cassandra)]++
	case cassandra.Err != nil:
		count.Refused++
	case len(cassandra.Rows) > 0:
		count.WithRows++
	}
	r.report.Counts[a.Kind] = count
}

// note records a difference in the answers to the last action of a history.
func (r *run) note(found signature, number uint64, history []gen.Action, cassandra, ebb script.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := history[len(history)-1]
	title := fmt.Sprintf("%s: %s", found.aspect, found.detail)
	if found.aspect != Message && found.aspect != Outcome {
		title = fmt.Sprintf("%s %s", a.Kind, title)
	}
	d := r.differences[title]
	if d == nil {
		d = &Difference{Aspect: found.aspect, Title: title, signature: found}
		r.differences[title] = d
	}
	d.Count++
	if example := bearingOnLast(history); d.actions == nil || weight(example) < weight(d.actions) {
		d.actions, d.Case = example, number
		d.Script = unshrunk(title, example, cassandra, ebb)
	}
}

// weight is lower for an example that is easier to read.
func weight(actions []gen.Action) int { return len(actions) + len(actions[len(actions)-1].String()) }
