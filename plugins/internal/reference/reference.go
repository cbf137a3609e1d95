// Package reference gives the plugins' tests a bundle, messages for it, and what a Windrow job makes of those.
package reference

import (
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

// Bundle saves a random classifier, and returns its path. It reads amount, size, colour, at and note.
func Bundle(t testing.TB, seed uint64) string {
	m, err := model.NewBundle(randbundle.Parts(t, rand.New(rand.NewPCG(seed, 0))))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "model.windrow")
	require.NoError(t, m.Save(path))
	return path
}

// Messages returns rows for any [Bundle], whose ids count from 0. They have gaps, stray text and unseen categories.
func Messages(count int) []string {
	return lines(randbundle.Rows(rand.New(rand.NewPCG(1, 1)), count, true))
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// Job returns the JSON lines that one operator makes of some messages, in a job from file to file.
func Job(t testing.TB, kind pipeline.Kind, settings map[string]any, messages []string) []string {
	dir, registry := t.TempDir(), pipeline.NewRegistry()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(strings.Join(messages, "\n")), 0o600))
	require.NoError(t, registry.Add(file.SourceKind(), kind, file.SinkKind()))
	job := pipeline.Job{Name: "reference", Dir: dir, Nodes: []pipeline.Node{
		{Name: "in", Kind: "file_source", Settings: map[string]any{"path": "in.jsonl"}},
		{Name: "operator", Kind: kind.Name, From: []string{"in"}, Settings: settings},
		{Name: "out", Kind: "file_sink", From: []string{"operator"}, Settings: map[string]any{"path": "out.jsonl"}},
	}}
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	require.NoError(t, plan.Run(t.Context()))
	out, err := os.ReadFile(filepath.Join(dir, "out.jsonl"))
	require.NoError(t, err)
	require.Len(t, lines(string(out)), len(messages))
	return lines(string(out))
}
