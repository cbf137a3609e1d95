package gpu

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

var smallShape = randmodel.Shape{Trees: 10, Depth: 4, Features: 5, Outputs: 2, Thresholds: 20, Categorical: 1, Codes: 9}

func generate(t *testing.T, shape randmodel.Shape) *boost.Ensemble {
	t.Helper()
	e, err := boost.New(randmodel.Spec(randmodel.Source(1), shape))
	require.NoError(t, err)
	return e
}

func edgeRows(e *boost.Ensemble, rows int) boost.Batch {
	return randmodel.EdgeRows(randmodel.Source(uint64(rows)), e, rows)
}

func captureLog() (*slog.Logger, *bytes.Buffer) {
	var logged bytes.Buffer
	return slog.New(slog.NewTextHandler(&logged, nil)), &logged
}

// walkScorer is the plain walk, made slow or broken on request.
type walkScorer struct {
	*boost.Ensemble
	delay         time.Duration
	err           error
	calls, closes int
}

func (w *walkScorer) Name() string { return "go" }

func (w *walkScorer) Margins(dst []float64, batch boost.Batch) error {
	w.calls++
	time.Sleep(w.delay)
	if w.err != nil {
		return w.err
	}
	return w.Ensemble.Margins(dst, batch)
}

func (w *walkScorer) Close() error {
	w.closes++
	return nil
}
