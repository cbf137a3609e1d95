package main

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/registry"
)

func newSchemaCommand() *cobra.Command {
	var address, message string
	var ofJobs bool
	cmd := &cobra.Command{
		Use:   "schema SUBJECT|FILE",
		Short: "Print the columns of an Avro, Protobuf or JSON schema, or the JSON Schema of job files",
		Long: `Print the columns of a subject's newest schema, or of an .avsc, .proto or .json
file, as the schema setting of a kafka_source.

The URL's query takes the settings of a node's registry. It cannot hold a secret,
but can name the variable or the file that does.

With --job, print instead the JSON Schema of job files, for an editor.`,
		Example: `  windrow schema --registry http://localhost:8081 payments-value
  windrow schema --registry 'https://HOST?registry.username=KEY&registry.password_env=SECRET' payments-value
  windrow schema payment.proto --record-name Refund
  windrow schema --job > job.schema.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !ofJobs {
				return oneArgument("subject or file")(cmd, args)
			} else if len(args) > 0 || address+message != "" {
				return errors.New("--job takes no argument and no other flag")
			}
			return nil
		},
		RunE: action(func(cmd *cobra.Command, args []string) (err error) {
			if ofJobs {
				return printJobSchema(cmd)
			}
			var columns *arrow.Schema
			if address != "" {
				columns, err = kafka.SubjectColumns(cmd.Context(), address, args[0], message)
			} else {
				columns, err = fileColumns(args[0], message)
			}
			if err != nil {
				return err
			}
			var types yaml.MapSlice
			for _, field := range columns.Fields() {
				types = append(types, yaml.MapItem{Key: field.Name, Value: arrowio.TypeName(field)})
			}
			text, err := yaml.Marshal(map[string]any{"schema": types})
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s", text)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&address, "registry", "", "the `URL` of the schema registry that has the subject")
	cmd.Flags().StringVar(&message, "record-name", "", "the `NAME` of a Protobuf message (default: the first)")
	cmd.Flags().BoolVar(&ofJobs, "job", false, "print the JSON Schema of job files")
	return cmd
}

func printJobSchema(cmd *cobra.Command) error {
	kinds, err := newRegistry()
	if err != nil {
		return err
	}
	return kinds.WriteJSONSchema(cmd.OutOrStdout())
}

func fileColumns(path, message string) (*arrow.Schema, error) {
	format := registry.FormatOfFile(path)
	if format == "" {
		return nil, refusef("%q is no .avsc, .proto or .json file; for a subject, add --registry URL", path)
	}
	schema, err := registry.ReadFile(format, path, message)
	if err != nil {
		return nil, err
	}
	return schema.Columns()
}
