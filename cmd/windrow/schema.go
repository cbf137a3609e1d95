package main

import (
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
	cmd := &cobra.Command{
		Use:   "schema SUBJECT|FILE",
		Short: "Print the columns of an Avro, Protobuf or JSON schema, for a job file",
		Long: `Print the columns of a subject's newest schema, or of an .avsc, .proto or .json
file, as the schema setting of a kafka_source.

The URL's query takes the settings of a node's registry. It cannot hold a secret,
but can name the variable or the file that does.`,
		Example: `  windrow schema --registry http://localhost:8081 payments-value
  windrow schema --registry 'https://HOST?registry.username=KEY&registry.password_env=SECRET' payments-value
  windrow schema payment.proto --record-name Refund`,
		Args: oneArgument("subject or file"),
		RunE: action(func(cmd *cobra.Command, args []string) (err error) {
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
	return cmd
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
