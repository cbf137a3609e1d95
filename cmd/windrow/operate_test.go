//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const learningJob = `
name: learn
nodes:
  in: {file_source: {path: "-", schema: {x: float64, y: bool}, on_error: skip}}
  scored: {from: in, score: {store: models, poll: 10ms, device: cpu, emit: [prediction, model_version]}}
  learner: {from: in, train: {store: models, poll: 10ms, label: y, task: binary, interval: 50ms}}
  watched: {from: scored, monitor: {store: models, label: y, every: 100}}
  out: {from: watched, file_sink: {path: quality.jsonl}}
`

func logEntry(t *testing.T, line string) (entry map[string]any) {
	require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
	for _, key := range []string{"time", "level", "msg"} {
		require.Contains(t, entry, key)
	}
	return entry
}

func TestALearningJobShowsItsLifeOverHTTPAndLogsJSON(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	job, token := filepath.Join(dir, "job.yaml"), filepath.Join(dir, "token")
	require.NoError(t, os.WriteFile(job, []byte(learningJob), 0o600))
	require.NoError(t, os.WriteFile(token, []byte("sesame\n"), 0o600))
	p := start(t, "run", job, "--listen", "0", "--token-file", token, "--log-format", "json")
	url := logEntry(t, readLine(t, p.stderr))["url"].(string)
	logged := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(p.stderr)
		logged <- text
	}()

	await := func(path, pattern string, meanwhile func()) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+path, nil)
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer sesame")
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			body, err := io.ReadAll(response.Body)
			require.NoError(t, response.Body.Close())
			if require.NoError(t, err); regexp.MustCompile(pattern).Match(body) {
				return
			}
			require.True(t, time.Now().Before(deadline), "%s lacks %s:\n%s", path, pattern, body)
			meanwhile()
		}
	}
	feed := func() {
		var rows strings.Builder
		for i := range 200 {
			fmt.Fprintf(&rows, `{"x": %d, "y": %t}`+"\n", i%10, i%10 > 4)
		}
		_, err := io.WriteString(p.stdin, rows.String()+`{"x": "4111-1111"}`+"\n")
		require.NoError(t, err)
	}
	await("/readyz", "^scored: has no model\n$", func() {})
	await("/readyz", "^ok\n$", feed)
	for _, series := range []string{
		`windrow_node_errors_total{node="in",type="rejected"} [1-9]`,
		`windrow_train_checkpoints_total{node="learner",result="promoted"} [1-9]`,
		`windrow_train_candidate_metric{metric="logloss",node="learner"} `,
		`windrow_scores_count{node="scored",role="serving"} [1-9]`,
		`windrow_model_quality{metric="auc",model_version="\w{12}",node="watched",role="live"} `,
		`windrow_feature_drifted{feature="x",node="watched"} `,
	} {
		await("/metrics", series, feed)
	}
	await("/page/state", "4111-1111", func() {})

	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	log := string(<-logged)
	require.NoError(t, p.Wait(), log)
	var last map[string]any
	for line := range strings.Lines(log) {
		last = logEntry(t, line)
	}
	assert.Equal(t, "job ended", last["msg"])
	assert.IsType(t, 0.5, last["elapsed"])
	assert.NotContains(t, log, "4111-1111")
}
