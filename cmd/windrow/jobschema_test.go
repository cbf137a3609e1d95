package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/cmd/windrow/internal/jobtest"
	"github.com/windrowml/windrow/internal/testenv"
)

//go:generate go test -run TestJobSchemaIsCurrent -update

func jobSchema(t *testing.T) string {
	root, out := newRootCommand(), new(strings.Builder)
	root.SetOut(out)
	root.SetArgs([]string{"schema", "--job"})
	require.NoError(t, root.Execute())
	return out.String()
}

func TestJobSchemaIsCurrent(t *testing.T) {
	path, want := testenv.Root(t, "docs", "job.schema.json"), jobSchema(t)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o666))
	}
	assert.True(t, want == readText(t, path), "run go generate ./cmd/windrow")
}

func TestJobSchemaTellsGoodJobsFromBadInAValidator(t *testing.T) {
	python := testenv.Python(t, "jsonschema", "yaml")
	node := func(body string) string { return "nodes:\n  n:\n    " + strings.ReplaceAll(body, "\n", "\n    ") }
	const source = "file_source: {path: a.csv, %s}"
	isValid := map[string]bool{
		node(fmt.Sprintf(source, `header: "${H:-true}", batch_rows: "${N}", on_error: {dead_letter: d}, schema: null`)): true,
		"x-a: &a {path: 7}\nworkers: '2'\ncheckpoint_interval: 1h30m\n" + node("file_sink: {<<: *a}"):                   true,
		node("select:"): true,

		"name: empty":                             false,
		"wrokers: 1\n" + node("select: {}"):       false,
		"nodes: {a.b: {select: {}}}":              false,
		node("from: a"):                           false,
		node("selekt: {}"):                        false,
		node("select: {}\nfilter: {where: x}"):    false,
		node("filter: {}"):                        false,
		node("filter:"):                           false,
		node("from: a\nfile_source: {path: a}"):   false,
		node("score: {poll: 30}"):                 false,
		node("score: {canary: {fraction: 2}}"):    false,
		node("select: {keep: {a: b}}"):            false,
		node("derive: {columns: '${ALL}'}"):       false,
		node(fmt.Sprintf(source, "pth: a")):       false,
		node(fmt.Sprintf(source, "header: $H")):   false,
		node(fmt.Sprintf(source, "schema: [id]")): false,

		node(fmt.Sprintf(source, "batch_rows: 0")):       false,
		node(fmt.Sprintf(source, "batch_rows: many")):    false,
		node(fmt.Sprintf(source, "infer_from: middle")):  false,
		node(fmt.Sprintf(source, "on_error: {dead: d}")): false,
	}
	examples, err := filepath.Glob(testenv.Root(t, "examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, path := range examples {
		isValid[readText(t, path)] = !jobtest.IsTestFile(path)
	}
	registry, err := newRegistry()
	require.NoError(t, err)
	for _, kind := range registry.Kinds() {
		for _, example := range kind.Examples {
			isValid[node(example)] = true
		}
	}

	request, err := json.Marshal(map[string]any{"schema": json.RawMessage(jobSchema(t)), "jobs": isValid})
	require.NoError(t, err)
	validate := exec.Command(python, filepath.Join("testdata", "validate_jobs.py"))
	validate.Stdin, validate.Stderr = strings.NewReader(string(request)), t.Output()
	answer, err := validate.Output()
	require.NoError(t, err)
	var faults map[string]string
	require.NoError(t, json.Unmarshal(answer, &faults))
	require.Len(t, faults, len(isValid))
	for job, fault := range faults {
		assert.Equal(t, isValid[job], fault == "", "%s\n%s", job, fault)
	}
}
