package kafka_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/kafka/internal/assign"
	"github.com/windrowml/windrow/connectors/kafka/internal/placement"
)

type holdings = map[string]map[string][]int32 // by member and topic

func rebalance(t *testing.T, balancer kgo.GroupBalancer, held holdings, counts map[string]int32) holdings {
	var members []kmsg.JoinGroupResponseMember
	for _, id := range slices.Sorted(maps.Keys(held)) {
		metadata := balancer.JoinGroupMetadata(slices.Sorted(maps.Keys(counts)), held[id], 1)
		members = append(members, kmsg.JoinGroupResponseMember{MemberID: id, ProtocolMetadata: metadata})
	}
	group, _, err := balancer.MemberBalancer(members)
	require.NoError(t, err)
	plan, err := group.(kgo.GroupMemberBalancerOrError).BalanceOrError(counts)
	require.NoError(t, err)
	next := holdings{}
	for _, assigned := range plan.IntoSyncAssignment() {
		next[assigned.MemberID], err = balancer.ParseSyncAssignment(assigned.MemberAssignment)
		require.NoError(t, err)
	}
	return next
}

func TestPartitionsWithOneIndexStayTogether(t *testing.T) {
	random, counts, held := rand.New(rand.NewPCG(4, 4)), map[string]int32{"a": 12, "b": 12, "c": 1}, holdings{"first": nil}
	for range 200 {
		if id := fmt.Sprint("m", random.IntN(15)); held[id] != nil {
			delete(held, id)
		} else {
			held[id] = nil
		}
		before := held
		for range 2 { // to give up, and to take
			next := rebalance(t, assign.ByIndex(errors.New("left out")), held, counts)
			for id, topics := range next {
				require.Equal(t, topics["a"], topics["b"])
				require.Equal(t, slices.Contains(topics["a"], 0), len(topics["c"]) == 1)
				for other := range held {
					taken := func(index int32) bool { return slices.Contains(held[other]["a"], index) }
					require.False(t, other != id && slices.ContainsFunc(topics["a"], taken), "a partition has two owners")
				}
			}
			held = next
		}
		var all []int32
		for id, topics := range held {
			all = append(all, topics["a"]...)
			require.InDelta(t, 12/float64(len(held)), len(topics["a"]), 0.99)
			kept := slices.DeleteFunc(slices.Clone(before[id]["a"]), func(index int32) bool { return !slices.Contains(topics["a"], index) })
			require.Len(t, kept, min(len(before[id]["a"]), len(topics["a"])), "no more moves than needed")
		}
		require.ElementsMatch(t, []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, all)
	}
}

func TestEachProducersPartitionerIsRecognised(t *testing.T) {
	topic := placement.NewTopic(12)
	java := func(key []byte) int {
		return kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(&kgo.Record{Key: key}, len(topic))
	}
	of := func(balancer kafkago.Balancer) func(int) int {
		return func(n int) int { return balancer.Balance(kafkago.Message{Key: fmt.Append(nil, n)}, topic...) }
	}
	for name, place := range map[string]func(n int) int{
		"murmur2 (Java's partitioner)":      func(n int) int { return java(fmt.Append(nil, n)) },
		"CRC-32 (librdkafka's partitioner)": of(kafkago.CRC32Balancer{}),
		"FNV-1a (Sarama's partitioner)":     of(&kafkago.Hash{}),
		"FNV-1a without its sign":           of(&kafkago.ReferenceHash{}),
		"murmur2 of a 64-bit integer":       func(n int) int { return java(binary.BigEndian.AppendUint64(nil, uint64(n))) },
		"murmur2 of a 32-bit integer":       func(n int) int { return java(binary.BigEndian.AppendUint32(nil, uint32(n))) },
		"murmur2 of a JSON string":          func(n int) int { return java(fmt.Appendf(nil, `"%d"`, n)) },
	} {
		fits := uint32(math.MaxUint32)
		for n := -100; n < 100; n++ {
			fits = topic.Fits(fmt.Append(nil, n), int32(place(n)), fits)
		}
		require.Equal(t, 1, bits.OnesCount32(fits), name)
		require.Equal(t, name, placement.Name(fits))
	}
}
