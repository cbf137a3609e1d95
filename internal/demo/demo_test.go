package demo

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

func options(t *testing.T, out *strings.Builder) Options {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(kafka.SourceKind(), kafka.SinkKind(), operators.ScoreKind()))
	return Options{Duration: 1200 * time.Millisecond, Rate: 1000, Registry: registry, Out: out}
}

func TestEveryPaymentComesOut(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Run(t.Context(), options(t, &out)))
	assert.Regexp(t, `model +xgboost binary:logistic, .* 60 trees; kernel \w+`, out.String())
	assert.Contains(t, out.String(), "1,201 in, 1,201 out, 0 lost, 0 repeated")
	assert.Regexp(t, `caught [1-9]\d of \d\d,`, out.String())
	assert.Contains(t, out.String(), "Every payment came out")
}

func TestStoppingEarlyStillVerifies(t *testing.T) {
	var out strings.Builder
	o, stop := options(t, &out), make(chan struct{})
	o.Duration, o.Rate, o.Stop = time.Hour, 0, stop
	time.AfterFunc(300*time.Millisecond, func() { close(stop) })
	require.NoError(t, Run(t.Context(), o))
	assert.Contains(t, out.String(), "Every payment came out")
}

func TestARepeatDoesNotMakeUpForALoss(t *testing.T) {
	var book ledger
	book.send(false)
	book.send(true)
	for range 2 {
		require.NoError(t, book.receive(score{ID: 1, Prediction: new(0.9)}, time.Millisecond))
	}
	assert.ErrorContains(t, book.receive(score{ID: 2, Prediction: new(0.9)}, 0), "never went in")
	assert.ErrorContains(t, book.receive(score{ID: 0}, 0), "without a probability")
	assert.ErrorIs(t, book.awaitAll(t.Context(), time.Millisecond), errStalled)

	var out strings.Builder
	v := view{screen: console.New(&out)}
	assert.EqualError(t, v.summarize(book.snapshot(), time.Second), "1 payment did not come out")
	assert.Contains(t, out.String(), "2 in, 1 out, 1 lost, 1 repeated")
	assert.NotContains(t, out.String(), "Every payment")
}

func TestQuantilesAreWithinABucket(t *testing.T) {
	var h histogram
	assert.Zero(t, h.quantile(0.5))
	for ms := 1; ms <= 100; ms++ {
		h.add(time.Duration(ms) * time.Millisecond)
	}
	assert.InEpsilon(t, 0.050, h.quantile(0.5).Seconds(), bucketGrowth-1)
	assert.InEpsilon(t, 0.099, h.quantile(0.99).Seconds(), bucketGrowth-1)
}
