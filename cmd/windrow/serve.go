package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/cmd/windrow/internal/serve"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/pipeline"
)

const mostQueued = 1_000_000

func newServeCommand() *cobra.Command {
	o := serve.Options{Model: serve.Model{Schemes: storeSchemes}, Release: version()}
	var listen listenFlags
	var dateOrder, timeZone string
	cmd := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Answer HTTP requests with a model's results",
		Long: `Score the JSON rows that are posted to /score, and the tensors that are posted to
/v2/models/NAME/infer in the Open Inference (KServe v2) protocol. MODEL is a file
or a store, and a new model there is swapped in between requests.

It prints its address once it accepts connections. SIGINT or SIGTERM ends it once
the requests under way are answered.`,
		Example: `  windrow serve fraud.json --listen 8080 &
  curl localhost:8080/score -d '{"amount": 12.5, "country": "FR"}'
  windrow serve models/fraud --listen 0.0.0.0:8080 --token-file token --reasons 3`,
		Args: oneArgument("model file or store"),
		RunE: action(func(cmd *cobra.Command, args []string) (err error) {
			o.Model.Path, o.Pprof, o.Model.Dates.Order = args[0], listen.pprof, arrowio.DateOrder(strings.ToLower(dateOrder))
			if timeZone != "" {
				if o.Model.Dates.Zone, err = scalar.LoadZone(timeZone); err != nil {
					return refusef("--time-zone: %w", err)
				}
			}
			if err := checkServeFlags(cmd, o); err != nil {
				return err
			}
			return serveModel(cmd, o, &listen)
		}),
	}
	flags, m := cmd.Flags(), &o.Model
	flags.SortFlags = false
	listen.add(cmd, "127.0.0.1:8080", "answer")
	flags.StringVar(&o.Name, "name", "", "the model's `NAME` under /v2/models (default: that of its file or store)")
	flags.StringSliceVar(&m.Emit, "emit", []string{"prediction"}, "`RESULTS` to offer: prediction, margin, label, leaves, contributions, reasons, reason_contributions, model_version")
	flags.IntVar(&m.Reasons, "reasons", 0, "also offer the `N` columns that contribute most to each score")
	flags.StringVar(&m.Direction, "reasons-direction", "", "the `WAY` that a reason moves the score: either (the default), up or down")

	flags.Int64Var(&o.MaxBodyBytes, "max-body-bytes", serve.DefaultMaxBodyBytes, "refuse a body of over `N` bytes")
	flags.IntVar(&o.MaxRows, "max-rows", serve.DefaultMaxRows, "refuse a request of over `N` rows")
	flags.IntVar(&o.MaxQueue, "max-queue", serve.DefaultMaxQueue, "refuse a request when `N` are waiting")
	flags.DurationVar(&o.Timeout, "timeout", httpserver.DefaultTimeout, "the `TIME` in which a request must arrive and be scored")
	flags.DurationVar(&m.Poll, "poll", 500*time.Millisecond, "the `TIME` between looks for a new model")
	flags.IntVar(&o.Workers, "workers", 0, "score `N` batches side by side (default: one for each CPU)")

	flags.StringSliceVar(&m.Features, "features", nil, "the `COLUMNS` for the features, in the model's order, in place of its own names")
	addLoaderFlags(flags, &m.Settings)
	flags.StringVar(&m.Zeros, "zeros", "auto", "the `MEANING` of 0 to a bare model: auto, value, or missing if XGBoost trained it on a sparse matrix")
	flags.StringVar(&m.Kernel, "kernel", "auto", "`KERNEL` to score with: auto, go, portable, avx2, avx512, neon or cuda")
	flags.StringVar(&dateOrder, "date-order", "", "the `ORDER` of a date like 03/04/2020: dmy or mdy")
	flags.StringVar(&timeZone, "time-zone", "", "the `ZONE` of times that have no offset, such as Europe/Paris (default UTC)")
	return cmd
}

// checkServeFlags covers only what the score node does not see.
func checkServeFlags(cmd *cobra.Command, o serve.Options) error {
	switch {
	case o.Model.Path == "":
		return refusef("the name of the model is empty")
	case strings.Contains(o.Name, "/"):
		return refusef("--name is part of a path, so it cannot hold a slash")
	case cmd.Flags().Changed("reasons") && o.Model.Reasons < 1:
		return refusef("--reasons must be at least 1")
	case o.MaxBodyBytes < 1 || o.MaxBodyBytes > column.MaxRecordBytes:
		return refusef("--max-body-bytes must be from 1 to %d", column.MaxRecordBytes)
	case o.MaxQueue < 1 || o.MaxQueue > mostQueued:
		return refusef("--max-queue must be from 1 to %d", mostQueued)
	case o.MaxRows < 1:
		return refusef("--max-rows must be at least 1")
	case o.Timeout <= 0 || o.Model.Poll <= 0:
		return refusef("--timeout and --poll must be above 0")
	}
	return nil
}

func serveModel(cmd *cobra.Command, o serve.Options, listen *listenFlags) (err error) {
	r, err := newRunner(cmd, "node") // the user wrote no nodes
	if err != nil {
		return err
	}
	r.logAsService()
	o.Env = pipeline.Env{Logger: r.log}
	server, err := serve.Open(cmd.Context(), o)
	if err != nil {
		return refusal{oneshot.Explain(err)}
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	listener, err := listen.open(r.log, o.Timeout)
	if err != nil {
		return err
	}
	return interruptible(cmd.Context(), func(ctx context.Context, stop <-chan struct{}) error {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), "listening on", listener.URL()); err != nil {
			return errors.Join(err, listener.Shutdown(ctx))
		}
		return oneshot.Explain(server.Run(ctx, listener, stop))
	})
}
