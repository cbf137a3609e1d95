package compat_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/compat"
)

// harmless and addition stand in for the line that breaks, in a change that should break nothing.
const harmless, addition = "harmless", "addition"

// judge records one state, and requires the verdict on another. A break is named by a line of the message.
func judge(t *testing.T, before, after []compat.Fact, verdict string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "listing.txt")
	require.ErrorContains(t, compat.Check(path, before), "is behind")
	require.NoError(t, compat.Record(path, before))
	require.NoError(t, compat.Check(path, before))
	switch verdict {
	case harmless:
		require.NoError(t, compat.Check(path, after))
	case addition:
		require.ErrorContains(t, compat.Check(path, after), "is behind")
		require.NoError(t, compat.Record(path, after))
		require.NoError(t, compat.Check(path, after))
	default:
		for _, err := range []error{compat.Check(path, after), compat.Record(path, after)} {
			require.ErrorContains(t, err, "this breaks")
			breaks, _, _ := strings.Cut(err.Error(), "beside these")
			require.Contains(t, breaks, "\n"+verdict)
		}
		require.NoError(t, compat.Check(path, before), "the listing is as it was")
	}
}

func TestAListingMayHaveWindowsLineEndsButNotBeEmpty(t *testing.T) {
	path := filepath.Join(t.TempDir(), "listing.txt")
	require.NoError(t, os.WriteFile(path, []byte("a\r\nb\r\n"), 0o600))
	assert.NoError(t, compat.Check(path, []compat.Fact{{Line: "b"}, {Line: "a"}}))
	assert.ErrorContains(t, compat.Record(path+".new", nil), "nothing was found")
}

func TestChangesToCommands(t *testing.T) {
	list := func(change func(run *cobra.Command)) []compat.Fact {
		root, run := &cobra.Command{Use: "tool"}, &cobra.Command{Use: "run JOB"}
		root.AddCommand(run)
		run.Flags().IntP("workers", "w", 4, "how many")
		change(run)
		return compat.Commands(root)
	}
	needing := func(cmd *cobra.Command) *cobra.Command {
		cmd.Flags().String("key", "", "")
		require.NoError(t, cmd.MarkFlagRequired("key"))
		return cmd
	}
	for _, c := range []struct {
		verdict string
		change  func(*cobra.Command)
	}{
		{harmless, func(run *cobra.Command) { run.Use, run.Flag("workers").Usage = "run FILE", "other words" }},
		{addition, func(run *cobra.Command) { run.Flags().Bool("quiet", false, "") }},
		{addition, func(run *cobra.Command) { run.Parent().AddCommand(needing(&cobra.Command{Use: "new"})) }},
		{"- tool run is a command", func(run *cobra.Command) { run.Use = "start" }},
		{`- tool run --workers is int, by default "4"`, func(run *cobra.Command) { run.Flag("workers").DefValue = "8" }},
		{"- tool run --workers is also -w", func(run *cobra.Command) { run.Flag("workers").Shorthand = "" }},
		{"+ tool run --key is required", func(run *cobra.Command) { needing(run) }},
	} {
		judge(t, list(func(*cobra.Command) {}), list(c.change), c.verdict)
	}
}

func TestAFixtureIsNeverRewrittenOrDropped(t *testing.T) {
	list := func(files ...string) []compat.Fact {
		root := fstest.MapFS{}
		for _, file := range files {
			name, content, _ := strings.Cut(file, "=")
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
		facts, err := compat.Fixtures(root, "state*")
		require.NoError(t, err)
		return facts
	}
	before := list("state1/head=a", "state1/log=b")
	judge(t, before, list("state1/head=a", "state1/log=b", "notes=c"), harmless)
	judge(t, before, list("state1/head=a", "state1/log=b", "state2=c"), addition)
	judge(t, before, list("state1/head=a", "state1/log=c"), "- state1/log ")
	judge(t, before, list("state1/log=b"), "- state1/head ")
	_, err := compat.Fixtures(fstest.MapFS{}, "state*")
	assert.EqualError(t, err, "no fixture matches state*")
}
