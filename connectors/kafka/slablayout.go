package kafka

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// outgoing is a row that has been encoded, and has no place in a slab yet.
type outgoing struct {
	Key, Value []byte
	Headers    []kgo.RecordHeader

	group uint8 // the low bits of its likely partition
	place int32
}

// slabLayout puts the records of one partition side by side in a slab.
//
// The client goes through a partition's records to send them, and again when they are acknowledged. By then they have
// left the cache, and the CPU fetches ahead only if they are adjacent. They are still produced in the order of their
// rows and partitioned by the client, so a wrong guess, as after partitions are added, costs nothing but time.
type slabLayout struct {
	partitions  int
	partitioner kgo.TopicPartitioner
	probe       kgo.Record
}

func newSlabLayout(partitions int) slabLayout {
	return slabLayout{partitions: partitions, partitioner: kgo.StickyKeyPartitioner(nil).ForTopic("")}
}

func (l *slabLayout) group(key []byte) uint8 {
	if key == nil || l.partitions < 2 {
		return 0
	}
	l.probe.Key = key
	return uint8(l.partitioner.Partition(&l.probe, l.partitions))
}

// arrange gives each message a place among the slab's records, and returns a function that fills in the record of one.
func (b *slab) arrange(topic string, messages []outgoing) func(i int) *kgo.Record {
	var next [256]int32
	for i := range messages {
		m := &messages[i]
		m.place = next[m.group]
		next[m.group]++
	}
	var first [len(next)]int32
	for group := 1; group < len(first); group++ {
		first[group] = first[group-1] + next[group-1]
	}
	for i := range messages {
		messages[i].place += first[messages[i].group]
	}
	b.messages = slices.Grow(b.messages, len(messages))[:len(messages)]
	return func(i int) *kgo.Record {
		m := &messages[i]
		r := &b.messages[m.place]
		r.Topic, r.Key, r.Value, r.Headers = topic, m.Key, m.Value, m.Headers
		return r
	}
}
