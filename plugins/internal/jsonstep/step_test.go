package jsonstep

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/plugins/internal/reference"
)

func open(t testing.TB, kind pipeline.Kind, o Options) *Step {
	o.Logger = slog.New(slog.DiscardHandler)
	s, err := Open(t.Context(), kind, o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func openFraud(t testing.TB, keep []string) *Step {
	return open(t, operators.ScoreKind(), Options{Keep: keep, Settings: map[string]any{
		"model": testenv.Root(t, "examples", "models", "fraud.json"), "emit": "label"}})
}

// apply returns each message as it would go on, or its error.
func apply(t testing.TB, s *Step, messages ...string) (out []string) {
	var texts [][]byte
	for _, message := range messages {
		texts = append(texts, []byte(message))
	}
	outcomes, err := s.Apply(t.Context(), texts)
	require.NoError(t, err)
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			out = append(out, "error: "+outcome.Err.Error())
		} else {
			out = append(out, string(s.Merge(texts[i], outcome.Results)))
		}
	}
	return out
}

func TestResultsAreThoseOfAJob(t *testing.T) {
	messages := reference.Messages(100)
	for seed := range uint64(6) {
		path := reference.Bundle(t, seed)
		for _, c := range []struct {
			kind     pipeline.Kind
			settings map[string]any
		}{
			{operators.ScoreKind(), map[string]any{"model": path, "emit": []string{"prediction", "label", "model_version"}}},
			{operators.TransformKind(), map[string]any{"path": path, "prefix": "x_"}},
		} {
			kept := apply(t, open(t, c.kind, Options{Settings: c.settings, Keep: []string{"id"}}), messages...)
			whole := apply(t, open(t, c.kind, Options{Settings: c.settings}), messages...)
			c.settings["keep"] = "id"
			require.Equal(t, reference.Job(t, c.kind, c.settings, messages), kept, "seed %d", seed)
			for i, message := range messages {
				_, results, _ := bytes.Cut([]byte(kept[i]), []byte(","))
				require.Equal(t, message[:len(message)-1]+","+string(results), whole[i], "seed %d", seed)
			}
		}
	}
}

func TestEachMessageHasItsOwnOutcome(t *testing.T) {
	const notOne = "error: the message is not one JSON object"
	var messages, want []string
	for _, c := range [][2]string{
		{`{}`, `{"label":1}`},
		{`{"z":18446744073709551617,"a":0.10000000000000000000001e0}`, `{"z":18446744073709551617,"a":0.10000000000000000000001e0,"label":1}`},
		{`[{"amount":1}]`, notOne},
		{"\ufeff {\n \"a\" : [1, {\"label\": 2}] ,\n \"amount\": NaN }\r\n", `{"a" : [1, {"label": 2}],"amount": NaN,"label":1}`},
		{`{"amount":1} {"amount":2}`, notOne},
		{`{"label":"old","s":"\\\",}","l\u0061bel":null}`, `{"s":"\\\",}","label":1}`},
		{`{"amount":1} []`, notOne},
		{`{"amount":"4111 1111"}`, `error: byte 10: column "amount": not a number`},
		{`[]`, notOne},
		{`{"id":7}`, `{"id":7,"label":1}`},
	} {
		messages, want = append(messages, c[0]), append(want, c[1])
	}
	assert.Equal(t, want, apply(t, openFraud(t, nil), messages...))
	assert.Equal(t, []string{`{"label":1}`}, apply(t, openFraud(t, []string{}), `{"id":1}`))
	assert.Equal(t, []string{`{"b":1,"a":3,"label":0}`}, apply(t, openFraud(t, []string{"a", "b", "c"}), `{"b":1,"amount":2,"a":3}`))
}

func TestBadValuesAreCountedOnce(t *testing.T) {
	s := openFraud(t, nil)
	unseen := func(count int64) pipeline.BadValueCount {
		return pipeline.BadValueCount{Column: "merchant", Cause: pipeline.CauseUnseen, Count: count}
	}
	apply(t, s, `{"merchant":"zoo"}`, `{"merchant":"zoo"}`)
	assert.Contains(t, s.NewBadValues(), unseen(2))
	assert.Empty(t, s.NewBadValues())
	apply(t, s, `{"merchant":"zoo"}`)
	assert.Contains(t, s.NewBadValues(), unseen(1))
}

func TestWrongOptionsAreRefused(t *testing.T) {
	fraud := map[string]any{"model": testenv.Root(t, "examples", "models", "fraud.json")}
	for want, o := range map[string]Options{
		"schema is required":                  {Settings: map[string]any{"store": t.TempDir()}},
		`keep: "prediction" is also a result`: {Settings: fraud, Keep: []string{"prediction"}},
		`schema: `:                            {Settings: fraud, Schema: map[string]string{"amount": "money"}},
		`did you mean "amout"`:                {Settings: fraud, Schema: map[string]string{"amout": "float64"}},
	} {
		_, err := Open(t.Context(), operators.ScoreKind(), o)
		assert.ErrorContains(t, err, want)
	}
}

// FuzzMerge holds Merge to what encoding/json reads.
func FuzzMerge(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":[{"label":1},"]"],"label":2 , "\u0061\\":"\""}`, `{"a":NaN}`, `{"a":1,}`, ``} {
		f.Add(seed)
	}
	s := openFraud(f, nil)
	f.Fuzz(func(t *testing.T, message string) {
		out := []byte(apply(t, s, message)[0])
		var before, after map[string]json.RawMessage
		if out[0] != '{' || !utf8.ValidString(message) || json.Unmarshal([]byte(message), &before) != nil {
			return
		}
		require.NoError(t, json.Unmarshal(out, &after))
		require.Contains(t, []string{"0", "1"}, string(after["label"]))
		before["label"] = after["label"]
		require.Equal(t, before, after)
	})
}
