package benthos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/plugins/internal/reference"
)

func example(t *testing.T, name string) string { return testenv.Root(t, "examples", name) }

func TestResultsAreThoseOfAJobOnAnyThread(t *testing.T) {
	path, messages := reference.Bundle(t, 1), reference.Messages(300)
	scores := reference.Job(t, operators.ScoreKind(), map[string]any{
		"model": path, "keep": "id", "emit": []string{"prediction", "label"}, "shadow": map[string]any{"model": path}}, messages)
	s := start(t, `[windrow_score: {model: %q, keep: [id], emit: [prediction, label], shadow: {model: %[1]q}}]`, path)
	assert.Equal(t, scores, show(s.send(batchOf(messages))))
	assert.ElementsMatch(t, scores, show(s.sendSideBySide(messages, 7)))

	features := reference.Job(t, operators.TransformKind(), map[string]any{"path": path, "keep": "id"}, messages)
	s = start(t, `[windrow_transform: {path: %q, keep: [id]}]`, path)
	assert.ElementsMatch(t, features, show(s.sendSideBySide(messages, 7)))
}

func TestScoreReadsWhatTransformAdds(t *testing.T) {
	messages := readLines(t, example(t, "payments.jsonl"))
	columns := []string{"amount", "merchant", "channel", "hour", "km_from_home", "idle_minutes", "account_days"}
	metadata, trees := example(t, "models/fraud-dlr.meta"), example(t, "models/fraud-dlr.json")
	features := reference.Job(t, operators.TransformKind(), map[string]any{"path": metadata, "columns": columns, "keep": "id"}, messages)
	var names []string
	for _, member := range strings.Split(strings.Trim(features[0], "{}"), ",")[1:] {
		names = append(names, strings.Split(member, `"`)[1])
	}
	want := reference.Job(t, operators.ScoreKind(), map[string]any{"model": trees, "features": names, "keep": "id"}, features)

	s := start(t, `[windrow_transform: {path: %q, columns: [%s], keep: [id]}, windrow_score: {model: %q, features: ["%s"], keep: [id]}]`,
		metadata, strings.Join(columns, ", "), trees, strings.Join(names, `", "`))
	assert.Equal(t, want, show(s.send(batchOf(messages))))
}

func TestABadMessageIsFlaggedAndGoesOnUnchanged(t *testing.T) {
	texts := []string{`{"id":9007199254740993,"merchant":"zoo"}`, `{"amount":"4111-1111"}`, `[1]`, `{"b":1.50,"a":{}}`}
	score := fmt.Sprintf(`windrow_score: {model: %q, emit: [label]}`, example(t, "models/fraud.json"))
	s, batch := start(t, "[%s]", score), batchOf(texts)
	for i, message := range batch {
		message.MetaSetMut("offset", i)
	}
	received := s.send(batch)
	assert.Equal(t, []string{
		`{"id":9007199254740993,"merchant":"zoo","label":1}`,
		`{"amount":"4111-1111"} ! byte 10: column "amount": not a number`,
		`[1] ! byte 1: expected a JSON object`,
		`{"b":1.50,"a":{},"label":1}`,
	}, show(received))
	for i, message := range received {
		offset, _ := message.MetaGetMut("offset")
		assert.Equal(t, i, offset)
	}
	s.stop()
	assert.EqualValues(t, 2, s.count("processor_error"))
	assert.EqualValues(t, 1, s.count("windrow_bad_values", "merchant", "unseen"))
	assert.Regexp(t, `level=WARN msg="bad values".* counts="merchant: 1 unseen"`, s.logged())
	assert.NotContains(t, s.logged(), "4111")

	s = start(t, `[try: [%s, mapping: root = this.label], catch: [mapping: 'root = "caught " + content().string()']]`, score)
	assert.Equal(t, []string{"1", "caught " + texts[1], "caught [1]", "1"}, show(s.send(batchOf(texts))))
}

func TestAStructuredMessageKeepsItsTypes(t *testing.T) {
	at, message := time.Unix(1700000000, 5), service.NewMessage(nil)
	original := map[string]any{"at": at, "raw": []byte{0xff}, "id": uint64(1<<64 - 1), "amount": 16.93, "label": "old"}
	message.SetStructured(original)
	s := start(t, `[windrow_score: {model: %q, emit: [label], keep: [at, raw, id]}]`, example(t, "models/fraud.json"))
	got, err := s.send(service.MessageBatch{message})[0].AsStructured()
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"at": at, "raw": []byte{0xff}, "id": uint64(1<<64 - 1), "label": json.Number("0")}, got)
	assert.Equal(t, "old", original["label"])
}

// construct makes a processor outside a stream.
func construct(t *testing.T, c component, config string, args ...any) (*processor, error) {
	conf, err := c.spec.Fields(configFields(c.fields)...).ParseYAML(fmt.Sprintf(config, args...), nil)
	require.NoError(t, err)
	return newProcessor(c, conf, service.MockResources())
}

func TestABatchMayFollowAnotherThreadsClose(t *testing.T) {
	p, err := construct(t, scoreComponent(nil), `{model: %q, emit: [label]}`, example(t, "models/fraud.json"))
	require.NoError(t, err)
	require.NoError(t, p.Close(t.Context()))
	require.NoError(t, p.Close(t.Context()))
	batches, err := p.ProcessBatch(t.Context(), batchOf([]string{`{}`}))
	require.NoError(t, err)
	assert.Equal(t, []string{`{"label":1}`}, show(batches[0]))
	require.NoError(t, p.Close(t.Context()))
	assert.Nil(t, p.step)
}

const learning = `{store: %q, state_dir: %q, label: big, schema: {x: float64, big: bool}, settings: {n_estimators: 5}}`

func labelled(count int) (texts []string) {
	r := rand.New(rand.NewPCG(1, 2))
	for range count {
		x := r.Float64()
		texts = append(texts, fmt.Sprintf(`{"x":%v,"big":%v}`, x, x > 0.5))
	}
	return texts
}

func TestScoreSwapsToWhatTrainPublishes(t *testing.T) {
	store, rows, probes := t.TempDir(), labelled(600), []string{`{"x":0.1}`, `{"x":0.9}`}
	scorer := start(t, `[windrow_score: {store: %q, poll: 5ms, schema: {x: float64}}]`, store)
	assert.Equal(t, []string{`{"x":0.1,"prediction":null}`, `{"x":0.9,"prediction":null}`}, show(scorer.send(batchOf(probes))))

	learner := start(t, "[windrow_train: "+learning+"]", store, "")
	assert.ElementsMatch(t, rows, show(learner.sendSideBySide(rows, 20)))
	assert.Equal(t, []string{`{"x":1} ! the label is missing, or does not suit the task`, rows[0]},
		show(learner.send(batchOf([]string{`{"x":1}`, rows[0]}))))
	learner.stop()
	assert.Equal(t, 1, strings.Count(learner.logged(), "stopped learning"), "one learner serves all threads")
	assert.Regexp(t, `"stopped learning".* rows=601 malformed=1`, learner.logged())

	want := reference.Job(t, operators.ScoreKind(), map[string]any{"store": store}, probes)
	require.Eventually(t, func() bool { return assert.ObjectsAreEqual(want, show(scorer.send(batchOf(probes)))) }, patience, 5*time.Millisecond)
	var low, high struct{ Prediction float64 }
	require.NoError(t, json.Unmarshal([]byte(want[0]), &low))
	require.NoError(t, json.Unmarshal([]byte(want[1]), &high))
	assert.Less(t, low.Prediction, 0.5)
	assert.Greater(t, high.Prediction, 0.5)
}

func TestABatchThatHasGoneOnSurvivesACrash(t *testing.T) {
	// So few rows start no training, so the directory is at rest, and its copy is what a crash would leave.
	state, crashed, rows := t.TempDir(), filepath.Join(t.TempDir(), "state"), labelled(50)
	start(t, "[windrow_train: "+learning+"]", t.TempDir(), state).sendSideBySide(rows[:40], 10)
	require.NoError(t, os.CopyFS(crashed, os.DirFS(state)))

	s := start(t, "[windrow_train: "+learning+"]", t.TempDir(), crashed)
	s.send(batchOf(rows[40:]))
	s.stop()
	assert.Regexp(t, `"stopped learning".* rows=50`, s.logged())
}

func TestABatchThatCannotBeSavedIsFlagged(t *testing.T) {
	state, rows := filepath.Join(t.TempDir(), "state"), labelled(3)
	s := start(t, "[windrow_train: "+learning+"]", t.TempDir(), state)
	s.send(batchOf(rows[:1]))
	require.NoError(t, os.Rename(state, state+".away"))
	require.NoError(t, os.WriteFile(state, nil, 0o600))
	assert.Error(t, s.send(batchOf(rows[1:2]))[0].GetError())

	require.NoError(t, os.Remove(state))
	require.NoError(t, os.Rename(state+".away", state))
	assert.Equal(t, rows[1:], show(s.send(batchOf(rows[1:]))))
	s.stop()
	assert.Regexp(t, `(?s)cannot learn from a batch.*"stopped learning"[^\n]* rows=3`, s.logged())
}
