package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/model"
)

func TestConformance(t *testing.T) {
	conformance.Each(t, func(t *testing.T, c conformance.Case) {
		m, input := model.New(c.Ensemble), readInput(t, c)
		outputs := []model.Output{model.Margin, model.Prediction}
		if c.Leaves != nil {
			outputs = append(outputs, model.Leaves)
		}
		got := predict(t, m, model.Options{Outputs: outputs}, input)
		c.RequireClose(t, "margin", c.Margins, flatten(got[0]).(*array.Float64).Float64Values())
		c.RequireClose(t, "output", c.Outputs, flatten(got[1]).(*array.Float64).Float64Values())
		if c.Leaves != nil {
			require.Equal(t, c.Leaves, flatten(got[2]).(*array.Int32).Int32Values())
		}
		if c.Labels != nil {
			labels := predict(t, m, model.Options{Outputs: []model.Output{model.Label}}, input)[0]
			for row, want := range c.Labels {
				require.Equal(t, want, labels.ValueStr(row), "row %d", row)
			}
		}
	})
}

func flatten(values arrow.Array) arrow.Array {
	if list, ok := values.(*array.List); ok {
		return list.ListValues()
	}
	return values
}

// readInput gives each column the type of its JSON values, and reverses their order.
func readInput(t *testing.T, c conformance.Case) arrow.Record {
	file, err := os.Open(c.InputPath)
	require.NoError(t, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.UseNumber()
	var rows []map[string]any
	for decoder.More() {
		var row map[string]any
		require.NoError(t, decoder.Decode(&row))
		rows = append(rows, row)
	}
	names := slices.Clone(c.Features)
	slices.Reverse(names)
	var columns []arrow.Array
	for _, name := range names {
		builder := array.NewBuilder(checked(t), inferType(rows, name))
		for _, row := range rows {
			if row[name] == nil {
				builder.AppendNull()
			} else {
				require.NoError(t, builder.AppendValueFromString(fmt.Sprint(row[name])))
			}
		}
		columns = append(columns, released(t, builder.NewArray()))
		builder.Release()
	}
	return record(t, names, columns...)
}

func inferType(rows []map[string]any, name string) arrow.DataType {
	var t arrow.DataType = arrow.Null
	for _, row := range rows {
		switch value := row[name].(type) {
		case string:
			return arrow.BinaryTypes.String
		case bool:
			return arrow.FixedWidthTypes.Boolean
		case json.Number:
			if _, err := value.Int64(); err != nil {
				return arrow.PrimitiveTypes.Float64
			}
			t = arrow.PrimitiveTypes.Int64
		}
	}
	return t
}
