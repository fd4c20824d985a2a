package mutate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/tools/client"
)

const (
	// cellOverhead is about what Cassandra adds to the size of a batch for a cell or a row.
	cellOverhead = 32
	// maxRunBytes bounds the part of a collection that one statement writes.
	maxRunBytes = 64 << 10

	// A row is written atomically unless it passes one of these.
	maxRowStatements = 1000
	maxRowBytes      = 1 << 20

	// How long a write whose outcome is unknown is given to land. By default a replica of Cassandra drops
	// a counter's write after five seconds, and any other sooner.
	settleOnCassandra = 5 * time.Second
	settleOnEbb       = 500 * time.Millisecond
)

// limits bound a batch of several rows.
type limits struct{ partitions, bytes int }

// batchLimits stays under the sizes at which Cassandra logs a warning. Ebb takes a batch as one write,
// but under --like-cassandra refuses it past 50 KiB.
func batchLimits(server client.Server) limits {
	if server.Ebb {
		return limits{partitions: maxRowStatements, bytes: 40 << 10}
	}
	return limits{partitions: 10, bytes: 4 << 10}
}

// Flush sends the writes since Begin, in unlogged batches, one after another.
//
// A batch that writes to a list or a counter is never sent twice. If one fails in a way that may pass,
// the scanner hands its page over again, and the caller must work out anew what is left to write.
func (w *Writer) Flush(ctx context.Context) error {
	slices.SortStableFunc(w.pending, func(a, b statement) int { return cmp.Or(a.round-b.round, cmp.Compare(a.at, b.at)) })
	limit := batchLimits(w.table.Client.Server)
	for rest := w.pending; len(rest) > 0; {
		n := batchLength(rest, limit)
		if err := w.send(ctx, rest[:n]); err != nil {
			return fmt.Errorf("write to %s on %s: %w", w.table.Schema, w.table.Client.Host, err)
		}
		rest = rest[n:]
	}
	return nil
}

// batchLength returns how many of the statements go in the next batch: whole rows, and at least one.
func batchLength(statements []statement, limit limits) (n int) {
	partitions, bytes := 0, 0
	for n < len(statements) && statements[n].at == statements[0].at {
		length, size := rowLength(statements[n:])
		if n == 0 || statements[n].row.Token != statements[n-1].row.Token {
			partitions++
		}
		if bytes += size; n > 0 && (bytes > limit.bytes || partitions > limit.partitions) {
			break
		}
		n += length
	}
	return n
}

func rowLength(statements []statement) (n, size int) {
	first := &statements[0]
	for ; n < min(len(statements), maxRowStatements) && size < maxRowBytes; n++ {
		if statements[n].row != first.row || statements[n].at != first.at {
			break
		}
		size += statements[n].size
	}
	return n, size
}

func (w *Writer) send(ctx context.Context, statements []statement) error {
	kind := gocql.UnloggedBatch
	if w.table.Schema.IsCounter() {
		kind = gocql.CounterBatch
	}
	batch := w.table.Client.Session.Batch(kind).WithNowInSeconds(int(statements[0].at))
	batch.Entries = make([]gocql.BatchEntry, len(statements))
	once := false
	for i, s := range statements {
		batch.Entries[i] = gocql.BatchEntry{Stmt: s.text, Args: s.values}
		once = once || s.once
	}
	if once {
		return w.sendOnce(ctx, batch)
	}
	return client.Retry(ctx, func(int) error { return batch.ExecContext(ctx) })
}

// sendOnce does not return while the batch may still be on its way, even if ctx ends: whoever reads next
// to see what is left to write must find all of it or none.
func (w *Writer) sendOnce(ctx context.Context, batch *gocql.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := batch.ExecContext(context.WithoutCancel(ctx))
	switch {
	case err == nil || client.Refused(err):
	case w.table.Client.Server.Ebb:
		time.Sleep(settleOnEbb)
	default:
		time.Sleep(settleOnCassandra)
	}
	return err
}
