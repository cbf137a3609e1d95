package kafka

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestLayoutKeepsEachPartitionTogetherAndInOrder(t *testing.T) {
	const partitions = 7
	l, messages := newSlabLayout(partitions), make([]outgoing, 100)
	for i := range messages {
		key := []byte(strconv.Itoa(i))
		messages[i] = outgoing{Key: key, Value: []byte{byte(i)}, group: l.group(key)}
	}
	var b slab
	record, client := b.arrange("scores", messages), sinkPartitioner().ForTopic("scores").(kgo.TopicBackupPartitioner)
	for i, m := range messages {
		assert.Equal(t, m.Key, record(i).Key)
	}
	var places []int
	for _, r := range b.messages {
		places = append(places, client.PartitionByBackup(&r, partitions, nil)*len(messages)+int(r.Value[0]))
	}
	assert.Len(t, places, len(messages))
	assert.True(t, slices.IsSorted(places), places)
}
