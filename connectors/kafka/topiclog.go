package kafka

import (
	"context"
	"errors"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/windrowml/windrow/pipeline"
)

// topicLog fetches the committed messages of one topic, in no group.
type topicLog struct {
	topic   string
	admin   admin
	id      [16]byte
	leaders map[int32]int32
	// next is where each partition is fetched from. Its user moves it.
	next offsets
}

// survey finds the partitions and their leaders, and returns their ends.
func (t *topicLog) survey(ctx context.Context) (offsets, error) {
	id, leaders, err := t.admin.leaders(ctx, t.topic)
	if err != nil {
		return nil, err
	}
	t.id, t.leaders = id, leaders
	var all, added []pipeline.Partition
	for index := range leaders {
		p := pipeline.Partition{Stream: t.topic, Index: index}
		if _, known := t.next[p]; !known {
			added = append(added, p)
		}
		all = append(all, p)
	}
	starts, err := t.admin.listOffsets(ctx, added, logStart)
	if err != nil {
		return nil, err
	}
	maps.Copy(t.next, starts)
	return t.admin.listOffsets(ctx, all, logEnd)
}

func (t *topicLog) fetch(ctx context.Context, p pipeline.Partition) (answer fetched, lost bool, err error) {
	if t.leaders == nil {
		var id [16]byte
		if id, t.leaders, err = t.admin.leaders(ctx, t.topic); err != nil || id != t.id {
			t.leaders = nil
			return answer, err == nil, err
		}
	}
	answer, err = t.admin.fetch(ctx, readCommitted, t.leaders[p.Index], t.id, p, t.next[p])
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return answer, true, nil
	}
	if err == nil && answer.next <= t.next[p] {
		err = kerr.OffsetNotAvailable
	}
	if err != nil {
		t.leaders = nil
	}
	return answer, false, err
}
