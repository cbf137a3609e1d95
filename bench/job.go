//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// scorer is a program that scores one topic into another, as the variables of job.yaml say.
type scorer struct {
	name      string
	args, env []string
}

func (b *bench) windrow() scorer {
	return scorer{name: "Windrow", args: []string{b.built("windrow"), "run", "--log-level", "warn", b.source("job.yaml")}}
}

// peer waits this long to fill a batch, and as long to fill a request.
func (b *bench) peer(wait time.Duration) scorer {
	return scorer{"Python", []string{b.python, b.source("peer/consumer.py")}, []string{fmt.Sprint("BATCH_WAIT_MS=", wait.Milliseconds())}}
}

// job is one run of a scorer, into a topic and with a group of its own.
type job struct {
	scorer
	broker *broker
	model  *model
	input  input
	sink   string // the address to write to, if not the broker's

	// These are set by run.
	pid         int
	output      string
	cpu         time.Duration // user and system, from start to exit
	outputBytes int           // of keys and values
}

// run starts the job, calls during, and stops the job once its output is whole. It then checks the output and the commits.
func (j *job) run(ctx context.Context, during func(context.Context) error) (err error) {
	if j.output, err = j.broker.newTopic(ctx); err != nil {
		return err
	}
	if err = j.execute(ctx, during); err == nil {
		err = j.verify(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s, %s: %w", j.name, j.model.name, err)
	}
	return j.broker.deleteTopic(ctx, j.output)
}

func (j *job) execute(ctx context.Context, during func(context.Context) error) error {
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	cmd := command(running, j.args...)
	cmd.Env = append(cmd.Env, j.env...)
	cmd.Env = append(cmd.Env, "BROKER="+j.broker.addr, "SINK_BROKER="+cmp.Or(j.sink, j.broker.addr),
		"INPUT="+j.input.topic, "OUTPUT="+j.output, "GROUP="+j.output, "MODEL="+j.model.path)
	if err := cmd.Start(); err != nil {
		return err
	}
	j.pid = cmd.Process.Pid
	exited := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		end(fmt.Errorf("the job ended early: %v", cmd.ProcessState))
		exited <- err
	}()

	var err error
	if during != nil {
		err = during(running)
	}
	if err == nil {
		_, err = j.broker.await(running, j.output, j.input.messages)
	}
	if err == nil {
		err = cmd.Process.Signal(syscall.SIGTERM)
	}
	if err != nil {
		end(err)
	}
	err = cmp.Or(err, <-exited)
	j.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return err
}

func (j *job) verify(ctx context.Context) error {
	committed, err := j.broker.committed(ctx, j.output)
	if err != nil {
		return err
	}
	if committed != j.input.messages {
		return fmt.Errorf("%d of %d messages were committed", committed, j.input.messages)
	}
	return j.broker.read(ctx, j.output, newAudit(j.model.want, j.input.messages), func(_ int, r *kgo.Record) {
		j.outputBytes += len(r.Key) + len(r.Value)
	})
}
