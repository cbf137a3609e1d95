package join

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/pipeline"
)

// stallAfter is how long time may stand still before the node says what holds it.
const stallAfter = time.Minute

// operator is the part of a running join that the workers share.
type operator struct {
	*plan
	dir      string
	restored *state // nil in a first run
	layouts  [2]layouts
	saved    pending.Head // at the last SaveState

	mu      sync.Mutex
	store   *pending.Store
	clock   *eventtime.Clock
	due     int64 // rows from before this time have waited long enough
	movedAt time.Time
	added   bool // since then
}

func (p *plan) open(context.Context) (pipeline.Operator, error) {
	dir, err := p.cfg.Directory()
	return &operator{plan: p, dir: dir, due: pipeline.NoTime}, err
}

// NewProcessor opens the store at its first call, when it is known whether there is state to restore.
func (o *operator) NewProcessor() (pipeline.Processor, error) {
	if o.store == nil {
		if err := o.start(); err != nil {
			return nil, fmt.Errorf("%s: %w", o.dir, err)
		}
	}
	p := &processor{shared: o, writer: newWriter(o.plan, [2]map[int][]int{o.layouts[events].columns, o.layouts[labels].columns})}
	for i, s := range o.sides {
		p.readers[i] = reader{side: s, layout: o.layouts[i].present()}
		if s.clock == byColumn {
			p.readers[i].column = eventtime.NewColumn(s.input.Schema.Field(s.time))
		}
	}
	return p, nil
}

func (o *operator) Close() error {
	if o.store == nil {
		return nil
	}
	return o.store.Close()
}

// add also expires more rows than it adds, if that many are due, so that expiry keeps up with any flood.
func (o *operator) add(in pipeline.Arrival, readers *[2]reader, now time.Time, out *pending.Outcomes) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	count := 0
	for i, add := range [...]func([]pending.Row, *pending.Outcomes) error{events: o.store.AddEvents, labels: o.store.AddLabels} {
		r := &readers[i]
		if err := add(r.rows, out); err != nil {
			return err
		}
		o.clock.Observe(i, in.Source, in.Partition, r.times, now)
		count += len(r.rows)
	}
	o.added = true
	if count < expiredAtOnce/8 {
		return nil // the ticks keep up with small batches
	}
	_, err := o.store.Expire(o.due, 2*count, out)
	return err
}

// expireDue asks the clock, and expires some of the rows that are due.
func (o *operator) expireDue(out *pending.Outcomes) (more bool, err error) {
	o.mu.Lock()
	o.advance(time.Now())
	more, err = o.store.Expire(o.due, expiredAtOnce, out)
	head := o.store.Head()
	o.mu.Unlock()
	if err != nil || o.cfg.KeepsState() {
		return more, err
	}
	return more, o.store.Collect(head)
}

func (o *operator) expireAll(out *pending.Outcomes) (more bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.store.Expire(pending.Timeless, expiredAtOnce, out)
}

func (o *operator) advance(now time.Time) {
	reached, slowest := o.clock.Advance([][]pipeline.Position{events: o.cfg.Positions(""), labels: o.cfg.Positions("labels")}, now)
	due := pipeline.NoTime
	if reached != pipeline.NoTime {
		due = reached - o.within.Microseconds() - o.grace.Microseconds()
	}
	moved := due > o.due
	if o.due = due; moved || !o.added || slowest.Ended || o.sides[events].isFile() && o.sides[labels].isFile() {
		o.movedAt, o.added = now, false
	} else if now.Sub(o.movedAt) > stallAfter+o.quietAfter && now.Sub(slowest.CaughtUp) > stallAfter {
		o.movedAt = now
		o.cfg.Env().Logger.Warn("no row can expire until this partition has been read further",
			"source", slowest.Source, "stream", slowest.Partition.Stream, "partition", slowest.Partition.Index)
	}
}
