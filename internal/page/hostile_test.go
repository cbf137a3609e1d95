package page

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

// hostile follows a word with markup, quotes, a right-to-left override, other controls and a long unbroken run.
// It has no dot, which a node's name may not have.
func hostile(word string) string {
	return word + "<img src=x onerror=alert(1)>\"'`&amp;\u202e</script>\x1b[31m\u2066\x00" + strings.Repeat("W", 600)
}

// runHostileJob trains a model on hostile columns, categories and classes, and returns the history of a job that then
// scores, monitors and trains on drifted rows and bad records. The store's version numbered refused has a hostile reason and error.
func runHostileJob(t *testing.T) (past *history, refused int) {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(file.SourceKind(), file.SinkKind(), operators.ScoreKind(), operators.TrainKind(), operators.MonitorKind()))
	models := filepath.Join(t.TempDir(), "models")
	number, category, label := hostile("column"), hostile("kind"), hostile("label")
	rows := func(drifted bool) *bytes.Buffer {
		var lines bytes.Buffer
		for i := range 600 {
			row := map[string]any{number: i % 3, category: []string{hostile("category"), "plain"}[i%2], label: hostile("class") + "abc"[i%3:][:1]}
			if drifted {
				row[category] = "plain"
			}
			require.NoError(t, json.NewEncoder(&lines).Encode(row))
		}
		return &lines
	}
	source := pipeline.Node{Name: hostile("source") + "\xff", Kind: "file_source", Settings: map[string]any{
		"path": "-", "format": "json", "on_error": "skip", "schema": map[string]any{number: "float64", category: "string", label: "string"},
	}}
	// It trains only once its input has ended, so that the versions do not depend on timing.
	learner := pipeline.Node{Name: hostile("learner"), Kind: "train", From: []string{source.Name}, Settings: map[string]any{
		"store": models, "label": label, "task": "multiclass", "settings": map[string]any{"n_estimators": "5", "checkpoint_rows": "100000"},
	}}
	run := func(recorder *observe.Recorder, input io.Reader, nodes ...pipeline.Node) {
		job := pipeline.Job{Name: hostile("job") + "\xff", Nodes: nodes}
		plan, err := job.Plan(t.Context(), registry, pipeline.Env{Stdin: input, Stdout: io.Discard, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		require.NoError(t, plan.Start(observe.With(t.Context(), recorder)).Wait())
	}
	run(observe.NewRecorder(), rows(false), source, learner)

	s, err := store.Open(models)
	require.NoError(t, err)
	refusal := store.Entry{Verdict: store.Refused, Reason: hostile("reason"), Folds: []store.Fold{{Candidate: hostile("candidate"), Fold: 1, Error: hostile("error")}}}
	version, err := s.Publish(t.Context(), nil, refusal, 0)
	require.NoError(t, err)
	require.NoError(t, s.Close())

	learner.Settings["approval"] = "manual" // so that one model scores all the rows
	input := rows(true)
	require.NoError(t, json.NewEncoder(input).Encode(map[string]any{number: hostile("text")}))
	input.WriteString("\xff\xfe" + hostile("record") + strings.Repeat("long", 100_000) + "\n")
	recorder := observe.NewRecorder()
	first := recorder.Snapshot()
	first.Time = first.Time.Add(-sampleEvery) // a coarse clock may not move while the job runs
	past = newHistory(first)
	run(recorder, input, source, learner,
		pipeline.Node{Name: hostile("scored"), Kind: "score", From: []string{source.Name}, Settings: map[string]any{"store": models, "emit": []string{"prediction", "model_version"}}},
		pipeline.Node{Name: "__proto__", Kind: "monitor", From: []string{hostile("scored")}, Settings: map[string]any{"store": models, "label": label}},
		pipeline.Node{Name: "תוצאות", Kind: "file_sink", From: []string{"__proto__"}, Settings: map[string]any{"path": "-", "format": "json"}})
	past.add(recorder.Snapshot())
	return past, version.Number
}
