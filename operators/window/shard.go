package window

import (
	"context"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/operators/internal/spillmap"
	"github.com/windrowml/windrow/operators/window/internal/history"
	"github.com/windrowml/windrow/pipeline"
)

// Each row pays for a look at sweptPerRow keys, which is faster than rows can add them.
const sweptPerRow, sweptAtOnce = 2, 4096

const startAnew = "to start anew with empty windows, give the node another name"

// operator is the part of a running window that the workers share.
type operator struct {
	*plan
	budget *spillmap.Budget
}

func (p *plan) open(context.Context) (pipeline.Operator, error) {
	return &operator{plan: p, budget: spillmap.NewBudget(p.cfg.Int("memory"))}, nil
}

// OpenShard implements [pipeline.Sharded].
func (o *operator) OpenShard(_ context.Context, info pipeline.ShardInfo) (pipeline.Shard, error) {
	return &shard{plan: o.plan, entries: o.budget.Open(info.Dir, info.Logged)}, nil
}

func (o *operator) Close() error {
	o.budget.Close()
	return nil
}

// shard is the state of one partition. The lock of its entries guards it all.
type shard struct {
	*plan
	entries *spillmap.Map
	history *history.History
	unswept int
}

// Load implements [pipeline.Shard].
func (s *shard) Load(key, value []byte) error {
	s.entries.Lock()
	defer s.entries.Unlock()
	s.entries.Load(key, value)
	return s.entries.Settle()
}

// Loaded implements [pipeline.Shard].
func (s *shard) Loaded() (err error) {
	s.entries.Lock()
	defer s.entries.Unlock()
	if s.history, err = history.Open(s.spec, s.entries); errors.Is(err, history.ErrMeasures) {
		return fmt.Errorf("%w; change that back or, %s", err, startAnew)
	} else if err != nil {
		return err
	}
	return s.entries.Settle()
}

// Changes implements [pipeline.Shard].
func (s *shard) Changes(all bool, put func(key, value []byte) error) error {
	s.entries.Lock()
	defer s.entries.Unlock()
	s.history.Flush()
	return s.entries.Changes(all, put)
}

// Close implements [pipeline.Shard].
func (s *shard) Close() error { return s.entries.Close() }

// add gives each row's index and outcome to done, with values filled in.
func (s *shard) add(from pipeline.Partition, rows []history.Row, values []float64, done func(i int, out history.Outcome) error) error {
	s.entries.Lock()
	defer s.entries.Unlock()
	s.history.Enter(fmt.Sprint(from.Index, " ", from.Stream))
	for i := range rows {
		var out history.Outcome
		if rows[i].Key != nil {
			out = s.history.Add(&rows[i], values)
		}
		if err := s.settle(); err != nil {
			return err
		}
		if err := done(i, out); err != nil {
			return err
		}
	}
	if s.unswept += sweptPerRow * len(rows); s.unswept < sweptAtOnce {
		return nil
	}
	return s.sweep()
}

func (s *shard) settle() error {
	if err := s.entries.Settle(); err != nil {
		return err
	}
	if err := s.history.Err(); err != nil {
		return fmt.Errorf("%w; %s", err, startAnew)
	}
	return nil
}

func (s *shard) sweep() error {
	var idle []string
	s.entries.Sweep(history.KeyLetter, s.unswept, func(name, value []byte) {
		if s.history.IsIdle(name, value) {
			idle = append(idle, string(name))
		}
	})
	s.unswept = 0
	for _, name := range idle {
		if s.history.Expire([]byte(name)) {
			s.counts.expired.Add(1)
		}
		if err := s.settle(); err != nil {
			return err
		}
	}
	return s.settle()
}
