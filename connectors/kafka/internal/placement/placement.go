// Package placement knows where the usual Kafka producers put a key, given as text.
package placement

import (
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"math/bits"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"
)

// Topic is the partitions of a topic, in order.
type Topic []int

// NewTopic returns a topic with so many partitions.
func NewTopic(count int32) Topic {
	t := make(Topic, count)
	for i := range t {
		t[i] = i
	}
	return t
}

var partitioners = [...]struct {
	name  string
	place func(t Topic, key []byte) int // -1 for a key that it cannot have
}{
	{"murmur2 (Java's partitioner)", Topic.murmur2},
	{"CRC-32 (librdkafka's partitioner)", func(t Topic, key []byte) int { return int(crc32.ChecksumIEEE(key) % uint32(len(t))) }},
	{"FNV-1a (Sarama's partitioner)", func(t Topic, key []byte) int {
		index := int32(fnv1a(key)) % int32(len(t))
		return int(max(index, -index))
	}},
	{"FNV-1a without its sign", func(t Topic, key []byte) int { return int(fnv1a(key) & (1<<31 - 1) % uint32(len(t))) }},
	{"murmur2 of a 64-bit integer", func(t Topic, key []byte) int { return t.murmur2OfInteger(key, 64) }},
	{"murmur2 of a 32-bit integer", func(t Topic, key []byte) int { return t.murmur2OfInteger(key, 32) }},
	{"murmur2 of a JSON string", func(t Topic, key []byte) int { return t.murmur2(append(append([]byte{'"'}, key...), '"')) }},
}

func (t Topic) murmur2(key []byte) int {
	return kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: key}, t...)
}

func (t Topic) murmur2OfInteger(key []byte, size int) int {
	n, err := strconv.ParseInt(string(key), 10, size)
	if err != nil {
		return -1
	}
	return t.murmur2(binary.BigEndian.AppendUint64(nil, uint64(n))[8-size/8:])
}

func fnv1a(key []byte) uint32 {
	h := fnv.New32a()
	h.Write(key)
	return h.Sum32()
}

// Fits returns those of a set of partitioners, one bit for each, that put the key in the partition.
func (t Topic) Fits(key []byte, partition int32, among uint32) uint32 {
	if len(t) == 1 {
		return among
	}
	among &= 1<<len(partitioners) - 1
	for rest := among; rest != 0; rest &= rest - 1 {
		if i := bits.TrailingZeros32(rest); partitioners[i].place(t, key) != int(partition) {
			among &^= 1 << i
		}
	}
	return among
}

// Name names the first of a set that is not empty.
func Name(among uint32) string { return partitioners[bits.TrailingZeros32(among)].name }
