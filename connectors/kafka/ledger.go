package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
)

const noOffset = -1

// progress holds how far one partition has come. Each offset is that of the next record.
type progress struct {
	first     int64 // where this member began
	read      int64 // taken from the client
	durable   int64 // acknowledged by the sinks
	committed int64 // known to the group
	end       int64 // of the log when it was last listed, or noOffset

	// Records from epochStart on have this leader epoch. Committed with an offset, it lets the next owner notice that
	// the log was truncated.
	epoch      int32
	epochStart int64
}

// ledger holds the partitions that this member owns. Only those are ever committed.
type ledger struct {
	mu     sync.Mutex
	member string // the id under which they were assigned
	owned  map[pipeline.Partition]*progress
	// finished outlasts ownership. The job's nodes have had the rows before these offsets, so if a lost partition comes
	// back, reading them again would count them twice.
	finished offsets
	// stranded says that the member lost partitions with work uncommitted, and has not been in the group since.
	stranded bool
}

func (l *ledger) joinedAs(member string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.member, l.stranded = member, false
}

// assignedTo is false for the new id of a member that was thrown out, until the group has said what it still owns.
func (l *ledger) assignedTo(member string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.member == member
}

func (l *ledger) own(p pipeline.Partition, start, committed int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.owned[p] = &progress{first: start, read: start, durable: start, committed: committed, end: noOffset, epoch: -1}
}

func (l *ledger) disown(partitions []pipeline.Partition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range partitions {
		delete(l.owned, p)
	}
}

// lose is disown for partitions that were taken away.
func (l *ledger) lose(partitions []pipeline.Partition) {
	for _, p := range partitions {
		l.update(p, func(at *progress) { l.stranded = l.stranded || at.read != at.committed })
	}
	l.disown(partitions)
}

func (l *ledger) isStranded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stranded
}

// update changes a partition's progress, if it is owned.
func (l *ledger) update(p pipeline.Partition, change func(*progress)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := l.owned[p]; at != nil {
		change(at)
	}
}

// each must not call the ledger from visit.
func (l *ledger) each(visit func(pipeline.Partition, progress)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for p, at := range l.owned {
		visit(p, *at)
	}
}

func (l *ledger) markRead(p pipeline.Partition, last *kgo.Record) {
	l.update(p, func(at *progress) {
		at.read = last.Offset + 1
		if last.LeaderEpoch != at.epoch {
			at.epoch, at.epochStart = last.LeaderEpoch, last.Offset
		}
	})
}

func (l *ledger) markEnds(ends offsets) {
	for p, end := range ends {
		l.update(p, func(at *progress) { at.end = end })
	}
}

func (l *ledger) allDurable() bool {
	all := true
	l.each(func(_ pipeline.Partition, at progress) { all = all && at.durable == at.read })
	return all
}

func (l *ledger) anyUncommitted(partitions []pipeline.Partition) (found bool) {
	for _, p := range partitions {
		l.update(p, func(at *progress) { found = found || at.durable != at.committed })
	}
	return found
}

func (l *ledger) markDurable(positions offsets) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.finished == nil {
		l.finished = offsets{}
	}
	for p, next := range positions {
		if l.finished[p] = next; l.owned[p] != nil {
			l.owned[p].durable = next
		}
	}
}

func (l *ledger) finishedTo(p pipeline.Partition) (next int64, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next, known = l.finished[p]
	return next, known
}

func (l *ledger) disownAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.owned)
}

func (l *ledger) isEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.owned) == 0
}

// uncommitted returns the durable positions that the group does not have.
func (l *ledger) uncommitted() map[string]map[int32]kgo.EpochOffset {
	return l.positions(func(_ pipeline.Partition, at progress) (int64, bool) { return at.durable, at.durable != at.committed })
}

// movedTo returns the positions of all partitions, as they will be once a transaction has made some durable.
func (l *ledger) movedTo(moved offsets) map[string]map[int32]kgo.EpochOffset {
	return l.positions(func(p pipeline.Partition, at progress) (int64, bool) {
		if next, ok := moved[p]; ok {
			return next, true
		}
		return at.durable, true
	})
}

func (l *ledger) positions(choose func(pipeline.Partition, progress) (int64, bool)) map[string]map[int32]kgo.EpochOffset {
	topics := map[string]map[int32]kgo.EpochOffset{}
	l.each(func(p pipeline.Partition, at progress) {
		next, chosen := choose(p, at)
		if !chosen {
			return
		}
		if topics[p.Stream] == nil {
			topics[p.Stream] = map[int32]kgo.EpochOffset{}
		}
		position := kgo.EpochOffset{Epoch: -1, Offset: next}
		if next > at.epochStart {
			position.Epoch = at.epoch
		}
		topics[p.Stream][p.Index] = position
	})
	return topics
}

// settle notes positions that a transaction has made durable and committed at once.
func (l *ledger) settle(topics map[string]map[int32]kgo.EpochOffset) {
	for topic, positions := range topics {
		for index, position := range positions {
			l.update(pipeline.Partition{Stream: topic, Index: index}, func(at *progress) { at.durable, at.committed = position.Offset, position.Offset })
		}
	}
}

func (l *ledger) markCommitted(topics map[string]map[int32]kgo.EpochOffset) {
	for topic, positions := range topics {
		for index, position := range positions {
			l.update(pipeline.Partition{Stream: topic, Index: index}, func(at *progress) { at.committed = position.Offset })
		}
	}
}
