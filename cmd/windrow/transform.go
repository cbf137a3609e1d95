package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/internal/modelbytes"
	"github.com/windrowml/windrow/transform"
)

func newTransformCommand() *cobra.Command {
	var path string
	var labels bool
	cmd := &cobra.Command{
		Use:   "transform --metadata FILE [--labels]",
		Short: "Apply the DataTransform in DLR metadata to a JSON array on standard input",
		Example: `  echo '[[19.5, "blue"], ["7", "red"]]' | windrow transform --metadata compiled.meta
  echo '[0, 2, 1]' | windrow transform --metadata compiled.meta --labels`,
		Args: noArguments("; give it the array on standard input"),
		RunE: action(func(cmd *cobra.Command, _ []string) error { return runTransform(cmd, path, labels) }),
	}
	cmd.Flags().StringVar(&path, "metadata", "", "the model's metadata, a JSON `FILE`")
	cmd.Flags().BoolVar(&labels, "labels", false, "read predictions, and print their labels")
	return cmd
}

func runTransform(cmd *cobra.Command, path string, labels bool) error {
	r, err := newRunner(cmd)
	if err != nil {
		return err
	}
	metadata, err := loadMetadata(path, labels, r.log)
	if err != nil {
		return refusal{err}
	}
	input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), modelbytes.Limit))
	if err == nil && len(input) == modelbytes.Limit {
		err = modelbytes.ErrTooLarge
	}
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	if labels {
		mapped, err := metadata.LabelJSON(0, input)
		if err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
		_, err = cmd.OutOrStdout().Write(append(mapped, '\n'))
		return err
	}
	result, err := metadata.ApplyJSON(input)
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	for column, c := range result.Counts {
		if c.Unseen+c.Unparsable+c.Empty > 0 {
			r.log.Warn("cells gave a fallback value", "column", column, "null", c.Null, "unseen", c.Unseen, "unparsable", c.Unparsable, "empty", c.Empty)
		}
	}
	return result.WriteJSON(cmd.OutOrStdout())
}

func loadMetadata(path string, labels bool, log *slog.Logger) (*transform.DLR, error) {
	if path == "" {
		return nil, errors.New("name the metadata file with --metadata")
	}
	data, err := modelbytes.Read(path)
	if err != nil {
		return nil, err
	}
	metadata, err := transform.ParseDLR(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, warning := range metadata.Warnings() {
		log.Warn(path + ": " + warning)
	}
	if labels && metadata.Labels(0) == nil {
		log.Warn(path + " has no labels for output 0, so the predictions pass through")
	} else if !labels && !metadata.HasInput() {
		log.Warn(path + " has no input transforms")
	}
	return metadata, nil
}
