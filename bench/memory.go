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
	// flatMB is how far the peak may rise over the last nine tenths of a run: at full size, about a byte a message.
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
		fmt.Sprintf("under %d, peak rises under %d", memoryTargetMB, flatMB))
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

// addMemoryRow looks at a job after a tenth of its input and after all of it, and returns its rate between the two.
func addMemoryRow(ctx context.Context, t *table, sink string, j *job) (rate float64, err error) {
	var marks [2]struct {
		resident
		written int
		at      time.Time
	}
	err = j.run(ctx, func(ctx context.Context) (err error) {
		for i, messages := range []int{j.input.messages / 10, j.input.messages} {
			if marks[i].written, err = j.broker.await(ctx, j.output, messages); err != nil {
				return err
			}
			if marks[i].resident, err = readResident(j.pid); err != nil {
				return err
			}
			marks[i].at = time.Now()
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	early, late := marks[0], marks[1]
	rate = float64(late.written-early.written) / late.at.Sub(early.at).Seconds()
	t.add(j.model.name, sink, count(rate), count(early.now), count(early.peak), count(late.now), count(late.peak),
		t.judge(late.peak < memoryTargetMB && late.peak-early.peak < flatMB))
	return rate, nil
}
