package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/windrowml/windrow/cmd/windrow/internal/progress"
	"github.com/windrowml/windrow/cmd/windrow/internal/topic"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/pipeline"
)

func newProduceCommand() *cobra.Command {
	var p topic.Produce
	cmd := &cobra.Command{
		Use:   "produce --topic TOPIC [flags] INPUT",
		Short: "Send a file to a topic",
		Long: `Send each record of INPUT as a message; "-" is standard input. JSON objects go as
they are. Rows of CSV, TSV, Arrow and Parquet go as JSON objects, or in
--value-format. With --raw, any line goes as it is.`,
		Example: `  windrow produce --topic payments --key id payments.csv
  windrow produce --job job.yaml --rate 100 payments.parquet
  echo 'not JSON' | windrow produce --topic payments --raw`,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			job, stdin, err := p.Job(cmd.InOrStdin())
			if err != nil {
				return refuseTopicFlags(err)
			}
			cmd.SetIn(stdin)
			r, totals, err := runTopicJob(cmd, job)
			if err != nil {
				return err
			}
			if totals.Read == 0 && !p.Raw {
				r.log.Warn("the input has no rows; to send lines that are not JSON as they are, use --raw")
			}
			sink := job.Nodes[len(job.Nodes)-1]
			r.log.Info(fmt.Sprintf("sent %s to topic %s", phrase.Counted(totals.Read-totals.Rejected, "message"), sink.Settings["topic"]))
			return nil
		}),
	}
	flags := cmd.Flags()
	addClusterFlags(flags, &p.Cluster)
	flags.StringVar(&p.Key, "key", "", "the `COLUMN` that is each message's key")
	flags.StringSliceVar(&p.Columns, "columns", nil, "the `COLUMNS` to send, in order (default: all)")
	flags.StringVar(&p.ValueFormat, "value-format", "", "the `FORMAT` of messages: json (the default), csv, tsv, arrow, avro, protobuf or json_schema")
	flags.Float64Var(&p.Rate, "rate", 0, "send `N` messages a second (default: no limit)")
	flags.BoolVar(&p.Raw, "raw", false, "send each line as it is, whatever it holds")
	takeInput(cmd, &p.Input)
	return cmd
}

func newConsumeCommand() *cobra.Command {
	var c topic.Consume
	cmd := &cobra.Command{
		Use:   "consume --topic TOPIC [flags]",
		Short: "Print the messages of a topic",
		Long: `Print a line for each message of a topic, from its start to its present end.
It joins no group and commits nothing, so no job is disturbed.`,
		Example: `  windrow consume --topic scores -n 10
  windrow consume --topic scores --start latest --with key,partition,offset
  windrow consume --job job.yaml --node out --follow`,
		Args: noArguments("; name the topic with --topic"),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("count") && c.Count < 1 {
				return refusef("--count must be at least 1")
			}
			job, err := c.Job()
			if err != nil {
				return refuseTopicFlags(err)
			}
			r, totals, err := runTopicJob(cmd, job)
			if err == nil && totals.Read == 0 {
				r.log.Info("there were no messages to print")
			}
			return err
		}),
	}
	flags := cmd.Flags()
	addClusterFlags(flags, &c.Cluster)
	flags.StringVar(&c.Start, "start", "earliest", "`WHERE` to begin: earliest, latest (which follows), a time, or an age such as '6h ago'")
	flags.BoolVarP(&c.Follow, "follow", "f", false, "wait for more messages at the end")
	flags.IntVarP(&c.Count, "count", "n", 0, "stop after `N` messages")
	flags.StringSliceVar(&c.With, "with", nil, "print JSON objects with the value and these `PARTS`: key, partition, offset, time, headers")
	return cmd
}

func addClusterFlags(flags *pflag.FlagSet, c *topic.Cluster) {
	flags.SortFlags = false
	flags.StringVarP(&c.Topic, "topic", "t", "", "the topic's `NAME`")
	flags.StringVarP(&c.Brokers, "brokers", "b", "", "`HOST:PORT` of a broker, or several with commas (default: $BROKERS, or else "+topic.DefaultBrokers+")")
	flags.StringVar(&c.Registry, "registry", "", "the `URL` of a schema registry")
	flags.StringVar(&c.JobFile, "job", "", "take the topic and the way to reach it from a Kafka node of this job `FILE`")
	flags.StringVar(&c.Node, "node", "", "the `NAME` of that node, if the job leaves a choice")
	flags.StringArrayVar(&c.Set, "set", nil, "a node's setting as `KEY=VALUE`, such as tls.enabled=true or sasl.password_env=VARIABLE")
}

func refuseTopicFlags(err error) error {
	if _, ok := errors.AsType[*pipeline.JobError](err); ok {
		return err
	}
	return refusal{err}
}

func runTopicJob(cmd *cobra.Command, job *pipeline.Job) (*runner, progress.Totals, error) {
	r, err := newOneshotRunner(cmd, topic.Kinds()...)
	if err != nil {
		return nil, progress.Totals{}, err
	}
	totals, err := r.runOneshot(cmd.Context(), job)
	return r, totals, err
}
