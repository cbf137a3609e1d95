package windrowbeam

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/windrowml/windrow/plugins/internal/jsonstep"
)

const (
	batchBytes = 8 << 20
	namespace  = "windrow"
)

var (
	scoredCount   = beam.NewCounter(namespace, "scored")
	rejectedCount = beam.NewCounter(namespace, "rejected")
	batchSizes    = beam.NewDistribution(namespace, "batch_size")
)

// scoreFn scores in batches. Its exported fields travel to the workers as JSON.
type scoreFn struct {
	Options ScoreOptions
	// Identity is the digest of the model and the options when the pipeline was built.
	Identity string

	step   *jsonstep.Step
	texts  [][]byte
	places []place
	bytes  int
}

func (f *scoreFn) Setup(ctx context.Context) (err error) {
	f.step, err = shared(ctx, f.Options, f.Identity)
	return err
}

// StartBundle forgets what a failed bundle has left, which the runner sends again.
func (f *scoreFn) StartBundle(func(outcome)) { f.empty() }

func (f *scoreFn) empty() {
	clear(f.texts)
	f.texts, f.places, f.bytes = f.texts[:0], f.places[:0], 0
}

func (f *scoreFn) ProcessElement(ctx context.Context, pane beam.PaneInfo, window beam.Window, at beam.EventTime, element beam.T, emit func(outcome)) error {
	text, isBytes := element.([]byte)
	if !isBytes {
		text = []byte(element.(string))
	}
	f.texts, f.places, f.bytes = append(f.texts, text), append(f.places, place{pane, window, at}), f.bytes+len(text)
	if len(f.texts) < f.Options.BatchSize && f.bytes < batchBytes {
		return nil
	}
	return f.flush(ctx, emit)
}

func (f *scoreFn) FinishBundle(ctx context.Context, emit func(outcome)) error {
	return f.flush(ctx, emit)
}

func (f *scoreFn) flush(ctx context.Context, emit func(outcome)) error {
	if len(f.texts) == 0 {
		return nil
	}
	defer f.empty()
	results, err := f.step.Apply(ctx, f.texts)
	if err != nil {
		return err
	}
	var rejected int64
	for i, result := range results {
		if result.Err == nil {
			emit(outcome{Text: f.step.Merge(f.texts[i], result.Results), place: f.places[i]})
		} else {
			rejected++
			emit(outcome{Text: f.texts[i], Cause: result.Err.Error(), place: f.places[i]})
		}
	}
	batchSizes.Update(ctx, int64(len(results)))
	scoredCount.Inc(ctx, int64(len(results))-rejected)
	rejectedCount.Inc(ctx, rejected)
	for _, bad := range f.step.NewBadValues() {
		beam.NewCounter(namespace, "bad_values/"+bad.Column+"/"+string(bad.Cause)).Inc(ctx, bad.Count)
	}
	return nil
}
