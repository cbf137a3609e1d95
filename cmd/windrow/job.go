package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/progress"
	"github.com/windrowml/windrow/internal/operate"
	"github.com/windrowml/windrow/pipeline"
)

func newRunCommand() *cobra.Command {
	var workers int
	var listen listenFlags
	cmd := &cobra.Command{
		Use:   "run JOB.yaml",
		Short: "Run a job",
		Long: `Run a job until its input ends or it is stopped.

SIGINT or SIGTERM drains it: the rows under way are written and their offsets
committed. A second signal aborts, and the next run repeats the uncommitted rows.`,
		Example: "  windrow run job.yaml\n  windrow run job.yaml --listen 9090 --log-format json\n  BROKERS=kafka-1:9092 windrow run job.yaml --workers 4",
		Args:    oneArgument("job file"),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			r, err := newRunner(cmd)
			if err != nil {
				return err
			}
			r.logAsService()
			server, err := listen.open(r.log, 0)
			if err != nil {
				return err
			}
			if server != nil { // before planning, which a large model makes slow
				observed, stop := operate.ServeJob(cmd.Context(), server, version(), listen.pprof)
				defer stop()
				cmd.SetContext(observed)
				r.log.Info("serving the live page, metrics and probes", "url", server.URL())
			}
			plan, err := r.planFile(args[0], workers)
			if err != nil {
				return err
			}
			defer makeRoomForTraining(plan)()
			r.log.Info("job started", "job", args[0])
			stats, err := r.execute(plan)
			if err != nil {
				return err
			}
			progress.LogCounts(stats, r.log, slog.LevelInfo)
			totals := progress.Sum(stats)
			r.log.Info("job ended", "rows", totals.Read, "rejected", totals.Rejected, "elapsed", totals.Elapsed.Round(time.Millisecond))
			return nil
		}),
	}
	cmd.Flags().IntVar(&workers, "workers", 0, "process `N` batches side by side, in place of the job's own setting")
	listen.add(cmd, "", "serve the live page, /metrics, /healthz and /readyz")
	return cmd
}

func newLintCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lint JOB.yaml...",
		Short: "Check jobs without running them",
		Long: `Check every setting, column and model of each job, and list the problems with
their lines. Nothing is dialled and nothing is written.`,
		Example: "  windrow lint job.yaml\n  windrow lint jobs/*.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			r, err := newRunner(cmd)
			if err != nil {
				return err
			}
			var problems []error
			for _, path := range args {
				_, err := r.planFile(path, 0)
				if err == nil {
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", path)
				}
				problems = append(problems, err)
			}
			return errors.Join(problems...)
		}),
	}
}

func newPlanCommand() *cobra.Command {
	var mermaid bool
	cmd := &cobra.Command{
		Use:     "plan JOB.yaml",
		Short:   "Print a job's nodes, schemas and kernels",
		Example: "  windrow plan job.yaml\n  windrow plan job.yaml --mermaid > job.mmd",
		Args:    oneArgument("job file"),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			r, err := newRunner(cmd)
			if err != nil {
				return err
			}
			plan, err := r.planFile(args[0], 0)
			if err != nil {
				return err
			}
			text := plan.String()
			if mermaid {
				text = plan.Mermaid()
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		}),
	}
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "print the graph as a Mermaid flowchart")
	return cmd
}

// planFile leaves the job's own number of workers if workers is zero.
func (r *runner) planFile(path string, workers int) (*pipeline.Plan, error) {
	if workers < 0 {
		return nil, refusef("--workers must be at least 1")
	}
	job, err := pipeline.LoadJob(path, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	if workers > 0 {
		job.Workers = workers
	}
	return r.plan(r.cmd.Context(), job)
}
