package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/pipeline"
)

const (
	restoredAtOnce = 4
	// restorePause is the wait for an open transaction to end.
	restorePause = 20 * time.Millisecond
)

// restore loads the shards of new partitions, and moves each start to where the state has come. The group has given its
// offsets by now, so no commit of an earlier owner is still under way.
//
// It runs beside the heartbeats and the other partitions' work. A rebalance ends ctx, and the next call goes on from there.
func (t *transactor) restore(ctx context.Context, committed, starts offsets) error {
	if len(t.changelogs) == 0 {
		return nil
	}
	added := slices.Collect(maps.Keys(starts))
	ids, err := t.topicIDs(ctx, added)
	if err == nil {
		err = t.restoreShards(ctx, added)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return t.giveUp(err)
	}
	for _, p := range added {
		passed := committed[p]
		if start, ok := t.source.starts[p]; ok && start == passed {
			passed = noOffset // this process has only just put it there
		}
		reached := int64(noOffset)
		for _, log := range t.changelogs {
			if log.follows(p.Stream) {
				reached = max(reached, log.reconcile(p, ids[p.Stream], passed))
			}
		}
		if reached != noOffset {
			starts[p] = max(reached, passed)
		}
	}
	return nil
}

func (t *transactor) topicIDs(ctx context.Context, partitions []pipeline.Partition) (map[string]string, error) {
	ids := map[string]string{}
	return ids, t.retry(ctx, "read "+t.source.subject(), func(ctx context.Context) error {
		for topic := range byTopic(partitions) {
			id, _, err := t.admin.leaders(ctx, topic)
			if err != nil {
				return fmt.Errorf("topic %q: %w", topic, err)
			}
			ids[topic] = hex.EncodeToString(id[:])
		}
		return nil
	})
}

func (t *transactor) restoreShards(ctx context.Context, added []pipeline.Partition) error {
	err := t.retry(ctx, "keep state in a changelog", func(ctx context.Context) error {
		topics := slices.AppendSeq(slices.Clone(t.source.topics), maps.Keys(byTopic(added)))
		partitions, _, err := t.admin.partitions(ctx, slices.Compact(slices.Sorted(slices.Values(topics))), false)
		for _, log := range t.changelogs {
			if err == nil {
				err = log.prepare(ctx, partitions)
			}
			if err == nil && log.layout.Load() == nil && slices.ContainsFunc(added, func(p pipeline.Partition) bool { return log.follows(p.Stream) }) {
				err = kerr.UnknownTopicOrPartition // this broker has yet to hear of it
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	restorers, ctx := errgroup.WithContext(ctx)
	restorers.SetLimit(restoredAtOnce)
	for _, log := range t.changelogs {
		indexes := map[int32]bool{}
		for _, p := range added {
			if log.follows(p.Stream) && !indexes[p.Index] {
				indexes[p.Index] = true
				restorers.Go(func() error { return log.restoreShard(ctx, p.Index) })
			}
		}
	}
	return restorers.Wait()
}

// reconcile returns the offset that the state has reached in an input, or noOffset.
func (c *changelog) reconcile(p pipeline.Partition, id string, committed int64) int64 {
	shard := c.shard(p.Index)
	c.mu.Lock()
	defer c.mu.Unlock()
	reached, known := shard.Head.Offsets[p.Stream]
	earlier := cmp.Or(shard.Head.IDs[p.Stream], id)
	shard.Head.IDs[p.Stream] = id
	switch {
	case known && earlier != id:
		c.log.Warn("the state is of an earlier topic of this name, and is carried over. To start without it, use a new group",
			"changelog", c.topic, "topic", p.Stream, "partition", p.Index)
		delete(shard.Head.Offsets, p.Stream)
		return noOffset
	case !known && committed > 0:
		c.log.Warn("the changelog has no state for the rows that the group has passed, so it starts empty",
			"changelog", c.topic, "topic", p.Stream, "partition", p.Index, "offset", committed)
		fallthrough
	case !known:
		return noOffset
	case reached > committed:
		c.log.Warn("the group's offset is behind the state, which would count rows twice; going on from the state. To read rows again, use a new group",
			"changelog", c.topic, "topic", p.Stream, "partition", p.Index, "offset", committed, "state", reached)
	case reached < committed:
		c.log.Warn("the group's offset is ahead of the state, which lacks the rows between",
			"changelog", c.topic, "topic", p.Stream, "partition", p.Index, "offset", committed, "state", reached)
	}
	return reached
}

func (c *changelog) restoreShard(ctx context.Context, index int32) error {
	shard := c.shard(index)
	if shard != nil && shard.loader == nil {
		return nil
	}
	began := time.Now()
	log, err := c.readLog(ctx, pipeline.Partition{Stream: c.topic, Index: index})
	if err == nil && log.id != c.layout.Load().id {
		err = fmt.Errorf("changelog %q has been made anew while the job ran", c.topic)
	}
	if err == nil && shard == nil {
		shard, err = c.openShard(ctx, index, log.start, log.end)
	}
	if err != nil {
		return c.blame(err)
	}
	from, waiting := shard.Next, reminder{last: began.Add(idleAfter - reminderInterval)}
	for shard.Next < log.end {
		answer, err := log.fetch(ctx, shard.Next)
		if err == nil {
			err = c.load(shard, answer.records)
		}
		if err == nil && answer.next <= shard.Next {
			c.lookForZombies()
			err = sleep(ctx, restorePause)
		}
		if err != nil {
			return c.blame(err)
		}
		if shard.Next = max(shard.Next, answer.next); waiting.due() {
			c.log.Info("restoring state; an open transaction can hold this up until it times out",
				"changelog", c.topic, "partition", index, "offset", shard.Next, "end", log.end)
		}
	}
	if log.end > 0 {
		c.log.Info("restored state", "changelog", c.topic, "partition", index, "from", from, "to", shard.Next, "took", time.Since(began).Round(time.Millisecond))
	}
	return nil
}

func (c *changelog) blame(err error) error { return &pipeline.NodeError{Node: c.node, Err: err} }

// openShard starts from a copy on disk, unless compaction may have removed deletions that the copy lacks.
func (c *changelog) openShard(ctx context.Context, index int32, start, end int64) (*shardLog, error) {
	layout := c.layout.Load()
	var mark shardMark
	loader, kept, err := c.host.OpenShard(ctx, c.node, index, func(text string) bool {
		if json.Unmarshal([]byte(text), &mark) != nil || c.checkHead(mark.Head) != nil {
			return false
		}
		upToDate := end-mark.Next <= 1 // the last transaction's marker
		return mark.Topic == layout.id && mark.Next >= start && mark.Next <= end && (upToDate || time.Since(mark.At) < layout.tombstonesLast/2)
	})
	if err != nil {
		return nil, err
	}
	if !kept {
		head := changelogHead{Version: changelogVersion, Kind: c.kind, Node: c.node, Shards: len(layout.partitions), Offsets: map[string]int64{}, IDs: map[string]string{}}
		mark = shardMark{Topic: layout.id, Next: start, Head: head}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shards[index] = &shardLog{shardMark: mark, loader: loader}
	return c.shards[index], nil
}

func (c *changelog) load(shard *shardLog, records []*kgo.Record) error {
	for _, r := range records {
		var err error
		switch {
		case len(r.Key) > 1 && r.Key[0] == entryPrefix:
			err = shard.loader.Load(r.Key[1:], r.Value)
		case string(r.Key) == headKey:
			var head changelogHead
			_ = json.Unmarshal(r.Value, &head) // what is missing then fails the check
			err, shard.Head = c.checkHead(head), head
		default:
			err = errNotAChangelog
		}
		if err != nil {
			return fmt.Errorf("changelog %q partition %d offset %d: %w", c.topic, r.Partition, r.Offset, err)
		}
	}
	return nil
}

var errNotAChangelog = errors.New("the message is not one that this version of Windrow writes; upgrade Windrow, or give the node another name")

func (c *changelog) checkHead(head changelogHead) error {
	switch count := len(c.layout.Load().partitions); {
	case head.Version > changelogVersion:
		return fmt.Errorf("it has format %d, and this version of Windrow reads format %d", head.Version, changelogVersion)
	case head.Version < 1 || head.Offsets == nil || head.IDs == nil:
		return errNotAChangelog
	case head.Kind != c.kind:
		return fmt.Errorf("it holds the state of a %.80s, not of a %s; give the node another name", head.Kind, c.kind)
	case head.Node != c.node:
		return fmt.Errorf("it holds the state of node %.80q of another group; give the node another name", head.Node)
	case head.Shards != count:
		return fmt.Errorf("its state is spread over %d partitions, and it now has %d; "+
			"to start without the state, stop every copy of the job and delete the topic", head.Shards, count)
	}
	return nil
}

// startShards follows restore, once the member's commits include the partitions.
func (t *transactor) startShards(partitions offsets) error {
	for _, log := range t.changelogs {
		for p := range partitions {
			if shard := log.shard(p.Index); shard != nil && shard.loader != nil && log.follows(p.Stream) {
				if err := shard.loader.Loaded(); err != nil {
					return t.giveUp(log.blame(err))
				}
				shard.loader = nil
			}
		}
	}
	for p := range partitions {
		t.host.Start(p.Index)
	}
	return nil
}

// release takes the checkpoint that hands partitions over, and closes the shards that have no input left.
func (t *transactor) release(ctx context.Context, partitions []pipeline.Partition) error {
	leaving := map[int32]bool{}
	for _, p := range partitions {
		leaving[p.Index] = true
	}
	t.source.ledger.each(func(p pipeline.Partition, _ progress) {
		if !slices.Contains(partitions, p) {
			delete(leaving, p.Index)
		}
	})
	if err := t.host.Release(ctx, slices.Collect(maps.Keys(leaving))); err != nil {
		return err
	}
	for _, log := range t.changelogs {
		log.mu.Lock()
		maps.DeleteFunc(log.shards, func(index int32, _ *shardLog) bool { return leaving[index] })
		log.mu.Unlock()
	}
	return nil
}
