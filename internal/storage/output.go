package storage

import (
	"cmp"
	"errors"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/compaction"
	"github.com/ebbdb/ebb/internal/storage/datafile"
)

// output splits rows by when their cells die, and writes a run for each group of buckets.
type output struct {
	table  *Table
	spec   *TableSpec
	scheme bucket.Scheme
	groups *compaction.Groups
	runs   []runWriter // by group

	buckets, partBuckets []bucket.Bucket
	groupOf              []int
	part                 []row.Cell
}

type runWriter struct {
	finished datafile.Files
	current  *datafile.Writer
}

func newOutput(t *Table, spec *TableSpec, now row.Time, shares []bucket.Share, mostRuns int) *output {
	scheme := spec.scheme(now)
	return &output{table: t, spec: spec, scheme: scheme, groups: compaction.NewGroups(shares, mostRuns, scheme.Reclaim)}
}

func (o *output) add(key row.Key, cells []row.Cell) error {
	o.buckets, o.groupOf = o.scheme.Assign(o.buckets[:0], cells), o.groupOf[:0]
	whole := true
	for i, b := range o.buckets {
		if i > 0 && b == o.buckets[i-1] {
			o.groupOf = append(o.groupOf, o.groupOf[i-1])
		} else {
			o.groupOf = append(o.groupOf, o.groups.Of(b))
			whole = whole && o.groupOf[i] == o.groupOf[0]
		}
	}
	if whole {
		return o.write(o.groupOf[0], key, cells, o.buckets)
	}
	const written = -1
	for first, group := range o.groupOf {
		if group == written {
			continue
		}
		o.part, o.partBuckets = o.part[:0], o.partBuckets[:0]
		for i := first; i < len(cells); i++ {
			if o.groupOf[i] == group {
				o.part, o.partBuckets, o.groupOf[i] = append(o.part, cells[i]), append(o.partBuckets, o.buckets[i]), written
			}
		}
		if err := o.write(group, key, o.part, o.partBuckets); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) write(group int, key row.Key, cells []row.Cell, buckets []bucket.Bucket) (err error) {
	for len(o.runs) <= group {
		o.runs = append(o.runs, runWriter{})
	}
	w := &o.runs[group]
	if w.current == nil {
		if w.current, err = o.table.createFile(o.spec.format(buckets[0].Class)); err != nil {
			return err
		}
	}
	if err := w.current.Add(key, cells, buckets); err != nil {
		return err
	}
	if w.current.Size() >= cmp.Or(o.spec.Compaction.FileSize, defaultFileSize) {
		return w.finishFile()
	}
	return nil
}

func (w *runWriter) finishFile() error {
	if w.current == nil {
		return nil
	}
	f, err := w.current.Finish()
	w.finished, w.current = append(w.finished, f), nil
	return err
}

// finish returns the runs or, if the job or the last writes failed, removes them.
func (o *output) finish(err error) ([]*run, error) {
	var runs []*run
	for i := range o.runs {
		w := &o.runs[i]
		if err = cmp.Or(err, w.finishFile()); len(w.finished) > 0 {
			runs = append(runs, newRun(w.finished, len(o.spec.Dropped)))
		}
	}
	if err != nil {
		return nil, errors.Join(err, o.table.unlink(runs))
	}
	return runs, nil
}
