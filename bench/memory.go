//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"
)

const (
	memoryTargetMB = 200
	// flatMB is how far memory may grow over the last nine tenths of a run: at full size, about a byte a message.
	flatMB = 10
)

func measureMemory(ctx context.Context, b *bench) (*table, error) {
	k, err := b.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer k.close()
	log.Printf("memory: producing %s messages", count(b.memoryMessages))
	backlog, err := k.newBacklog(ctx, b.data, b.memoryMessages)
	if err != nil {
		return nil, err
	}

	early, late := count(backlog.messages/10), count(backlog.messages)
	t := newTable("Resident memory, in MB", "model", "sink", "messages a second", "at "+early, "peak by then", "at "+late, "peak by then",
		"growth", fmt.Sprintf("peak under %d, growth under %d", memoryTargetMB, flatMB))
	for _, m := range b.models {
		log.Printf("memory: %s, fast sink", m.name)
		fast := job{scorer: b.windrow(), broker: k, model: m, input: backlog}
		rate, err := addMemoryRow(ctx, t, "fast", &fast)
		if err != nil {
			return nil, err
		}

		log.Printf("memory: %s, slow sink", m.name)
		proxy, err := startThrottle(k.addr, rate/2*float64(fast.outputBytes)/float64(backlog.messages))
		if err != nil {
			return nil, err
		}
		defer proxy.close()
		slow := job{scorer: b.windrow(), broker: k, model: m, input: backlog, sink: proxy.addr()}
		if _, err := addMemoryRow(ctx, t, "slow", &slow); err != nil {
			return nil, err
		}
		if proxy.carried.Load() < int64(slow.outputBytes) {
			return nil, errors.New("the output went round the throttle")
		}
	}
	return t, nil
}

// addMemoryRow samples a job's memory after each hundredth of its input, and returns its rate.
func addMemoryRow(ctx context.Context, t *table, sink string, j *job) (rate float64, err error) {
	var samples []resident
	err = j.run(ctx, func(ctx context.Context) error {
		first, err := j.broker.await(ctx, j.output, 1)
		if err != nil {
			return err
		}
		start := time.Now()
		for percent := 1; percent <= 100; percent++ {
			if _, err := j.broker.await(ctx, j.output, j.input.messages*percent/100); err != nil {
				return err
			}
			sample, err := readResident(j.pid)
			if err != nil {
				return err
			}
			samples = append(samples, sample)
		}
		rate = float64(j.input.messages-first) / time.Since(start).Seconds()
		return nil
	})
	if err != nil {
		return 0, err
	}
	early, late, growth := samples[9], samples[99], memoryGrowth(samples)
	t.add(j.model.name, sink, count(rate), count(early.now), count(early.peak), count(late.now), count(late.peak),
		fmt.Sprintf("%+.1f", growth), t.judge(late.peak < memoryTargetMB && growth < flatMB))
	return rate, nil
}

// memoryGrowth is the rise of a least-squares line through all but the first tenth of evenly spaced samples. Single
// samples swing with the garbage collector, and a peak creeps up with the number of swings even if nothing grows.
func memoryGrowth(samples []resident) float64 { return lineRise(samples[len(samples)/10-1:]) }

func lineRise(samples []resident) float64 {
	span := float64(len(samples) - 1)
	var covariance, variance float64
	for i, sample := range samples {
		x := float64(i) - span/2
		covariance += x * sample.now
		variance += x * x
	}
	return covariance / variance * span
}
