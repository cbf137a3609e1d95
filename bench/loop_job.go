//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/demo/payments"
)

// loopJob is one run of loop.yaml, and the generated payments that it is fed.
type loopJob struct {
	broker *broker
	env    []string
	// delay is the number of payments by which each one's label is late.
	delay int

	// These are set by run.
	input, labels, output string
	pid                   int
	generator             *payments.Generator
	frauds                []bool
	fail                  context.CancelCauseFunc
	log                   bytes.Buffer
}

// run starts the job and calls feed. It then requires that every payment was scored, and every label learnt from, once.
func (j *loopJob) run(ctx context.Context, b *bench, feed func(context.Context) error) error {
	dir, err := os.MkdirTemp(b.built(""), "loop-") // on a disk, which the system's temporary files may not be
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, topic := range []*string{&j.input, &j.labels, &j.output} {
		if *topic, err = j.broker.newTopic(ctx); err != nil {
			return err
		}
	}
	ctx, j.fail = context.WithCancelCause(ctx)
	defer j.fail(nil)
	cmd := command(ctx, b.built("windrow"), "run", b.source("loop.yaml"))
	cmd.Env = append(append(cmd.Env, j.env...), "DIR="+dir, "BROKER="+j.broker.addr, "INPUT="+j.input, "LABELS="+j.labels, "OUTPUT="+j.output)
	cmd.Stderr = &j.log
	if err := cmd.Start(); err != nil {
		return err
	}
	j.pid, j.generator = cmd.Process.Pid, payments.NewGenerator(3)
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		j.fail(fmt.Errorf("the job ended early: %v", cmd.ProcessState))
	}()
	if err = feed(ctx); err == nil {
		err = j.await(ctx, len(j.frauds))
	}
	written := 0
	if err == nil {
		written, err = j.broker.await(ctx, j.output, len(j.frauds))
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err = cmp.Or(err, <-exited); err != nil {
		return fmt.Errorf("%w\n%s", err, &j.log)
	}
	if learnt := j.logged("rows"); written != len(j.frauds) || learnt != len(j.frauds)-j.delay {
		return fmt.Errorf("%d of %d payments were scored, and %d of %d labels counted", written, len(j.frauds), learnt, len(j.frauds)-j.delay)
	}
	return nil
}

// send produces the next payment, and the label that is due.
func (j *loopJob) send(ctx context.Context) {
	acknowledged := func(_ *kgo.Record, err error) {
		if err != nil {
			j.fail(err)
		}
	}
	payment := j.generator.Next()
	value, err := json.Marshal(payment)
	acknowledged(nil, err)
	j.broker.client.Produce(ctx, &kgo.Record{Topic: j.input, Value: value}, acknowledged)
	j.frauds = append(j.frauds, payment.Fraud)
	if id := int(payment.ID) - j.delay; id >= 0 {
		j.broker.client.Produce(ctx, &kgo.Record{Topic: j.labels, Value: fmt.Appendf(nil, `{"id":%d,"fraud":%t}`, id, j.frauds[id])}, acknowledged)
	}
}

// await returns once the job has committed some payments, and the labels that were sent with them.
func (j *loopJob) await(ctx context.Context, sent int) error {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(50 * time.Millisecond) {
		scored, errScored := j.broker.committed(ctx, j.input)
		labelled, errLabelled := j.broker.committed(ctx, j.labels)
		if err := cmp.Or(context.Cause(ctx), errScored, errLabelled); err != nil || scored >= sent && labelled >= sent-j.delay {
			return err
		}
	}
	return fmt.Errorf("the job did not get through %d payments", sent)
}

// logged returns one of the counts with which the train node ended, or -1.
func (j *loopJob) logged(key string) int {
	match := regexp.MustCompile(`"stopped learning".* ` + key + `=(\d+)`).FindSubmatch(j.log.Bytes())
	if match == nil {
		return -1
	}
	n, _ := strconv.Atoi(string(match[1]))
	return n
}

var checkpointLine = regexp.MustCompile(`time=(\S+) .* due_by=.* took=(\S+)`)

// checkpoints returns when each of the learner's checkpoints began and ended.
func (j *loopJob) checkpoints() (spans [][2]time.Time, err error) {
	for _, match := range checkpointLine.FindAllStringSubmatch(j.log.String(), -1) {
		end, errEnd := time.Parse(time.RFC3339Nano, match[1])
		took, errTook := time.ParseDuration(match[2])
		spans, err = append(spans, [2]time.Time{end.Add(-took), end}), cmp.Or(err, errEnd, errTook)
	}
	return spans, err
}
