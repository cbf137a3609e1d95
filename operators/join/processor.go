package join

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/pipeline"
)

// expiredAtOnce keeps one turn at the store to about a millisecond, since other branches wait for the worker.
const expiredAtOnce = 2048

// processor is one worker's part of a join.
type processor struct {
	*writer
	shared   *operator
	readers  [2]reader
	outcomes pending.Outcomes
	shard    *shard
	writers  map[string]*writer // by dialect
}

// Enter implements [pipeline.ShardProcessor].
func (p *processor) Enter(turn pipeline.Turn) {
	s := turn.Shard.(*shard)
	if p.writers[s.dialect] == nil {
		p.writers[s.dialect] = newWriter(s.plan, [2]map[int][]int{s.layouts[events].columns, s.layouts[labels].columns})
	}
	p.shard, p.writer = s, p.writers[s.dialect]
	for i := range p.readers {
		p.readers[i].layout = s.layouts[i].present()
	}
}

// Process is never called, as the node has two inputs.
func (*processor) Process(context.Context, arrow.Record) (arrow.Record, error) {
	return nil, errors.ErrUnsupported
}

// Join implements [pipeline.Joiner].
func (p *processor) Join(_ context.Context, in pipeline.Arrival) (arrow.Record, error) {
	now := time.Now()
	for i, to := range [...]output{events: malformedEvents, labels: malformedLabels} {
		p.readers[i].read(in.Inputs[i], now)
		for _, row := range p.readers[i].malformed {
			if err := p.route(to, row); err != nil {
				return nil, err
			}
		}
	}
	if err := p.shard.add(in, &p.readers, now, &p.outcomes); err != nil {
		return nil, err
	}
	if err := p.write(&p.outcomes, false); err != nil {
		return nil, err
	}
	return p.finish(), nil
}

// Emit implements [pipeline.Emitter].
func (p *processor) Emit(_ context.Context, at pipeline.Moment) (arrow.Record, bool, error) {
	more, err := p.shard.expireDue(p.shared.positions(p.shard.info.Index, at), &p.outcomes)
	if err == nil {
		err = p.write(&p.outcomes, false)
	}
	expires := at == pipeline.End && p.expiresAtEnd
	if err == nil && !more && at != pipeline.Tick && (expires || !p.shard.info.Logged) {
		if more, err = p.shard.expireAll(&p.outcomes); err == nil {
			err = p.write(&p.outcomes, !expires)
		}
	}
	if err != nil {
		return nil, false, err
	}
	return p.finish(), more, nil
}
