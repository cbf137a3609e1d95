package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
)

// version is that of the stored form.
const version = 1

// The words of the header, and of a clock's record.
const (
	headerVersion, headerMeasures, headerPartitions = 0, 1, 2
	clockRound, clockTime, clockVotes               = 0, 1, 2
)

// ErrMeasures says that a state was made for other columns or functions.
var ErrMeasures = errors.New("the state was made with another key, or for other columns or half-lives")

// clock tells how far time has come in a partition, from its rows alone. Keys vote with the time of a row, once in each
// round, and a full round moves the clock to its median. So no key can move it, however wild or busy, and it stands
// still in a partition whose few keys need no expiry.
type clock struct {
	partition int64 // a checksum of its name
	round     uint64
	time      int64
	votes     []int64
	moved     bool // since it was last stored
}

func (c *clock) vote(time int64, voters int) {
	if c.votes, c.moved = append(c.votes, time), true; len(c.votes) < voters {
		return
	}
	slices.Sort(c.votes)
	c.round, c.time, c.votes = c.round+1, max(c.time, c.votes[len(c.votes)/2]), c.votes[:0]
}

func clockName(number int) []byte { return appendWords([]byte{kindClock}, int64(number)) }

// Enter says from which partition the next rows come. Each has its own clock, so that one may lag behind another.
func (h *History) Enter(partition string) {
	sum := int64(xxh3.HashString(partition))
	if h.entered = slices.IndexFunc(h.clocks, func(c clock) bool { return c.partition == sum }); h.entered >= 0 {
		return
	}
	h.entered, h.clocks = len(h.clocks), append(h.clocks, clock{partition: sum, round: 1, time: never, moved: true})
	header := appendWords(nil, version, int64(h.Measures))
	for _, c := range h.clocks {
		header = appendWords(header, c.partition)
	}
	h.store.Put([]byte{kindHeader}, header)
}

// Flush makes the store whole. It must follow the last Add before the store is saved.
func (h *History) Flush() {
	for i := range h.clocks {
		if c := &h.clocks[i]; c.moved {
			h.node, c.moved = appendWords(appendWords(h.node[:0], int64(c.round), c.time), c.votes...), false
			h.store.Put(clockName(i), h.node)
		}
	}
}

func (h *History) loadClocks() error {
	header := entry(h.store.Get([]byte{kindHeader}))
	switch {
	case header == nil:
		return nil
	case len(header) >= word && header.int(headerVersion) > version:
		return fmt.Errorf("the state has format %d, and this version of Windrow reads format %d", header.int(headerVersion), version)
	case len(header) < headerPartitions*word:
		return ErrDamaged
	case uint64(header.int(headerMeasures)) != h.Measures:
		return ErrMeasures
	}
	for i := range len(header)/word - headerPartitions {
		record := entry(h.store.Get(clockName(i)))
		if len(record) < clockVotes*word {
			return ErrDamaged
		}
		c := clock{partition: header.int(headerPartitions + i), round: uint64(record.int(clockRound)), time: record.int(clockTime)}
		for at := clockVotes; at < len(record)/word; at++ {
			c.votes = append(c.votes, record.int(at))
		}
		h.clocks = append(h.clocks, c)
	}
	return nil
}
