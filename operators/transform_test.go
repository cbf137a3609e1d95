package operators_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

// chain is a job that reads in.jsonl from a folder, through nodes that are each written as "kind: {settings}".
type chain struct {
	dir                string
	nodes              []string
	batchRows, workers int
}

// run returns the output, and the counts of bad values.
func (c chain) run(t *testing.T) (rows, counts string) {
	text := fmt.Sprintf("workers: %d\nnodes:\n  n0: {file_source: {path: in.jsonl, batch_rows: %d}}\n", c.workers, c.batchRows)
	for i, node := range append(c.nodes, `file_sink: {path: "-"}`) {
		text += fmt.Sprintf("  n%d: {from: n%d, %s}\n", i+1, i, node)
	}
	job, err := pipeline.ParseJob("job.yaml", []byte(text), os.LookupEnv)
	require.NoError(t, err)
	job.Dir = c.dir
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(file.SourceKind(), file.SinkKind(), operators.ScoreKind(), operators.TransformKind(), operators.SampleKind()))
	var out strings.Builder
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Stdout: &out, Allocator: mem, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	run := plan.Start(t.Context())
	require.NoError(t, run.Wait())
	for _, node := range run.Stats().Nodes {
		for _, count := range node.BadValues {
			counts += count.String() + "\n"
		}
	}
	return out.String(), counts
}

func save(t *testing.T, parts model.Bundle, path ...string) {
	m, err := model.NewBundle(parts)
	require.NoError(t, err)
	require.NoError(t, m.Save(filepath.Join(path...)))
}

func TestBundlesAndTransformsDoNotDependOnBatchesOrWorkers(t *testing.T) {
	const results = "keep: [id], emit: [margin, prediction, label], device: cpu"
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, dir := randmodel.Source(seed), t.TempDir()
			parts := randbundle.Parts(t, r)
			save(t, parts, dir, "whole")
			parts.Transform = nil
			save(t, parts, dir, "bare")
			require.NoError(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(randbundle.Rows(r, 300, true)), 0o600))

			bundle, features := "score: {model: whole, "+results+"}", "transform: {path: whole, prefix: x_}"
			for _, jobs := range [][][]string{
				{{bundle}, {features, "score: {model: bare, " + results + "}"}},
				{{features}},
				{ // the sparse columns are cut up on their way
					{"sample: {key: id, fraction: 0.5}", bundle},
					{features, "sample: {key: id, fraction: 0.5}", "score: {model: bare, " + results + "}"},
				},
			} {
				wantRows, _ := chain{dir, jobs[0], 4096, 1}.run(t)
				require.Greater(t, strings.Count(wantRows, "\n"), 100)
				for _, nodes := range jobs {
					_, wantCounts := chain{dir, nodes, 4096, 1}.run(t)
					require.Contains(t, wantCounts, "unparsable")
					for _, batchRows := range []int{1 + r.IntN(3), 4 + r.IntN(280)} {
						c := chain{dir, nodes, batchRows, 1 + r.IntN(4)}
						rows, counts := c.run(t)
						require.Equal(t, wantRows, rows, "%+v", c)
						require.Equal(t, wantCounts, counts, "%+v", c)
					}
				}
			}
		})
	}
}

func TestAValueScoresAlikeInsideAndAfterTheSample(t *testing.T) {
	r, dir := randmodel.Source(1), t.TempDir()
	save(t, randbundle.Parts(t, r), dir, "whole")
	clean, dirty := strings.Repeat(randbundle.Rows(r, 100, false), 101), randbundle.Rows(r, 100, true)
	score := func(input string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(input), 0o600))
		rows, _ := chain{dir, []string{"score: {model: whole, keep: [id], device: cpu}"}, 4096, 1}.run(t)
		return rows
	}
	require.Equal(t, score(clean)+score(dirty), score(clean+dirty))
}
