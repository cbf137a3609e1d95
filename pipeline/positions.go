package pipeline

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Position is how far one partition of a source has come through the whole graph.
type Position struct {
	// Source is the node's name.
	Source string
	// Partition is the zero value for a source that has yet to name any.
	Partition Partition
	// Next is [Chunk.Next] of the last chunk that was written, or the position that was restored, or else -1.
	Next int64
	// CaughtUp is the latest moment of which it is known that all that the partition held then has been written.
	// It is zero if there is none. Once a source that does not resume has ended, it is the present.
	CaughtUp time.Time
	// Ended says that no more will come in this run.
	Ended bool
}

// Backlog is what a source knows of the end of one partition.
type Backlog struct {
	// End is the [Chunk.Next] that covers all that the partition held at the moment At. It is -1 if that takes no chunk.
	End int64
	// At is zero if the end is not known, or if this process does not read the partition.
	At time.Time
	// Last says that the source will read no further than End.
	Last bool
}

// SetBacklog lets nodes tell a quiet partition from one that lags; see [Position.CaughtUp]. A source with several
// partitions names them all before its first chunk, and then every second or so.
func (f *Feed) SetBacklog(partitions map[Partition]Backlog) {
	p := &f.node.reached
	p.mu.Lock()
	defer p.mu.Unlock()
	for partition, backlog := range partitions {
		at := p.at(partition)
		if restored, ok := f.node.restored[partition]; ok && at.next < 0 {
			at.next = restored
		}
		// A partition that is always a little behind must still reach some end.
		if at.backlog.At.IsZero() || at.backlog.End <= at.next || backlog.End <= at.next {
			at.backlog = backlog
			at.settle()
		}
	}
}

// Positions lists the partitions of the sources behind one input: a [TypeInput] setting, or "" for the main one.
// It leaves out the batches under way, and may be called from any goroutine.
func (c *Config) Positions(input string) []Position {
	var positions []Position
	for _, source := range c.scope.sources[input] {
		positions = append(positions, source.positions()...)
	}
	return positions
}

// sourceProgress is the part of a source's progress that other nodes may look at.
type sourceProgress struct {
	ended    atomic.Bool  // Read has reached the end of the input
	underWay atomic.Int64 // chunks sent and not yet written

	mu         sync.Mutex
	partitions map[Partition]*partitionProgress
}

type partitionProgress struct {
	next     int64
	backlog  Backlog
	caughtUp time.Time
	ended    bool
}

func (p *sourceProgress) at(partition Partition) *partitionProgress {
	if p.partitions[partition] == nil {
		if p.partitions == nil {
			p.partitions = map[Partition]*partitionProgress{}
		}
		p.partitions[partition] = &partitionProgress{next: -1}
	}
	return p.partitions[partition]
}

func (p *sourceProgress) advance(partition Partition, next int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.at(partition)
	at.next = next
	at.settle()
}

func (at *partitionProgress) settle() {
	if !at.backlog.At.IsZero() && at.next >= at.backlog.End {
		at.caughtUp, at.ended = at.backlog.At, at.backlog.Last
	}
}

func (n *planNode) positions() []Position {
	p := &n.reached
	ended, now := p.ended.Load(), time.Now()
	idle := p.underWay.Load() == 0
	p.mu.Lock()
	defer p.mu.Unlock()
	var positions []Position
	for partition, at := range p.partitions {
		positions = append(positions, Position{Source: n.Name, Partition: partition, Next: at.next, CaughtUp: at.caughtUp, Ended: at.ended})
	}
	if len(positions) == 0 {
		positions = []Position{{Source: n.Name, Next: -1}}
	}
	for i := range positions {
		positions[i].Ended = positions[i].Ended || ended && idle
		// A pipe holds nothing but what it has given.
		if !n.source.Resumes && idle && (ended || n.source.Unbounded) {
			positions[i].CaughtUp = now
		}
	}
	slices.SortFunc(positions, func(a, b Position) int {
		return cmp.Or(cmp.Compare(a.Partition.Stream, b.Partition.Stream), cmp.Compare(a.Partition.Index, b.Partition.Index))
	})
	return positions
}
