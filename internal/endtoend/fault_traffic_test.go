//go:build unix

package endtoend

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"
)

const (
	cards           = 5000
	faultPartitions = 6
	maxBacklog      = 200_000
)

// feeder writes payments at a steady rate, to a topic and to a file. Their ids count from 0.
type feeder struct {
	sent   atomic.Int64
	audits []*audit
}

// tooFarAhead keeps a slow machine from falling behind for good.
func (f *feeder) tooFarAhead() bool {
	return slices.ContainsFunc(f.audits, func(a *audit) bool {
		return a.with(func() bool { return f.sent.Load()-a.distinct > maxBacklog })
	})
}

func (f *feeder) run(ctx context.Context, stop <-chan struct{}, producer *kgo.Client, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	const ticksPerSecond = 25
	copied, random, tick := bufio.NewWriter(file), rand.New(rand.NewPCG(*faultSeed, 1)), time.Tick(time.Second/ticksPerSecond)
	for {
		select {
		case <-stop:
			return copied.Flush()
		case <-ctx.Done():
			return ctx.Err()
		case <-tick:
		}
		if f.tooFarAhead() {
			continue
		}
		records := make([]*kgo.Record, *faultRate/ticksPerSecond)
		for i := range records {
			id := f.sent.Add(1) - 1
			// Some cards are busy, and others fall idle for longer than the spans.
			card := fmt.Sprint("card", random.IntN(1+random.IntN(cards)))
			at := time.Unix(1_750_000_000, 0).Add(time.Duration(id) * 200 * time.Millisecond).UTC()
			value := fmt.Appendf(nil, `{"id":%d,"card":%q,"shop":"shop%d","amount":%.2f,"at":%q}`,
				id, card, random.IntN(20), 40*random.ExpFloat64(), at.Format(time.RFC3339Nano))
			records[i] = &kgo.Record{Topic: "payments", Key: []byte(card), Value: value}
			fmt.Fprintf(copied, "%s\n", value)
		}
		if err := producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
	}
}

// audit reads a job's output as a read_committed consumer does, and notes the first thing that is wrong with it.
type audit struct {
	mu       sync.Mutex
	hashes   []uint64 // of each id's first message, or 0
	distinct int64
	repeats  int64
	wrong    error
	lastOf   map[string]int64 // the newest id of each card

	// The newest id that has come from each input partition and from each process, plus one.
	ofPartition [faultPartitions]int64
	ofProcess   map[int]int64
	read        [faultPartitions]int64 // the next offset of each output partition
}

func (a *audit) run(ctx context.Context, consumer *kgo.Client) {
	for ctx.Err() == nil {
		// An error is an outage that the client outlasts, or else leaves the test waiting.
		fetches := consumer.PollFetches(ctx)
		a.with(func() bool {
			fetches.EachRecord(func(r *kgo.Record) {
				if a.read[r.Partition] = r.Offset + 1; !r.Attrs.IsControl() && a.wrong == nil {
					a.wrong = a.add(r)
				}
			})
			return true
		})
	}
}

func (a *audit) with(look func() bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return look()
}

func (a *audit) add(r *kgo.Record) error {
	number, _, _ := bytes.Cut(bytes.TrimPrefix(r.Value, []byte(`{"id":`)), []byte(","))
	id, err := strconv.ParseInt(string(number), 10, 32)
	if err != nil || len(r.Headers) != 2 {
		return fmt.Errorf("a stray message: %s", r.Value)
	}
	process, _ := strconv.Atoi(string(r.Headers[0].Value))
	partition, _ := strconv.Atoi(string(r.Headers[1].Value))
	a.ofProcess[process], a.ofPartition[partition] = max(a.ofProcess[process], id+1), max(a.ofPartition[partition], id+1)

	for int64(len(a.hashes)) <= id {
		a.hashes = append(a.hashes, 0)
	}
	hash := xxh3.Hash(r.Value)
	if a.hashes[id] != 0 {
		if a.repeats++; a.hashes[id] != hash {
			return fmt.Errorf("process %d repeated a row of partition %d with other values: %s", process, partition, r.Value)
		}
		return nil
	}
	if last := a.lastOf[string(r.Key)]; last > id {
		return fmt.Errorf("id %d of %s, from process %d, first came after id %d", id, r.Key, process, last)
	}
	a.hashes[id], a.lastOf[string(r.Key)] = hash, id
	a.distinct++
	return nil
}
