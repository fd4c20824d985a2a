package ebb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/govalue"
	"github.com/ebbdb/ebb/internal/types"
)

const (
	defaultPageSize = 1000
	// maxPooled is the size over which a call's buffers are left to the garbage collector.
	maxPooled = 1 << 20
)

// call is the pooled state of one statement, from its first page to its last.
type call struct {
	db        *DB
	text      string
	statement backend.Statement
	binder    govalue.Binder
	client    backend.Client
	req       backend.Request
	res       backend.Result
	// abandoned says that a goroutine, which nobody waits for, may still be using req and res.
	abandoned bool
}

func (db *DB) newCall(text string) *call {
	c, ok := db.calls.Get().(*call)
	if !ok {
		c = &call{db: db, client: backend.Client{ProtocolVersion: 5}}
	}
	c.text = text
	c.binder.Reset()
	c.res.Reset()
	c.req = backend.Request{
		Client: &c.client, Values: c.req.Values[:0], PageSize: defaultPageSize,
		Consistency: backend.One, SerialConsistency: backend.Serial,
	}
	return c
}

func (c *call) release() {
	if !c.abandoned && max(c.binder.Size(), cap(c.res.Rows)) <= maxPooled {
		c.text, c.statement = "", nil
		c.db.calls.Put(c)
	}
}

// first runs the statement, as far as the first page of any rows.
func (c *call) first(ctx context.Context, args []any) (err error) {
	if err := c.db.enter(ctx); err != nil {
		return err
	}
	defer c.db.leave()
	if c.statement, err = c.db.node.Server().Prepare(c.db.keyspace, c.text); err != nil {
		return statementError(err)
	}
	if err := c.bind(args); err != nil {
		return err
	}
	c.res.Warnings = append(c.res.Warnings, c.statement.Signature().Warnings...)
	if err := c.execute(ctx); err != nil {
		return err
	}
	if c.res.Kind == backend.SetKeyspace {
		return invalid("USE would affect every goroutine: set Options.Keyspace, or write keyspace.table")
	}
	return nil
}

// next fetches the page after the one in res.
func (c *call) next(ctx context.Context) error {
	if err := c.db.enter(ctx); err != nil {
		return err
	}
	defer c.db.leave()
	if c.statement.Stale() {
		if err := c.replan(); err != nil {
			return err
		}
	}
	c.req.PagingState = append(c.req.PagingState[:0], c.res.PagingState...)
	c.res.Reset()
	return c.execute(ctx)
}

// replan follows a change to the schema, unless the rows to come would not be like those so far.
func (c *call) replan() error {
	statement, err := c.db.node.Server().Prepare(c.db.keyspace, c.text)
	if err != nil {
		return statementError(err)
	}
	before, after := c.statement.Signature(), statement.Signature()
	if !sameColumns(before.Variables, after.Variables) || !sameColumns(before.Result.List, after.Result.List) {
		return invalid("the query's columns were altered while its rows were being read")
	}
	c.statement = statement
	return nil
}

func sameColumns(a, b []backend.Column) bool {
	return slices.EqualFunc(a, b, func(a, b backend.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

func (c *call) bind(args []any) error {
	if len(args) > 0 {
		if size, ok := args[0].(PageSize); ok {
			c.req.PageSize, args = int(size), args[1:]
		}
	}
	markers := c.statement.Signature().Variables
	if len(args) != len(markers) {
		return invalid(fmt.Sprintf("There were %d markers(?) in CQL but %d bound variables", len(markers), len(args)))
	}
	for i, arg := range args {
		value, err := c.binder.Bind(&markers[i], arg)
		if err != nil {
			return invalid(fmt.Sprintf("value %d, for %s: %v", i+1, markers[i].Name, err))
		}
		c.req.Values = append(c.req.Values, value)
	}
	return nil
}

// execute fills res, and waits until all that it shows is durable.
func (c *call) execute(ctx context.Context) error {
	cancellable := ctx.Done() != nil
	if cancellable && c.mayBlock() {
		return c.detach(ctx, func() error { return c.settle(c.run()) })
	}
	outcome := c.run()
	if cancellable && !c.db.node.Server().IsDurable(c.res.Position) {
		return c.detach(ctx, func() error { return c.settle(outcome) })
	}
	return c.settle(outcome)
}

// mayBlock reports whether the statement is a long one, or a write that will wait for the disk.
// A goroutine costs more than any other statement does.
func (c *call) mayBlock() bool {
	return !c.statement.Quick() || c.statement.Signature().Result == nil && !c.db.syncPeriodic
}

func (c *call) run() error { return c.db.node.Server().Execute(c.statement, &c.req, &c.res) }

// settle returns the statement's outcome once no crash can undo what it depends on.
func (c *call) settle(outcome error) error {
	if server := c.db.node.Server(); !server.IsDurable(c.res.Position) {
		outcome = cmp.Or(server.WaitDurable(c.res.Position), outcome)
	}
	return statementError(outcome)
}

// detach runs work in a goroutine and returns its error, or that of ctx if it ends first. Close
// waits for the goroutine.
func (c *call) detach(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	c.db.detached.Go(func() { done <- work() })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		c.abandoned = true
		return ctx.Err()
	}
}

// warnings returns a copy of those of the current page.
func (c *call) warnings() []string {
	if c.abandoned {
		return nil
	}
	return append([]string(nil), c.res.Warnings...)
}

// applied reports whether the statement had a condition, and whether that held.
func (c *call) applied() (conditional, held bool) {
	if c.res.RowCount == 0 || c.statement.Signature().Result != nil || c.res.Columns.List[0].Name != "[applied]" {
		return false, false
	}
	value, _ := backend.NextValue(c.res.Rows)
	return true, types.Bool(value)
}
