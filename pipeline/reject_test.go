package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

const cardNumber = "card 4111-1111-1111-1111"

func TestFailStopsExactlyAtTheFirstBadRecord(t *testing.T) {
	for _, batch := range []int{1, 7, 42, 1000} {
		w := newWorld(t)
		w.fill("in", 200)
		w.topics["in"][0][42], w.topics["in"][0][44] = []byte(cardNumber), nil
		for range 2 { // a job that is restarted again and again repeats nothing
			err := w.plan(line, fmt.Sprint("batch: ", batch)).Run(t.Context())
			require.EqualError(t, err, `node "in": in partition 0 offset 42: not a number (set on_error to go past bad records)`)
			assert.ErrorIs(t, err, errNotANumber)
			assert.Equal(t, upTo(42), column(w.durable["out"], 0, "value"))
			assert.Equal(t, int64(42), w.committed[firstPartition])
			assert.Empty(t, w.finished)
		}
	}
}

func TestFailLosesNothingOfOtherPartitions(t *testing.T) {
	for range 50 {
		w := newWorld(t)
		w.fill("in", 60, 60, 60)
		w.topics["in"][1][20] = nil
		require.Error(t, w.plan(line, "batch: 3").Run(t.Context()))
		require.NoError(t, w.plan(line, "on_error: skip").Run(t.Context()))
		assert.Equal(t, upTo(60), column(w.durable["out"], 0, "value"))
		assert.Len(t, column(w.durable["out"], 1, "value"), 59)
		assert.Equal(t, upTo(60), column(w.durable["out"], 2, "value"))
	}
}

func TestSkipCountsAndLogsSparingly(t *testing.T) {
	w := newWorld(t)
	w.fill("in", 1000)
	for i := 1; i < 1000; i += 2 {
		w.topics["in"][0][i] = []byte(cardNumber)
	}
	run := w.plan(line, "on_error: skip").Start(t.Context())
	require.NoError(t, run.Wait())

	assert.Len(t, w.durable["out"], 500)
	assert.Equal(t, pipeline.NodeStats{Name: "in", Kind: "topic", Role: pipeline.RoleSource, RowsIn: 1000, RowsOut: 500, Rejected: 500, Progress: 1}, run.Stats().Nodes[0])
	logs := w.logs.String()
	assert.Contains(t, logs, `msg="bad record" node=in at="in partition 0 offset 1" cause="not a number" count=1`)
	assert.Contains(t, logs, `msg="bad records were skipped" node=in count=500`)
	assert.Equal(t, 11, strings.Count(logs, "\n"))
	assert.NotContains(t, logs, "4111-")
}

func TestDeadLettersKeepTheBytes(t *testing.T) {
	w := newWorld(t)
	w.topics["in"] = [][][]byte{nil, {[]byte("0"), []byte(cardNumber), {0xff, 0, 'a'}, nil, {}, []byte("1")}}
	require.NoError(t, w.plan(`
nodes:
  in: {topic: {batch: 2, on_error: {dead_letter: checked}}}
  out: {from: in, store: {}}
  checked: {copy: {needs: value_base64}}
  rejected: {from: checked, store: {}}
`).Run(t.Context()))

	letter := func(offset int64, value, base64 any) row {
		return row{
			"source": "in", "stream": "in", "partition": int64(1), "offset": offset, "line": nil, "error": "not a number",
			"key": "k", "key_base64": nil, "value": value, "value_base64": base64, "headers_base64": nil,
		}
	}
	assert.Equal(t, []row{letter(1, cardNumber, nil), letter(2, nil, "/wBh"), letter(3, nil, nil), letter(4, "", nil)}, w.durable["rejected"])
	assert.Equal(t, upTo(2), column(w.durable["out"], 1, "value"))
	assert.Contains(t, w.logs.String(), "count=4 dead_letter=checked")
	assert.NotContains(t, w.logs.String(), "4111-")
}
