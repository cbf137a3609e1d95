package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

//go:generate go test -run TestReferenceIsCurrent -update

var update = flag.Bool("update", false, "rewrite docs/reference.md")

const referenceHead = `<!-- Generated from the node declarations by "go generate ./cmd/windrow". Do not edit. -->
# Job reference

Every setting of a job file. [jobs.md](jobs.md) explains how jobs are written and run, and [cli.md](cli.md) the commands.

`

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestReferenceIsCurrent(t *testing.T) {
	registry, err := newRegistry()
	require.NoError(t, err)
	var want strings.Builder
	want.WriteString(referenceHead)
	require.NoError(t, registry.WriteReference(&want))
	path := testenv.Root(t, "docs", "reference.md")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want.String()), 0o666))
	}
	assert.Equal(t, want.String(), readText(t, path), "run go generate ./cmd/windrow")
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual := readText(t, testenv.Root(t, "docs", "cli.md"))
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() && cmd.Name() != "help" {
			assert.Contains(t, cmd.Example, cmd.CommandPath())
			assert.True(t, strings.Contains(manual, cmd.CommandPath()), "docs/cli.md lacks %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			assert.True(t, strings.Contains(manual, "--"+f.Name), "docs/cli.md lacks %s --%s", cmd.CommandPath(), f.Name)
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand())
}

func TestEveryExampleJobIsRun(t *testing.T) {
	scripts, err := filepath.Glob(filepath.Join("testdata", "script", "*.txtar"))
	require.NoError(t, err)
	var script string
	for _, path := range scripts {
		script += readText(t, path)
	}
	onPublicData := readText(t, testenv.Root(t, "internal", "endtoend", "examples_test.go"))
	jobs, err := filepath.Glob(testenv.Root(t, "examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, jobs)
	for _, job := range jobs {
		name := filepath.Base(job)
		if strings.HasSuffix(name, ".test.yaml") { // jobtest.txtar runs them all
			continue
		}
		assert.True(t, strings.Contains(script, "exec windrow run examples/"+name) || strings.Contains(onPublicData, `job: "`+name), name)
	}
}
