//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	latencyTarget = 20 * time.Millisecond
	latencyGap    = time.Millisecond
	// warmupMessages are not timed: first a backlog that shows the job has joined its group, then a second at the rate.
	warmupBacklog, warmupMessages = partitions, 1000
	// peerLatencyWait is the job's default batch_wait.
	peerLatencyWait = time.Millisecond
)

func measureLatency(ctx context.Context, b *bench) (*table, error) {
	k, err := b.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer k.close()
	t := newTable(fmt.Sprintf("Latency at %s messages a second, in ms, over %s messages", count(int(time.Second/latencyGap)), count(b.latencyMessages)),
		"model", "Windrow median", "Windrow p99", "Windrow worst", "Python median", "Python p99", "Python worst",
		fmt.Sprintf("p99 under %d", latencyTarget.Milliseconds()))
	for _, m := range b.models {
		cells := []string{m.name}
		var p99 []time.Duration
		for _, s := range []scorer{b.windrow(), b.peer(peerLatencyWait)} {
			log.Printf("latency: %s, %s", m.name, s.name)
			delays, err := b.timeMessages(ctx, &job{scorer: s, broker: k, model: m})
			if err != nil {
				return nil, err
			}
			p99 = append(p99, percentile(delays, 99))
			for _, d := range []time.Duration{percentile(delays, 50), percentile(delays, 99), slices.Max(delays)} {
				cells = append(cells, fmt.Sprintf("%.1f", d.Seconds()*1000))
			}
		}
		t.add(append(cells, t.judge(p99[0] < latencyTarget))...)
	}
	return t, nil
}

// timeMessages times each message from when it was due, so that a stall cannot hide by holding up the producer.
func (b *bench) timeMessages(ctx context.Context, j *job) (delays []time.Duration, err error) {
	if j.input, err = j.broker.newBacklog(ctx, b.data, warmupBacklog); err != nil {
		return nil, err
	}
	j.input.messages = warmupMessages + b.latencyMessages
	err = j.run(ctx, func(ctx context.Context) error {
		if _, err := j.broker.await(ctx, j.output, warmupBacklog); err != nil {
			return err
		}
		start := time.Now()
		due := func(id int) time.Time { return start.Add(time.Duration(id) * latencyGap) }
		tasks, ctx := errgroup.WithContext(ctx)
		tasks.Go(func() error {
			return j.broker.produce(ctx, j.input.topic, b.data, warmupBacklog, j.input.messages, func(id int) { time.Sleep(time.Until(due(id))) })
		})
		tasks.Go(func() error {
			return j.broker.read(ctx, j.output, newAudit(j.model.want, j.input.messages), func(id int, _ *kgo.Record) {
				if id >= warmupMessages {
					delays = append(delays, time.Since(due(id)))
				}
			})
		})
		return tasks.Wait()
	})
	return delays, err
}
