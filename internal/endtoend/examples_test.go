package endtoend

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

// example is a job in the examples folder whose bundle is trained on a public data set.
type example struct {
	job, model, data, label, from, to string
	classes, kept                     []string
	// The rows after the first trainedOn are sent, and must be labelled with at least that accuracy.
	trainedOn int
	accuracy  float64
}

func TestExamplesLabelRawRowsFromATopic(t *testing.T) {
	h := newHarness(t)
	require.NoError(t, os.CopyFS(filepath.Join(h.dir, "examples"), os.DirFS(testenv.Root(t, "examples"))))
	for _, e := range []example{
		{ // to answer "<=50K" always would be right for 76%
			job: "income.yaml", model: "income.windrow", data: "adult", label: "income_over_50k", from: "adults", to: "incomes",
			classes: []string{"<=50K", ">50K"}, kept: []string{"age", "occupation", "income_over_50k"}, trainedOn: 32561, accuracy: 0.86,
		},
		{ // and "ham" for 87%
			job: "spam.yaml", model: "spam.windrow", data: "sms_spam", label: "spam", from: "messages", to: "verdicts",
			classes: []string{"ham", "spam"}, kept: []string{"text", "spam"}, trainedOn: 4000, accuracy: 0.96,
		},
	} {
		t.Run(e.job, func(t *testing.T) { e.check(t, h) })
	}
}

func (e example) check(t *testing.T, h *harness) {
	all := csvLines(t, e.data)
	header, sent := all[:1], all[1+e.trainedOn:]
	write := func(name string, rows []string) string {
		path := filepath.Join(h.dir, name)
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(slices.Concat(header, rows), "\n")), 0o600))
		return path
	}
	bundle := filepath.Join(h.dir, "examples", "models", e.model)
	require.NoError(t, command(t, h.windrow, "train", write("train.csv", all[1:1+e.trainedOn]), "--label", e.label,
		"--class-names", strings.Join(e.classes, ","), "--out", bundle, "--folds", "0", "--set", "n_estimators=60").Run())

	require.NoError(t, h.producer(t, e.from, strings.NewReader(strings.Join(keyed(sent), ""))).Run())
	job := command(t, h.windrow, "run", filepath.Join(h.dir, "examples", e.job))
	job.Env = append(os.Environ(), "BROKERS="+h.brokers, "STOP_AT_END=true")
	require.NoError(t, job.Run())
	fromTopic, err := command(t, h.kcat, "-C", "-b", h.brokers, "-t", e.to, "-e", "-q").Output()
	require.NoError(t, err)
	fromFile, err := command(t, h.windrow, "score", "--model", bundle, "--emit", "label,prediction",
		"--keep", strings.Join(e.kept, ","), write("sent.csv", sent)).Output()
	require.NoError(t, err)

	results := slices.Sorted(slices.Values(lines(fromTopic)))
	require.Len(t, results, len(sent))
	require.True(t, slices.Equal(results, slices.Sorted(slices.Values(lines(fromFile)))), "the topic's rows score otherwise than the file's")
	right := 0
	for _, result := range results {
		var row map[string]any
		require.NoError(t, json.Unmarshal([]byte(result), &row))
		likeliest := 0
		if row["prediction"].(float64) > 0.5 {
			likeliest = 1
		}
		require.Equal(t, e.classes[likeliest], row["label"])
		if row[e.label] == float64(likeliest) {
			right++
		}
	}
	accuracy := float64(right) / float64(len(sent))
	t.Logf("accuracy %.4f on %d rows", accuracy, len(sent))
	require.GreaterOrEqual(t, accuracy, e.accuracy)
}
