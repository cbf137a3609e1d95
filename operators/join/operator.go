package join

import (
	"context"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/pipeline"
)

// operator is the part of a running join that the workers share.
type operator struct {
	*plan
	cache *pebble.Cache

	// These belong to Emit, and spare it a listing of all partitions for each shard.
	listed   [2][]pipeline.Position
	listedAt time.Time
}

func (p *plan) open(context.Context) (pipeline.Operator, error) {
	return &operator{plan: p, cache: pending.NewCache()}, nil
}

func (o *operator) NewProcessor() (pipeline.Processor, error) {
	p := &processor{shared: o, writers: map[string]*writer{}}
	for i, s := range o.sides {
		p.readers[i] = reader{side: s}
		if s.clock == byColumn {
			p.readers[i].column = eventtime.NewColumn(s.input.Schema.Field(s.time))
		}
	}
	return p, nil
}

func (o *operator) Close() error {
	o.cache.Unref()
	return nil
}

// shardCount is how many shards the process would have if it were the only copy.
func (o *operator) shardCount() int {
	count := 1
	if o.cfg.Changelog() {
		for _, p := range slices.Concat(o.cfg.Positions(""), o.cfg.Positions("labels")) {
			count = max(count, int(p.Partition.Index)+1)
		}
	}
	return count
}

// positions lists the partitions of each input that feed a shard.
func (o *operator) positions(shard int32, at pipeline.Moment) [][]pipeline.Position {
	if at != pipeline.Tick || time.Since(o.listedAt) > tickInterval/2 {
		o.listed, o.listedAt = [...][]pipeline.Position{events: o.cfg.Positions(""), labels: o.cfg.Positions("labels")}, time.Now()
	}
	if !o.cfg.Changelog() {
		return o.listed[:]
	}
	return [][]pipeline.Position{events: withIndex(o.listed[events], shard), labels: withIndex(o.listed[labels], shard)}
}

// withIndex picks one partition of each topic. Where a topic lacks it, as one that does not exist yet does, it stands
// there unread, so that time waits for it.
func withIndex(all []pipeline.Position, index int32) (picked []pipeline.Position) {
	for i, p := range all {
		if i == 0 || p.Source != all[i-1].Source || p.Partition.Stream != all[i-1].Partition.Stream {
			picked = append(picked, pipeline.Position{Source: p.Source, Partition: pipeline.Partition{Stream: p.Partition.Stream, Index: index}, Next: -1})
		}
		if p.Partition.Index == index {
			picked[len(picked)-1] = p
		}
	}
	return picked
}
