package main

import (
	"io"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/scaffold"
)

var topicName = regexp.MustCompile(`^[\w.-]+$`)

func newInitCommand() *cobra.Command {
	var options scaffold.Options
	var output string
	cmd := &cobra.Command{
		Use:   "init MODEL",
		Short: "Write a job for a model",
		Long: `Write a job that scores a topic of JSON messages with a model, or with --input a
file. The job's schema lists the model's features, or a bundle's raw columns.`,
		Example: `  windrow init fraud.json -o job.yaml
  windrow init fraud.json --topic payments --keep id,card
  windrow init fraud.json --input payments.csv`,
		Args: modelArgument(&options.Model),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			file, err := loadModel(cmd.Context(), options.Model)
			if err != nil {
				return err
			}
			if !topicName.MatchString(options.Topic) {
				return refusef("%q is not a topic name: use letters, digits, dots, underscores and hyphens", options.Topic)
			}
			if !cmd.Flags().Changed("keep") && options.Input == "" {
				options.Keep = []string{"id"}
			}
			if output != "-" {
				options.Dir = filepath.Dir(output)
			}
			job, err := scaffold.Job(file, options)
			if err != nil {
				return err
			}
			if output == "-" {
				_, err = io.WriteString(cmd.OutOrStdout(), job)
				return err
			}
			if err := writeNewFile(output, job); err != nil {
				return err
			}
			cmd.PrintErrf("Wrote %s. Look it over, then: windrow run %[1]s\n", output)
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.Model.Path, "model", "m", "", "the model `FILE`, in place of the argument")
	flags.StringVarP(&output, "output", "o", "-", "write the job to a new `FILE`")
	flags.StringVar(&options.Topic, "topic", "events", "read this `TOPIC`, and write TOPIC-scored")
	flags.StringVar(&options.Input, "input", "", "read this `FILE` and print the scores, in place of topics")
	flags.StringSliceVar(&options.Keep, "keep", nil, "`COLUMNS` to write beside the prediction (default for a topic: id)")
	addLoaderFlags(flags, &options.Model)
	cmd.MarkFlagsMutuallyExclusive("topic", "input")
	return cmd
}
