package expression_test

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/operators/internal/expression"
)

// decode reads JSON lines by a schema such as "x: float64, s: string".
func decode(t testing.TB, columns, lines string) arrow.Record {
	var fields []arrow.Field
	for column := range strings.SplitSeq(columns, ",") {
		name, typeName, _ := strings.Cut(column, ":")
		field, err := arrowio.ParseField(strings.TrimSpace(name), strings.TrimSpace(typeName))
		require.NoError(t, err)
		fields = append(fields, field)
	}
	decoder, err := arrowio.NewDecoder(arrowio.JSON, arrow.NewSchema(fields, nil), arrowio.DecodeOptions{})
	require.NoError(t, err)
	_, err = decoder.Append([]byte(lines))
	require.NoError(t, err)
	return decoder.NewRecord()
}

// tally collects a program's counts of bad values.
type tally map[string]int

func (counts tally) counter(column, cause string) func(int) {
	return func(n int) { counts[column+": %d "+cause] += n }
}

func (counts tally) String() string {
	var all []string
	for _, format := range slices.Sorted(maps.Keys(counts)) {
		all = append(all, fmt.Sprintf(format, counts[format]))
	}
	return strings.Join(all, ", ")
}

// evaluate runs one evaluator over batches of the given size, and returns the results as JSON.
func evaluate(t require.TestingT, program *expression.Program, rec arrow.Record, batchRows int) []string {
	mem, evaluator := memory.NewCheckedAllocator(memory.NewGoAllocator()), program.NewEvaluator()
	var results []arrow.Array
	for from := 0; from < int(rec.NumRows()); from += batchRows {
		batch := rec.NewSlice(int64(from), min(int64(from+batchRows), rec.NumRows()))
		column, err := evaluator.Eval(batch.Columns(), int(batch.NumRows()), mem)
		require.NoError(t, err)
		results = append(results, column)
	}
	// Reading only now shows that no result shares a buffer with the next.
	schema := arrow.NewSchema([]arrow.Field{program.Field("v")}, nil)
	encoder, err := arrowio.NewEncoder(arrowio.JSON, schema, arrowio.EncodeOptions{})
	require.NoError(t, err)
	var values []string
	for _, column := range results {
		out := array.NewRecord(schema, []arrow.Array{column}, -1) // which checks the type
		text, err := encoder.AppendRecord(nil, out)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			values = append(values, strings.TrimSuffix(strings.TrimPrefix(line, `{"v":`), "}\n"))
		}
		out.Release()
		column.Release()
	}
	require.Len(t, values, int(rec.NumRows()))
	require.Zero(t, mem.CurrentAlloc())
	return values
}

// raceDivisor shrinks the random tests under the race detector, which slows them and has no goroutines to watch here.
var raceDivisor = func() int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 4
	}
	return 1
}()
