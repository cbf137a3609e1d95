package serve

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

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

func plainCall(t testing.TB, s *Server, query, body string) *call {
	c := s.newCall(t.Context())
	c.body.WriteString(body)
	require.NoError(t, parsePlain(s.batcher.Load().scorer, httptest.NewRequest(http.MethodPost, "/score"+query, nil), c))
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
		plainCall(t, s, brief, `{"size": 6}`),
		plainCall(t, s, brief, `[{"size": 1}, {"colour": "red", "size": "x"}]`),
		plainCall(t, s, "", `[{"colour": "red"}]`),
		plainCall(t, s, brief, `{"size": 1}`),
		plainCall(t, s, brief, large))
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

// superstitious passes a batch on, unless its first column holds 13 or 17.
type superstitious struct{}

func (s superstitious) NewProcessor() (pipeline.Processor, error) { return s, nil }
func (superstitious) Close() error                                { return nil }

func (superstitious) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	for row, size := range in.Column(0).(*array.Float64).Float64Values() {
		switch size {
		case 13:
			return nil, errors.New("unlucky")
		case 17:
			return nil, &pipeline.RowError{Row: row, Err: errors.New("unlucky in Italy")}
		}
	}
	in.Retain()
	return in, nil
}

func TestABatchThatCannotBeScoredFailsOnlyTheCallAtFault(t *testing.T) {
	s, b := stalled(t, tinyOptions(t))
	require.NoError(t, b.step.Close())
	kind := pipeline.Kind{Name: "test", PlanOperator: func(_ context.Context, _ *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
		return pipeline.OperatorPlan{Schema: in.Schema, Open: func(context.Context) (pipeline.Operator, error) { return superstitious{}, nil }}, nil
	}}
	var err error
	b.step, err = pipeline.OpenStep(t.Context(), kind, pipeline.StepOptions{Schema: b.decoded})
	require.NoError(t, err)
	replies := together(t, b, plainCall(t, s, "", `{"size": 1}`), plainCall(t, s, "", `{"size": 13}`),
		plainCall(t, s, "", `[{"size": 1}, {"size": 17}]`), plainCall(t, s, "", `[{"size": 2}, {"size": 3}]`))
	assert.Equal(t, []string{`{"prediction":1}`, `node "test": unlucky`, "row 2: unlucky in Italy", `[{"prediction":2},{"prediction":3}]`}, replies)
}

func TestACallThatHasWaitedIsDroppedIfItsClientHasHungUp(t *testing.T) {
	s, b := stalled(t, tinyOptions(t))
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	waited := func(client context.Context, d time.Duration) *call {
		c := plainCall(t, s, "", "{}")
		c.client, c.began = client, time.Now().Add(-d)
		return c
	}
	const scored = `{"prediction":12}`
	assert.Equal(t, []string{errHungUp.Error(), scored, scored}, together(t, b, waited(gone, time.Hour), waited(t.Context(), time.Hour), waited(gone, -time.Hour)))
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

	assert.EqualValues(t, len("{}")+valueBytes, s.memory.held.Load(), "the abandoned call counts while it is queued")

	require.NoError(t, b.start(1))
	after := plainCall(t, s, "", "{}")
	b.queue <- after
	require.NoError(t, <-after.done)
	assert.Zero(t, s.memory.held.Load())
	assert.Contains(t, c.get("/metrics"), "windrow_serve_batch_rows_sum 1\n", "the abandoned call is not scored")
}
