package transform

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/internal/testtable"
)

// peerCase names a column, a recipe's steps for it, and their counterpart in testdata/featurizers.py.
// A column NAME_gaps is NAME with every seventh value missing.
type peerCase struct {
	Column, Steps, Peer, Label string
	Classes                    int
}

// peerJob fits on the first rows of a file, so that the rest hold unseen categories.
type peerJob struct {
	Path   string
	Fitted int64
	Cases  []peerCase
}

func numbersOf(values arrow.Array) []float64 {
	numbers := make([]float64, values.Len())
	cell.CastAll(numbers, values)
	return numbers
}

func withGaps(values arrow.Array) arrow.Array {
	valid := make([]bool, values.Len())
	for row := range valid {
		valid[row] = row%7 != 0
	}
	builder := array.NewFloat64Builder(memory.DefaultAllocator)
	builder.AppendValues(numbersOf(values), valid)
	return builder.NewArray()
}

func inUTC(times arrow.Array) arrow.Array {
	return array.MakeFromData(array.NewData(arrow.FixedWidthTypes.Timestamp_us, times.Len(), times.Data().Buffers(), nil, 0, 0))
}

func TestFeaturizersAgreeWithScikitLearn(t *testing.T) {
	const ordered = "{target: {shuffle: false}}"
	jobs := []peerJob{{testenv.Shared(t, "data", "adult.csv.gz"), 15_000, []peerCase{
		{Column: "age_gaps", Steps: "{impute: {strategy: mean, indicator: true}}", Peer: "mean"},
		{Column: "fnlwgt_gaps", Steps: "impute", Peer: "median"},
		{Column: "age_gaps", Steps: "{impute: most_frequent}", Peer: "most frequent"},
		{Column: "fnlwgt_gaps", Steps: "scale", Peer: "standard"},
		{Column: "age_gaps", Steps: "{scale: robust}", Peer: "robust"},
		{Column: "capital_gain", Steps: "{scale: robust}", Peer: "robust"},
		{Column: "capital_gain_gaps", Steps: "[impute, log, scale]", Peer: "chain"},
		{Column: "fnlwgt", Steps: "bins", Peer: "bins"},
		{Column: "hours_per_week", Steps: "bins", Peer: "bins"},
		{Column: "native_country", Steps: "ordinal", Peer: "ordinal"},
		{Column: "occupation", Steps: "{ordinal: {min_count: 100, max_categories: 9}}", Peer: "ordinal, rare"},
		{Column: "workclass", Steps: "one_hot", Peer: "one-hot"},
		{Column: "native_country", Steps: "{one_hot: {min_count: 300}}", Peer: "one-hot, min count"},
		{Column: "workclass", Steps: "{one_hot: 5}", Peer: "one-hot, max categories"},
		{Column: "workclass", Steps: "[impute, one_hot]", Peer: "filled one-hot"},
		{Column: "native_country", Steps: "{hash: 16}", Peer: "hash"},
		{Column: "native_country", Steps: ordered, Peer: "binary target", Label: "income_over_50k", Classes: 2},
	}}, {testenv.Shared(t, "data", "bike_hourly.csv.gz"), 5_000, []peerCase{
		{Column: "temp", Steps: "scale", Peer: "standard"},
		{Column: "yr", Steps: "scale", Peer: "standard"},
		{Column: "windspeed_gaps", Steps: "{scale: robust}", Peer: "robust"},
		{Column: "hum_gaps", Steps: "[impute, log, scale]", Peer: "chain"},
		{Column: "atemp", Steps: "bins", Peer: "bins"},
		{Column: "hum", Steps: "[bins: 4, one_hot]", Peer: "one-hot bins"},
		{Column: "hr", Steps: "ordinal", Peer: "ordinal"},
		{Column: "mnth", Steps: "one_hot", Peer: "one-hot"},
		{Column: "hr", Steps: "{hash: {buckets: 7, signed: false}}", Peer: "unsigned hash"},
		{Column: "temp", Steps: ordered, Peer: "continuous target", Label: "cnt"},
		{Column: "mnth", Steps: "{target: {smooth: 20, shuffle: false}}", Peer: "smoothed target", Label: "cnt"},
		{Column: "hum", Steps: ordered, Peer: "multiclass target", Label: "weekday", Classes: 7},
		{Column: "timestamp", Peer: "date",
			Steps: "{date: {parts: [year, quarter, month, week, day, day_of_year, weekday, hour], cyclic: [hour, day], time_zone: America/New_York}}"},
	}}}
	request, err := json.Marshal(jobs)
	require.NoError(t, err)
	python := exec.CommandContext(t.Context(), testenv.Python(t, "sklearn", "pandas"), "testdata/featurizers.py")
	python.Stdin, python.Stderr, python.Env = bytes.NewReader(request), t.Output(), append(os.Environ(), "OMP_NUM_THREADS=1")
	want, err := python.Output()
	require.NoError(t, err)

	for _, job := range jobs {
		file, err := testtable.Read(t.Context(), job.Path)
		require.NoError(t, err)
		column := func(name string) arrow.Array { return file.Column(file.Schema().FieldIndices(name)[0]) }
		for _, c := range job.Cases {
			name, gaps := strings.CutSuffix(c.Column, "_gaps")
			values, options := column(name), FitOptions{Classes: c.Classes}
			if gaps {
				values = withGaps(values)
			} else if c.Peer == "date" {
				values = inUTC(values)
			}
			if c.Label != "" {
				options.Labels = numbersOf(column(c.Label))[:job.Fitted]
			}
			table := tableOf("x", values)
			fitted, training := mustFit(t, "columns: {x: "+c.Steps+"}", table.NewSlice(0, job.Fitted), options)
			rest, _ := mustApply(t, fitted, table.NewSlice(job.Fitted, table.NumRows()))
			for _, matrix := range []*Matrix{training, rest} {
				want, err = testtable.Compare(want, matrix.Rows, matrix.AppendRow)
				require.NoError(t, err, "%s on %s", c.Steps, c.Column)
			}
		}
	}
	require.Zero(t, len(want))
}
