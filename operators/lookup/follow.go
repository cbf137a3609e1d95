package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/pipeline"
)

// The layouts of stored rows, for [rowcodec].
const withValues, withNulls = 0, 1

// operator is the part of a running lookup that the workers share. It is the table's [table.Receiver].
type operator struct {
	*plan
	stop         context.CancelFunc
	ready, ended chan struct{}

	// These belong to the goroutine that follows the table.
	next *version
	read int // rows of next

	mu      sync.RWMutex
	serving *version
	err     error
}

func (p *plan) open(ctx context.Context) (pipeline.Operator, error) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	o := &operator{plan: p, stop: stop, ready: make(chan struct{}), ended: make(chan struct{})}
	go func() {
		defer close(o.ended)
		err := p.table.Follow(following, o)
		o.mu.Lock()
		defer o.mu.Unlock()
		o.err = err
	}()
	select {
	case <-o.ready:
		return o, nil
	case <-o.ended:
		stop()
		return nil, o.err
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), o.Close())
	}
}

func (o *operator) Close() error {
	o.stop()
	<-o.ended
	return nil
}

// Begin implements [table.Receiver].
func (o *operator) Begin() { o.next, o.read = newVersion(), 0 }

// Add implements [table.Receiver].
func (o *operator) Add(rows arrow.Record, keys [][]byte) error {
	columns, fields := make([]arrow.Array, len(o.values)), make([]arrow.Field, len(o.values))
	for i, index := range o.values {
		columns[i], fields[i] = rows.Column(index), rows.Schema().Field(index)
	}
	values := array.NewRecord(arrow.NewSchema(fields, nil), columns, rows.NumRows())
	defer values.Release()
	encode, keyOf := rowcodec.Encoder(values, withValues), func(to []byte, row int) []byte { return append(to, keys[row]...) }
	if o.tableKey != nil {
		keyOf = rowkey.Reader(rows, o.tableKey)
	}
	if o.next == o.serving {
		o.mu.Lock()
		defer o.mu.Unlock()
	}
	var key, row []byte
	limit := o.cfg.Int("memory")
	for i := range int(rows.NumRows()) {
		key, row = keyOf(key[:0], i), encode(row[:0], i)
		e := entry{row: slices.Clone(row)}
		if o.read++; o.table.Keyed && o.tableKey != nil {
			e.message = string(keys[i])
			o.remove(keys[i])
		}
		if err := o.put(string(key), e); err != nil {
			return err
		}
		if o.next.bytes > limit {
			return fmt.Errorf("the table outgrows its memory of %d bytes at %d keys; raise memory, or read fewer columns", limit, len(o.next.rows))
		}
	}
	return nil
}

func (o *operator) put(key string, e entry) error {
	if key == "" {
		o.keyless.Add(1)
		return nil
	}
	if old, taken := o.next.rows[key]; taken && (!o.table.Keyed || old.message != e.message) {
		o.duplicates.Add(1)
		switch rule := o.cfg.String("duplicates"); {
		case o.table.Keyed || rule == "last":
		case rule == "first":
			e = old
		default:
			return fmt.Errorf("row %d has the key of an earlier one; set duplicates to first or last", o.read)
		}
		e.ambiguous = true
	}
	o.next.put(key, e)
	return nil
}

// Delete implements [table.Receiver].
func (o *operator) Delete(key []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.remove(key)
}

func (o *operator) remove(message []byte) {
	if o.tableKey == nil {
		o.next.remove(string(message))
	} else if key, ok := o.next.keys[string(message)]; ok {
		o.next.remove(key)
	}
}

// Reject implements [table.Receiver]. The key's earlier row goes too, as compaction would take it from a later reader.
func (o *operator) Reject(key []byte, cause error) error {
	if o.cfg.String("bad_records") == "fail" {
		return fmt.Errorf("%w (set bad_records to go past it)", cause)
	}
	if o.rejected.Add(1); o.table.Keyed {
		o.Delete(key)
	}
	return nil
}

// Ready implements [table.Receiver].
func (o *operator) Ready() error {
	switch {
	case o.serving != nil && len(o.serving.rows) > 0 && len(o.next.rows) == 0:
		return fmt.Errorf("%s has no rows", o.table.Detail) // as while it is being written
	case len(o.next.rows) == 0:
		o.cfg.Env().Logger.Warn("the table is empty", "table", o.table.Detail)
	default:
		o.cfg.Env().Logger.Info("read the table", "table", o.table.Detail, "keys", len(o.next.rows))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.serving == nil {
		close(o.ready)
	}
	o.serving = o.next
	return nil
}

// Abandon implements [table.Receiver].
func (o *operator) Abandon(cause error) error {
	if o.next = nil; o.serving == nil {
		return cause
	}
	o.cfg.Env().Logger.Warn("the table's new version is refused, and the old one stays in use", "cause", cause)
	return nil
}
