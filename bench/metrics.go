//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	metricsTargetPercent = 2
	// scrapeEvery is far more often than is usual for Prometheus, and as often as an open page asks. It is of the job's
	// CPU time, which would be the time of day if the job had the core to itself.
	scrapeEvery = time.Second
)

// measureMetrics runs the job with and without --listen at the same time on the same core, so that whatever else
// slows the machine slows both alike. In its first row neither listens, which shows the method's own error.
func measureMetrics(ctx context.Context, b *bench) (*table, error) {
	k, err := b.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer k.close()
	rounds := 4*b.cpuRounds - 1
	t := newTable(fmt.Sprintf("The cost of metrics and the page, over %d rounds", rounds), "batches", "messages", "off, ns a message", "on, ns a message",
		"median cost", "middle half of rounds", "peak MB, off", "peak MB, on", fmt.Sprintf("under %d%% and %d MB", metricsTargetPercent, memoryTargetMB))
	for _, c := range []struct {
		name           string
		rows, messages int
		isControl      bool
	}{
		{"full, off against off", 0, 2 * b.cpuMessages, true},
		{"full", 0, 2 * b.cpuMessages, false},
		{"16 rows", 16, 3 * b.cpuMessages / 4, false},
		{"1 row", 1, b.cpuMessages / 8, false},
	} {
		log.Printf("metrics: %s", c.name)
		r := metricsRace{broker: k, model: b.models[0], isControl: c.isControl}
		if r.scorer, err = b.batchedBy(c.rows); err != nil {
			return nil, err
		}
		ns, peaks, err := r.repeat(ctx, b.data, c.messages, rounds)
		if err != nil {
			return nil, err
		}
		var costs []float64
		for round := range rounds {
			costs = append(costs, 100*(ns[1][round]/ns[0][round]-1))
		}
		cost, verdict := percentile(costs, 50), ""
		if !c.isControl {
			verdict = t.judge(cost < metricsTargetPercent && peaks[1] < memoryTargetMB)
		}
		t.add(c.name, count(c.messages), count(percentile(ns[0], 50)), count(percentile(ns[1], 50)), fmt.Sprintf("%+.1f%%", cost),
			fmt.Sprintf("%+.1f to %+.1f", percentile(costs, 25), percentile(costs, 75)), count(peaks[0]), count(peaks[1]), verdict)
	}
	return t, nil
}

// batchedBy returns the usual job on one core, with batches of at most so many rows unless that is 0.
func (b *bench) batchedBy(rows int) (scorer, error) {
	s := b.windrow()
	pin, err := onOneCore()
	if s.args = slices.Concat(pin, s.args); err != nil || rows == 0 {
		return s, err
	}
	text, err := os.ReadFile(b.source("job.yaml"))
	if err != nil {
		return s, err
	}
	const source = "    kafka_source:\n"
	path := b.built("batched.yaml")
	s.args[len(s.args)-1] = path
	return s, os.WriteFile(path, bytes.Replace(text, []byte(source), fmt.Appendf(nil, "%s      batch_rows: %d\n", source, rows), 1), 0o666)
}

// metricsRace is two jobs side by side: the first off, and the second on.
type metricsRace struct {
	scorer    scorer
	broker    *broker
	model     *model
	isControl bool
}

// repeat returns each side's CPU time a message in each round, and its highest peak of memory. Both lose the time that
// a job without --listen takes to start and stop, so starting the server counts as a cost.
func (r metricsRace) repeat(ctx context.Context, data *dataset, messages, rounds int) (ns [2][]float64, peaks [2]float64, err error) {
	startup := job{scorer: r.scorer, broker: r.broker, model: r.model}
	if startup.input, err = r.broker.newBacklog(ctx, data, 1); err == nil {
		err = startup.run(ctx, nil)
	}
	if err != nil {
		return ns, peaks, err
	}
	backlog, err := r.broker.newBacklog(ctx, data, messages)
	for round := 0; round < rounds && err == nil; round++ {
		var jobs [2]job
		group, racing := errgroup.WithContext(ctx)
		for i := range jobs {
			side := (i + round) % 2 // they take turns to start first
			j := &jobs[side]
			*j = job{scorer: r.scorer, broker: r.broker, model: r.model, input: backlog}
			if j.output, err = r.broker.newTopic(ctx); err != nil {
				break
			}
			group.Go(func() error { return runWatched(racing, j, side == 1 && !r.isControl, &peaks[side]) })
		}
		err = errors.Join(err, group.Wait())
		for side := 0; side < len(jobs) && err == nil; side++ {
			ns[side] = append(ns[side], float64(jobs[side].cpu-startup.cpu)/float64(messages))
			err = errors.Join(jobs[side].verify(ctx), r.broker.deleteTopic(ctx, jobs[side].output))
		}
	}
	return ns, peaks, err
}

func runWatched(ctx context.Context, j *job, listens bool, peak *float64) error {
	var address string
	if listens {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		address = free.Addr().String()
		if err := free.Close(); err != nil {
			return err
		}
	}
	j.env = []string{"WINDROW_LISTEN=" + address}
	return j.execute(ctx, func(ctx context.Context) error {
		for written, next := 0, scrapeEvery; written < j.input.messages; time.Sleep(20 * time.Millisecond) {
			var cpu unix.Timespec
			var err error
			if written, err = j.broker.await(ctx, j.output, written+1); err == nil {
				err = unix.ClockGettime(cpuClockOf(j.pid), &cpu)
			}
			if err == nil && listens && (time.Duration(cpu.Nano()) >= next || written >= j.input.messages) {
				next += scrapeEvery
				err = errors.Join(expectIn(ctx, "http://"+address+"/metrics", "windrow_scores_count"), expectIn(ctx, "http://"+address+"/page/state", `"phase"`))
			}
			if err != nil {
				return err
			}
		}
		memory, err := readResident(j.pid)
		*peak = max(*peak, memory.peak)
		return err
	})
}

// cpuClockOf is clock_getcpuclockid(3).
func cpuClockOf(pid int) int32 { return int32(^pid<<3 | 2) }

// expectIn makes sure that what was timed did measure.
func expectIn(ctx context.Context, url, want string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(body, []byte(want)) {
		err = fmt.Errorf("%s: %s, without %s", url, response.Status, want)
	}
	return err
}
