package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompletionKnowsValuesAndFiles(t *testing.T) {
	const none, files, directories, filtered = ":4", ":0", ":16", ":8"
	for line, want := range map[string]string{
		"score --kernel avx":      "avx2 avx512 " + none,
		"score --emit margin,lea": "margin,leaves " + none,
		"run --log-level w":       "warn " + none,
		"consume --topic ":        none,
		"consume --job ":          "yaml yml " + filtered,
		"score --model ":          files,
		"train --fold-dir ":       directories,
		"lint a.yaml ":            "yaml yml " + filtered,
		"run a.yaml ":             none,
		"model publish ":          directories,
		"model publish store ":    files,
		"produce ":                strings.Join(dataFiles, " ") + " " + filtered,
		"completion f":            "fish " + none,
	} {
		root, out := newRootCommand(), new(strings.Builder)
		root.SetOut(out)
		root.SetErr(out)
		root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...))
		require.NoError(t, root.Execute())
		assert.Equal(t, want, strings.Join(strings.Fields(out.String()), " "), line)
	}
}

func TestCompletionAgreesWithTheFlagsHelp(t *testing.T) {
	listing, seen := regexp.MustCompile(`: (\w+(, | or ))+\w+$`), map[string]bool{}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			seen[f.Name] = true
			listed := listing.FindString(strings.ReplaceAll(f.Usage, " (the default)", ""))
			if words := strings.Fields(strings.NewReplacer(":", "", ",", "", " or ", " ").Replace(listed)); len(words) > 0 && choicesOf(f.Name) != nil {
				assert.ElementsMatch(t, words, choicesOf(f.Name), "%s --%s", cmd.CommandPath(), f.Name)
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand())
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(flagChoices)), maps.Keys(flagSettings)) {
		assert.True(t, seen[name], "no command has --%s", name)
		assert.NotEmpty(t, choicesOf(name), name)
	}
}
