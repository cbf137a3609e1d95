//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	// Memory is flat if a least-squares line through the last four fifths of the run rises by less than this share of
	// its mean. By the start of that stretch, the labels pending have been at their full number for as long again.
	flatShare = 0.1
	// windowRows fills the learner's window before latency is timed.
	windowRows = 50_000
	// loopRounds alternate between the two jobs, so that a slow spell of the machine hits both.
	loopRounds = 3
	// trainingRuns are in each round, as checkpoints are short and most payments fall between them.
	trainingRuns = 3
)

func measureLoop(ctx context.Context, b *bench) (*table, error) {
	k, err := b.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer k.close()
	t := newTable("The learning loop", "measure", "result", "target", "verdict")
	if err := addLoopLatency(ctx, b, k, t); err != nil {
		return nil, err
	}
	return t, addLoopMemory(ctx, b, k, t)
}

// addLoopMemory samples the job's memory after each hundredth of the payments, a tenth of which await their label.
func addLoopMemory(ctx context.Context, b *bench, k *broker, t *table) error {
	log.Printf("loop: memory over %s payments", count(b.memoryMessages))
	j, step := &loopJob{broker: k, delay: b.memoryMessages / 10}, b.memoryMessages/100
	var samples []resident
	start := time.Now()
	err := j.run(ctx, b, func(ctx context.Context) error {
		const ahead = 3 // steps; commits lag by a second, and the job should not wait for input
		for i := 1; len(samples) < 100; i++ {
			for len(j.frauds) < min(i, 100)*step && ctx.Err() == nil {
				j.send(ctx)
			}
			if i <= ahead {
				continue
			}
			if err := j.await(ctx, (i-ahead)*step); err != nil {
				return err
			}
			sample, err := readResident(j.pid)
			if samples = append(samples, sample); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	steady, mean := samples[19:], 0.0
	for _, sample := range steady {
		mean += sample.now / float64(len(steady))
	}
	rise := lineRise(steady)
	t.add("payments; labels pending", fmt.Sprintf("%s; %s", count(b.memoryMessages), count(j.delay)), "", "")
	t.add("payments a second; checkpoints", fmt.Sprintf("%s; %s", count(float64(b.memoryMessages)/time.Since(start).Seconds()), count(j.logged("checkpoints"))), "", "")
	t.add("resident MB at 20%, 60% and 100%; peak", fmt.Sprintf("%.0f, %.0f, %.0f; %.0f", samples[19].now, samples[59].now, samples[99].now, samples[99].peak), "", "")
	t.add("rise of its trend from 20% to 100%", fmt.Sprintf("%+.1f MB, %+.1f%% of the mean of %.0f", rise, 100*rise/mean, mean),
		fmt.Sprintf("under %.0f%%", 100*flatShare), t.judge(rise < flatShare*mean))
	return nil
}

// addLoopLatency compares a job whose learner never works with the payments that were due while a checkpoint trained.
func addLoopLatency(ctx context.Context, b *bench, k *broker, t *table) error {
	var idle, training []time.Duration
	checkpoints := 0
	for round := range loopRounds {
		log.Printf("loop: latency, round %d", round+1)
		j := &loopJob{broker: k, delay: 1000, env: []string{"THIN_RATIO=0", "INTERVAL=0s", "BATCH_ROWS=1000000"}}
		_, delays, err := j.timePayments(ctx, b)
		if idle = append(idle, delays...); err != nil || j.logged("checkpoints") != 0 {
			return cmp.Or(err, errors.New("the idle learner ran a checkpoint"))
		}

		for range trainingRuns {
			delays, n, err := timeWhileTraining(ctx, b, k)
			if err != nil {
				return err
			}
			training, checkpoints = append(training, delays...), checkpoints+n
		}
	}
	if len(training) < len(idle)/4 {
		return fmt.Errorf("only %d payments were due while a checkpoint trained", len(training))
	}
	describe := func(delays []time.Duration) string {
		return fmt.Sprintf("%.1f, %.1f, %.1f, of %s", percentile(delays, 50).Seconds()*1000, percentile(delays, 99).Seconds()*1000, slices.Max(delays).Seconds()*1000, count(len(delays)))
	}
	ratio := percentile(training, 99).Seconds() / percentile(idle, 99).Seconds()
	t.add(fmt.Sprintf("ms at %s a second with no training: median, p99, worst", count(int(time.Second/latencyGap))), describe(idle), "", "")
	t.add(fmt.Sprintf("the same while one of %s checkpoints trains", count(checkpoints)), describe(training), "", "")
	t.add("p99 while training, against none", fmt.Sprintf("%.2f times", ratio), "at most 2", t.judge(ratio <= 2))
	return nil
}

// timeWhileTraining returns the delays of the payments that were due during a checkpoint.
func timeWhileTraining(ctx context.Context, b *bench, k *broker) (during []time.Duration, checkpoints int, err error) {
	// Checkpoints that are set by rows try every candidate, retraining too, and so are the heaviest.
	j := &loopJob{broker: k, delay: 1000, env: []string{"THIN_RATIO=0", "CHECKPOINT_ROWS=128"}}
	start, delays, errTimes := j.timePayments(ctx, b)
	spans, err := j.checkpoints()
	for i, delay := range delays {
		due := start.Add(time.Duration(i) * latencyGap)
		if slices.ContainsFunc(spans, func(s [2]time.Time) bool { return due.After(s[0]) && due.Before(s[1]) }) {
			during = append(during, delay)
		}
	}
	return during, len(spans), cmp.Or(errTimes, err)
}

// timePayments returns when the first timed payment was due, and each one's delay from when it was due.
func (j *loopJob) timePayments(ctx context.Context, b *bench) (start time.Time, delays []time.Duration, err error) {
	backlog := windowRows + j.delay
	first := backlog + warmupMessages
	delays = make([]time.Duration, max(b.latencyMessages/2, 3000)) // even a quick run must span some checkpoints
	err = j.run(ctx, b, func(ctx context.Context) error {
		for range backlog {
			j.send(ctx)
		}
		consumer, err := kgo.NewClient(kgo.SeedBrokers(j.broker.addr), kgo.ConsumeTopics(j.output))
		if err != nil {
			return err
		}
		defer consumer.Close()
		if err := j.await(ctx, backlog); err != nil {
			return err
		}
		start = time.Now().Add(warmupMessages * latencyGap)
		due := func(id int) time.Time { return start.Add(time.Duration(id-first) * latencyGap) }
		var tasks errgroup.Group
		tasks.Go(func() error {
			for id := backlog; id < first+len(delays) && ctx.Err() == nil; id++ {
				time.Sleep(time.Until(due(id)))
				j.send(ctx)
			}
			return context.Cause(ctx)
		})
		tasks.Go(func() error {
			for left := first + len(delays); left > 0; {
				fetches := consumer.PollFetches(ctx)
				if err := fetches.Err(); err != nil {
					return cmp.Or(context.Cause(ctx), err)
				}
				for r := range fetches.RecordsAll() {
					if id, _ := strconv.Atoi(string(r.Key)); id >= first {
						delays[id-first] = time.Since(due(id))
					}
					left--
				}
			}
			return nil
		})
		return tasks.Wait()
	})
	if err == nil && slices.Contains(delays, 0) {
		err = errors.New("a payment has no score")
	}
	return start, delays, err
}
