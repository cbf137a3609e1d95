package serve

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/pipeline"
)

// stalled returns a server whose workers have not started.
func stalled(t *testing.T, o Options) (*Server, *batcher) {
	s := open(t, o)
	running := s.batcher.Load()
	close(running.stop)
	running.workers.Wait()
	s.batcher.Store(newBatcher(running.scorer, o.MaxQueue, s.metrics))
	return s, s.batcher.Load()
}

func plainCall(t testing.TB, sc *scorer, query, body string) *call {
	c := newCall()
	c.body.WriteString(body)
	require.NoError(t, parsePlain(sc, httptest.NewRequest(http.MethodPost, "/score"+query, nil), c))
	return c
}

// together queues the calls, then starts one worker, and returns their replies.
func together(t *testing.T, b *batcher, calls ...*call) (replies []string) {
	for _, c := range calls {
		b.queue <- c
	}
	require.NoError(t, b.start(1))
	for _, c := range calls {
		if err := <-c.done; err != nil {
			c.reply = []byte(err.Error())
		}
		replies = append(replies, strings.TrimSpace(string(c.reply)))
	}
	return replies
}

func TestWaitingCallsShareABatchAndABadOneFailsAlone(t *testing.T) {
	s, b := stalled(t, tinyOptions(t, "reasons"))
	const brief = "?emit=prediction"
	large := strings.Repeat(`{"size": 1}`, batchRows)
	replies := together(t, b,
		plainCall(t, b.scorer, brief, `{"size": 6}`),
		plainCall(t, b.scorer, brief, `[{"size": 1}, {"colour": "red", "size": "x"}]`),
		plainCall(t, b.scorer, "", `[{"colour": "red"}]`),
		plainCall(t, b.scorer, brief, `{"size": 1}`),
		plainCall(t, b.scorer, brief, large))
	assert.Equal(t, []string{
		`{"prediction":12}`, `row 2, column "size": not a number (at byte 40)`, `[{"prediction":22,"reasons":["colour","size"]}]`, `{"prediction":11}`,
		strings.TrimSpace(strings.Repeat("{\"prediction\":11}\n", batchRows)),
	}, replies)
	metrics := listen(t, s, httpserver.Config{}).get("/metrics")
	assert.Contains(t, metrics, "windrow_serve_batch_rows_count 2\n")
	assert.Contains(t, metrics, "windrow_serve_batch_rows_sum 259\n")
}

func TestOnlyCallsThatWantExplanationsGetThem(t *testing.T) {
	sc := open(t, tinyOptions(t, "reasons")).batcher.Load()
	decoder, err := sc.newDecoder()
	require.NoError(t, err)
	_, err = decoder.Append([]byte("{} {}"))
	require.NoError(t, err)
	batch, err := sc.score(decoder.NewRecord(), []*call{{rows: 1, outputs: []int{0}}, {rows: 1, outputs: []int{1}}})
	require.NoError(t, err)
	assert.Equal(t, `[(null) ["colour" "size"]]`, batch.results.Column(1).String())
}

// superstitious passes a batch on, unless its first column holds 13.
type superstitious struct{}

func (s superstitious) NewProcessor() (pipeline.Processor, error) { return s, nil }
func (superstitious) Close() error                                { return nil }

func (superstitious) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	for _, size := range in.Column(0).(*array.Float64).Float64Values() {
		if size == 13 {
			return nil, errors.New("unlucky")
		}
	}
	in.Retain()
	return in, nil
}

func TestABatchThatCannotBeScoredFailsOnlyTheCallAtFault(t *testing.T) {
	_, b := stalled(t, tinyOptions(t))
	require.NoError(t, b.step.Close())
	kind := pipeline.Kind{Name: "test", PlanOperator: func(_ context.Context, _ *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
		return pipeline.OperatorPlan{Schema: in.Schema, Open: func(context.Context) (pipeline.Operator, error) { return superstitious{}, nil }}, nil
	}}
	var err error
	b.step, err = pipeline.OpenStep(t.Context(), kind, pipeline.StepOptions{Schema: b.decoded})
	require.NoError(t, err)
	replies := together(t, b, plainCall(t, b.scorer, "", `{"size": 1}`), plainCall(t, b.scorer, "", `{"size": 13}`), plainCall(t, b.scorer, "", `[{"size": 2}, {"size": 3}]`))
	assert.Equal(t, []string{`{"prediction":1}`, `node "test": unlucky`, `[{"prediction":2},{"prediction":3}]`}, replies)
}

func TestAStalledServerTimesOutAndThenRefuses(t *testing.T) {
	o := tinyOptions(t)
	o.MaxQueue, o.Timeout = 1, 1
	s, b := stalled(t, o)
	c := listen(t, s, httpserver.Config{})
	for _, want := range []string{`503 {"error":"the request was not scored within the server's timeout"}`, `429 {"error":"too many requests are waiting to be scored"}`} {
		got, header := c.send(http.MethodPost, "/score", strings.NewReader("{}"))
		assert.Equal(t, want, got)
		assert.Equal(t, "1", header.Get("Retry-After"))
	}
	metrics := c.get("/metrics")
	assert.Contains(t, metrics, `windrow_serve_requests_total{code="429",protocol="json"} 1`)
	assert.Contains(t, metrics, "windrow_serve_queued_requests 1\n")

	require.NoError(t, b.start(1))
	after := plainCall(t, b.scorer, "", "{}")
	b.queue <- after
	require.NoError(t, <-after.done)
	assert.Contains(t, c.get("/metrics"), "windrow_serve_batch_rows_sum 1\n", "the abandoned call is not scored")
}
