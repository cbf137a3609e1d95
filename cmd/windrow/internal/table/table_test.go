package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

var (
	texts   = arrow.BinaryTypes.String
	numbers = arrow.PrimitiveTypes.Float64
)

func recordOf(t *testing.T, dataType arrow.DataType, elements string) arrow.Record {
	values, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader("["+elements+"]"))
	require.NoError(t, err)
	return array.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "y", Type: dataType}}, nil), []arrow.Array{values}, -1)
}

func TestBatchesBecomeOneTableOnlyIfTheInputEnded(t *testing.T) {
	for _, dataType := range []arrow.DataType{texts, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: texts}} {
		batches := []arrow.Record{recordOf(t, dataType, `"skipped", "b", "longer than twelve bytes"`).NewSlice(1, 3), recordOf(t, dataType, `"c", null, "b"`)}
		c := &Collector{}
		_, err := c.plan(t.Context(), nil, pipeline.Input{Schema: batches[0].Schema()})
		require.NoError(t, err)
		w := writer{sink: sink{c}}
		for _, batch := range batches {
			require.NoError(t, w.Encode(batch))
			require.NoError(t, w.Write(t.Context()))
		}
		_, err = c.Table()
		require.EqualError(t, err, "stopped before the end of the input")
		require.NoError(t, w.Finish(t.Context()))
		table, err := c.Table()
		require.NoError(t, err)
		assert.Equal(t, `["b" "longer than twelve bytes" "c" (null) "b"]`, table.Column(0).String(), dataType)
	}
}

func TestReadLabel(t *testing.T) {
	for _, c := range []struct {
		dataType arrow.DataType
		elements string
		task     Task
		want     string
	}{
		{numbers, `1, -1, 1`, "", "binary [1 0 1] [-1 1]"},
		{numbers, `0.5, 0`, "", "binary [1 0] [0 0.5]"},
		{numbers, `0, 1`, Regression, "regression [0 1] []"},
		{numbers, `0, 1`, Multiclass, "multiclass [0 1] [0 1]"},
		{numbers, `10, 9, 2`, "", "regression [10 9 2] []"},
		{numbers, `10, 9, 2, 2, 2, 2, 2, 2, 2`, "", "multiclass [2 1 0 0 0 0 0 0 0] [2 9 10] are taken for classes; if they are amounts, give --task regression"},
		{numbers, `1.5, 9, 2, 2, 2, 2, 2, 2, 2`, "", "regression [1.5 9 2 2 2 2 2 2 2] []"},
		{arrow.FixedWidthTypes.Boolean, `true, false`, "", "binary [1 0] [false true]"},
		{texts, `"spam", " ham", "ham"`, "", `binary [1 0 0] ["ham" "spam"]`},
		{texts, `"10", "9"`, "", `binary [1 0] ["9" "10"]`},
		{texts, `"1.5", "2", "3e1"`, "", "regression [1.5 2 30] []"},
		{texts, `"<b>", "1", "NA"`, "", `multiclass [1 0 2] ["1" "<b>" "NA"]`},
		{texts, `"yes", "Yes", "no"`, "", `multiclass [2 0 1] ["Yes" "no" "yes"] differ only in letter case, and are taken for two classes`},

		{numbers, `1, null, 0, "NaN"`, "", `label "y": no value (empty, null or NaN) in 2 rows, first in row 2; fill them in or leave those rows out`},
		{texts, `"a", " ", "b"`, "", `label "y": no value (empty, null or NaN) in 1 row, first in row 2; fill them in or leave those rows out`},
		{numbers, `1, 1e308`, "", `label "y": row 2 is infinite, or too large`},
		{numbers, `1.5, 1.5`, "", `label "y": every row has the same value, so there is nothing to learn`},
		{numbers, `0, 1, 2`, Binary, `label "y": it has 3 different values, but a binary task needs 2`},
		{texts, `"1", "two"`, Regression, `label "y": row 2 is not a number, which regression needs`},
		{texts, strings.Repeat(`"1", "2", `, 5) + `"2x"`, "", `label "y": row 11 is not a number, as most are; mend it, or if these are the names of classes, give --task`},
		{arrow.FixedWidthTypes.Date32, `1`, "", `label "y": it has type date32, but must hold numbers, booleans or names`},
	} {
		label, err := ReadLabel(recordOf(t, c.dataType, c.elements), "y", c.task)
		if err != nil {
			assert.EqualError(t, err, c.want)
			continue
		}
		got := fmt.Sprintf("%s %v %s", label.Task, label.Values, label.JSON)
		warning, ok := strings.CutPrefix(c.want, got)
		assert.True(t, ok, "want %s, got %s", c.want, got)
		assert.True(t, strings.HasSuffix(label.Warning, warning) && (warning == "") == (label.Warning == ""), label.Warning)
		assert.Len(t, label.Classes, len(label.JSON))
	}
	_, err := ReadLabel(recordOf(t, numbers, `1`), "Y", "")
	assert.EqualError(t, err, `no column "Y"; did you mean "y"?`)
}

func TestReadNumbers(t *testing.T) {
	weights, err := ReadNumbers(recordOf(t, texts, `"1", " 2.5"`), "y")
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 2.5}, weights)
	_, err = ReadNumbers(recordOf(t, texts, `"1", "heavy"`), "y")
	assert.EqualError(t, err, `column "y": row 2 is not a number`)
}
