package parity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/pipeline"
)

// check compares the keys "ours" and "theirs" of JSON lines, in small batches on several workers.
func check(t *testing.T, ours, theirs, lines string) (string, error) {
	c := &Check{Ours: "ours", Theirs: []string{"theirs"}, Rtol: 0.01, Atol: 0.5}
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(file.SourceKind(), c.Kind()))
	source := map[string]any{"path": "-", "format": "json", "batch_rows": 7, "schema": map[string]string{"ours": ours, "theirs": theirs}}
	job := pipeline.Job{Workers: 4, Nodes: []pipeline.Node{
		{Name: "in", Kind: "file_source", Settings: source}, {Name: "check", Kind: KindName, From: []string{"in"}},
	}}
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Stdin: strings.NewReader(lines)})
	require.NoError(t, err)
	require.NoError(t, plan.Run(t.Context()))
	var report strings.Builder
	err = c.Report(&report, 0)
	return report.String(), err
}

func TestTheWorstRowsAreNumberedAcrossBatches(t *testing.T) {
	off := map[int]int{3: 1, 100: 7, 101: 2, 499: 9, 500: 3, 777: 8, 1000: 6}
	var lines strings.Builder
	for row := 1; row <= 1000; row++ {
		fmt.Fprintf(&lines, `{"ours": %d, "theirs": 0}`+"\n", off[row])
	}
	report, err := check(t, "float64", "int32", lines.String())
	assert.EqualError(t, err, "the check failed on 7 rows")
	assert.Regexp(t, `^993 of 1,000 rows.*\n.*: 9\n.*\n  row 499:.*\n  row 777:.*\n  row 100:.*\n  row 1000:.*\n  row 500:.*\n$`, report)
}

func TestWhatPasses(t *testing.T) {
	for row, passes := range map[string]bool{
		`"ours": [101.5], "theirs": [100]`:         true,
		`"ours": [101.6], "theirs": [100]`:         false,
		`"ours": [1, 2], "theirs": [1, 3]`:         false,
		`"ours": [1, 2], "theirs": [1, null]`:      false,
		`"ours": [1, 2], "theirs": [1]`:            false,
		`"ours": [NaN], "theirs": [1]`:             false,
		`"ours": [1], "theirs": [Infinity]`:        false,
		`"ours": [Infinity], "theirs": [Infinity]`: true,
		`"ours": [1], "theirs": null`:              false, // nothing was compared
	} {
		_, err := check(t, "list<float64>", "list<float64>", "{"+row+"}\n")
		assert.Equal(t, passes, err == nil, "%s: %v", row, err)
	}
}
