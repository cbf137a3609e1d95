// Package nodetest runs operators on cases written as text: settings, rows in, and rows or an error out.
//
// A file is a txtar archive. Each case is one section, named for what it shows:
//
//	-- a null condition drops the row --
//	filter: {where: x > 1}
//	== schema
//	x: float64
//	== in
//	{"x": 2}
//	{"x": null}
//	== out
//	{"x":2}
//	== counts
//	x: 1 null
//
// The text before the first part is the body of a node named "node", and starts on line 1 of job.yaml. The parts are:
//
//	schema     the input's columns as YAML; without it they are inferred
//	in         JSON lines; without it, the previous case's schema and rows
//	file NAME  a file beside the job
//	out        the rows expected, exactly as written; "out NAME" is for the node's output of that name
//	types      the expected output schema, as the printed plan shows it
//	counts     the node's counts of bad values, sorted; none are expected without it
//	error      the whole error of planning or running
//
// Every case runs at several batch sizes and worker counts, which must not matter, and must free all its memory.
package nodetest

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// Run runs the cases of a file. The kinds must include file_source and file_sink, which this folder may not import.
func Run(t *testing.T, path string, kinds ...pipeline.Kind) {
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, archive.Files)
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(kinds...))
	var previous parts
	for _, section := range archive.Files {
		c := split(t, string(section.Data))
		if _, given := c["in"]; !given {
			c["in"], c["schema"] = previous["in"], previous["schema"]
		}
		previous = c
		t.Run(section.Name, func(t *testing.T) {
			for _, size := range []struct{ batchRows, workers int }{{4096, 1}, {1, 3}, {3, 2}} {
				c.check(t, registry, size.batchRows, size.workers)
			}
		})
	}
}

// parts maps the headings of a case to their text. The node's body has none.
type parts map[string]string

func split(t *testing.T, text string) parts {
	c, heading := parts{}, ""
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "== "); ok {
			heading = strings.TrimSpace(rest)
			require.Contains(t, []string{"schema", "in", "file", "out", "types", "counts", "error"}, strings.Fields(heading)[0])
			c[heading] = ""
		} else if strings.TrimSpace(line) != "" {
			c[heading] += line
		}
	}
	return c
}

// outputs lists the headings of expected rows.
func (c parts) outputs() []string {
	var headings []string
	for heading := range c {
		if strings.HasPrefix(heading, "out") {
			headings = append(headings, heading)
		}
	}
	if headings == nil {
		return []string{"out"}
	}
	return headings
}

func (c parts) job(batchRows, workers int) string {
	indent := func(text, by string) string {
		return by + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+by) + "\n"
	}
	job := "nodes:\n  node:\n" + indent(c[""], "    ") + "    from: input\n" +
		fmt.Sprintf("  input:\n    file_source:\n      path: in.jsonl\n      batch_rows: %d\n", batchRows)
	if c["schema"] != "" {
		job += "      schema:\n" + indent(c["schema"], "        ")
	}
	for i, heading := range c.outputs() {
		from := strings.Replace(strings.Replace(heading, "out", "node", 1), " ", ".", 1)
		job += fmt.Sprintf("  sink%d: {from: %q, file_sink: {path: %q}}\n", i, from, heading+".jsonl")
	}
	return job + fmt.Sprintf("workers: %d\n", workers)
}

func (c parts) check(t *testing.T, registry *pipeline.Registry, batchRows, workers int) {
	dir, setting := t.TempDir(), fmt.Sprintf("batches of %d rows, %d workers", batchRows, workers)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(c["in"]), 0o600))
	for heading, text := range c {
		if name, ok := strings.CutPrefix(heading, "file "); ok {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
	}
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)

	job, err := pipeline.ParseJob("job.yaml", []byte(c.job(batchRows, workers)), func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	job.Dir = dir
	var run *pipeline.Run
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Allocator: mem, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		run = plan.Start(t.Context())
		err = run.Wait()
	}
	if want, expected := c["error"]; expected {
		require.Error(t, err, setting)
		require.Equal(t, want, strings.ReplaceAll(describe(err), dir+string(filepath.Separator), ""), setting)
		return
	}
	require.NoError(t, err, setting)

	for _, heading := range c.outputs() {
		got, err := os.ReadFile(filepath.Join(dir, heading+".jsonl"))
		require.NoError(t, err)
		require.Equal(t, c[heading], string(got), "%s, %s", heading, setting)
	}
	if want, given := c["types"]; given {
		_, printed, _ := strings.Cut(plan.String(), "\nnode: ")
		printed, _, _ = strings.Cut(printed, "\n\n")
		assert.Contains(t, printed+"\n", "-> "+want)
	}
	require.Equal(t, c["counts"], counts(run.Stats()), setting)
}

// describe numbers the lines from the node's body, and leaves out the node's name.
func describe(err error) string {
	jobError, ok := err.(*pipeline.JobError) //nolint:errorlint // a wrapped one is shown as it is
	if !ok {
		return err.Error() + "\n"
	}
	const linesBeforeBody = 2
	text := ""
	for _, problem := range jobError.Problems {
		problem.Line, problem.Node = problem.Line-linesBeforeBody, ""
		text += problem.Error() + "\n"
	}
	return text
}

func counts(stats pipeline.Stats) string {
	var lines []string
	for _, node := range stats.Nodes {
		for _, count := range node.BadValues {
			if node.Name == "node" {
				lines = append(lines, count.String()+"\n")
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
