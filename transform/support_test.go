package transform

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"
)

var (
	stringType = arrow.BinaryTypes.String
	floatType  = arrow.PrimitiveTypes.Float64
	intType    = arrow.PrimitiveTypes.Int64
	boolType   = arrow.FixedWidthTypes.Boolean
)

func dictionaryOf(t arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: t}
}

// valuesOf reads the elements of a JSON array.
func valuesOf(t testing.TB, dataType arrow.DataType, elements string) arrow.Array {
	t.Helper()
	values, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader("["+elements+"]"), array.WithUseNumber())
	require.NoError(t, err)
	return values
}

// tableOf takes names and arrays in turn.
func tableOf(namesAndArrays ...any) arrow.Record {
	var fields []arrow.Field
	var columns []arrow.Array
	for i := 0; i < len(namesAndArrays); i += 2 {
		values := namesAndArrays[i+1].(arrow.Array)
		fields = append(fields, arrow.Field{Name: namesAndArrays[i].(string), Type: values.DataType(), Nullable: true})
		columns = append(columns, values)
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func mustFit(t testing.TB, yaml string, table arrow.Record, options FitOptions) (*Transform, *Matrix) {
	t.Helper()
	r, err := ParseRecipe([]byte(yaml))
	require.NoError(t, err)
	fitted, matrix, err := Fit(t.Context(), r, table, options)
	require.NoError(t, err)
	return fitted, matrix
}

func mustApply(t require.TestingT, fitted *Transform, table arrow.Record) (*Matrix, []Counts) {
	binding, err := fitted.Bind(table.Schema(), nil)
	require.NoError(t, err)
	applier := binding.NewApplier()
	matrix, err := applier.Apply(table)
	require.NoError(t, err)
	return matrix, applier.Counts()
}

func reloaded(t require.TestingT, fitted *Transform) *Transform {
	stored, err := fitted.MarshalBinary()
	require.NoError(t, err)
	loaded, err := Unmarshal(stored)
	require.NoError(t, err)
	return loaded
}

// showRows writes a matrix to four digits, with "|" between rows and "-" for a missing value.
func showRows(m *Matrix) string {
	rows := make([]string, m.Rows)
	for row := range rows {
		var cells []string
		for _, x := range m.AppendRow(nil, row) {
			if math.IsNaN(float64(x)) {
				cells = append(cells, "-")
			} else {
				cells = append(cells, fmt.Sprintf("%.4g", x+0))
			}
		}
		rows[row] = strings.Join(cells, " ")
	}
	return strings.Join(rows, " | ")
}

func featureNames(fitted *Transform) string {
	names := make([]string, fitted.Width())
	for i := range names {
		names[i] = fitted.Feature(i).Name
	}
	return strings.Join(names, " ")
}
