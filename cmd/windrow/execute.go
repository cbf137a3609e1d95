package main

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/progress"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/recycle"
	"github.com/windrowml/windrow/pipeline"
)

const logLevelFlag = "log-level"

// runner plans and runs a job, for job files and one-shot commands alike.
type runner struct {
	cmd      *cobra.Command
	registry *pipeline.Registry
	stderr   *console.Console
	level    slog.Level
	log      *slog.Logger
}

// newRunner logs for a person, without the attributes that have the hidden keys.
func newRunner(cmd *cobra.Command, hidden ...string) (*runner, error) {
	r := &runner{cmd: cmd, stderr: console.New(cmd.ErrOrStderr())}
	err := cmd.Flags().GetText(logLevelFlag, &r.level)
	if err != nil {
		return nil, err
	}
	r.log = console.NewLogger(r.stderr, r.level, hidden...)
	if log, ok := cmd.ErrOrStderr().(*console.JSON); ok {
		r.log = log.Logger(r.level)
	}
	r.registry, err = newRegistry()
	return r, err
}

// logAsService adds times and levels, unless a person is watching or they are there already.
func (r *runner) logAsService() {
	if _, isJSON := r.cmd.ErrOrStderr().(*console.JSON); !isJSON && !r.stderr.Live() {
		r.log = slog.New(slog.NewTextHandler(r.stderr, &slog.HandlerOptions{Level: r.level}))
	}
}

func (r *runner) plan(ctx context.Context, job *pipeline.Job) (*pipeline.Plan, error) {
	return job.Plan(ctx, r.registry, pipeline.Env{Stdin: r.cmd.InOrStdin(), Stdout: r.cmd.OutOrStdout(), Logger: r.log, Allocator: new(recycle.Allocator)})
}

// execute runs a plan to its end, or until it is drained by a signal.
func (r *runner) execute(plan *pipeline.Plan) (pipeline.Stats, error) {
	stats := make(chan pipeline.Stats, 1)
	err := interruptible(r.cmd.Context(), func(ctx context.Context, stop <-chan struct{}) error {
		run := plan.Start(ctx)
		var watching sync.WaitGroup
		defer watching.Wait()
		if r.level <= slog.LevelInfo {
			watching.Go(func() { progress.Watch(run, r.screen(plan), r.log) })
		}
		select {
		case <-run.Done():
		case <-stop:
			run.Drain()
			r.log.Info("stopping once the rows under way are written; a second signal aborts")
		}
		err := run.Wait()
		stats <- run.Stats()
		return err
	})
	if err != nil {
		return pipeline.Stats{}, err
	}
	return <-stats, nil
}

// screen is nil unless standard error is a terminal that the job's rows do not go to.
func (r *runner) screen(plan *pipeline.Plan) progress.Screen {
	printsRows := slices.ContainsFunc(plan.Nodes(), func(n pipeline.NodeInfo) bool { return n.WritesStdout })
	if !r.stderr.Live() || printsRows && console.IsTerminal(r.cmd.OutOrStdout()) {
		return nil
	}
	return r.stderr
}
