// Package windrowbeam scores the elements of an Apache Beam pipeline with a Windrow bundle. docs/plugins.md says how it
// behaves.
//
// [Score] is two steps, which runners fuse. The first gathers a batch, scores it, and gives each outcome in its element's
// own window. The second sends each outcome to one of the two outputs.
package windrowbeam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

// Beam finds a worker's code by names that must be registered before main runs.
func init() {
	register.DoFn6x1[context.Context, beam.PaneInfo, beam.Window, beam.EventTime, beam.T, func(outcome), error](&scoreFn{})
	registerPlacingEmitter()
	register.Function3x0(splitStrings)
	register.Function3x0(splitBytes)
	register.Emitter1[string]()
	register.Emitter1[[]byte]()
	register.Emitter1[Rejected]()
}

// ScoreOptions say how to score. One of Model and ModelBytes is required.
type ScoreOptions struct {
	// Model is the path of a bundle or a model file, in a Beam file system that the program imports. It is read when the
	// pipeline is built and by each worker, which refuses it if it has changed since.
	Model string
	// ModelBytes is the content of such a file. It travels inside the pipeline, whose size runners limit.
	ModelBytes []byte

	// Emit lists the fields to add, by default prediction. It, Prefix, Features and Reasons are the score node's settings.
	Emit     []string
	Prefix   string
	Features []string
	Reasons  int
	// Keep lists the top-level fields to pass on. Nil means all.
	Keep []string
	// Schema maps the fields to read to their types, as a job's source does. Empty means those that the model reads.
	Schema map[string]string

	// BatchSize is the most elements that are scored in one call. Zero means 1,024. A batch also closes at 8 MiB, and at
	// the end of a Beam bundle.
	BatchSize int
}

// Rejected is an element that could not be scored.
type Rejected struct {
	Element []byte
	// Cause does not quote the element.
	Cause string
}

// Score adds a model's results to each element of a PCollection<string> or PCollection<[]byte> of JSON objects.
// It returns those in a PCollection of the same type, and the others in a PCollection<Rejected>. Each keeps its
// timestamp, window and pane. Like Beam's own transforms, it panics where [TryScore] returns an error.
func Score(s beam.Scope, options ScoreOptions, col beam.PCollection) (scored, rejected beam.PCollection) {
	scored, rejected, err := TryScore(s, options, col)
	if err != nil {
		panic(err)
	}
	return scored, rejected
}

// TryScore is [Score], with an error if the model cannot be read or does not fit the options.
func TryScore(s beam.Scope, options ScoreOptions, col beam.PCollection) (scored, rejected beam.PCollection, err error) {
	outputs, err := addScore(s, options, col)
	if err != nil {
		return scored, rejected, fmt.Errorf("windrow: %w", err)
	}
	return outputs[0], outputs[1], nil
}

func addScore(s beam.Scope, options ScoreOptions, col beam.PCollection) ([]beam.PCollection, error) {
	const defaultBatchSize = 1024
	switch options.BatchSize = cmp.Or(options.BatchSize, defaultBatchSize); {
	case !s.IsValid() || !col.IsValid():
		return nil, errors.New("the scope or the input is not valid")
	case (options.Model == "") == (len(options.ModelBytes) == 0):
		return nil, errors.New("set one of Model and ModelBytes")
	case options.BatchSize < 0:
		return nil, fmt.Errorf("BatchSize is %d, and cannot be negative", options.BatchSize)
	}
	var split any
	switch col.Type().Type() {
	case reflect.TypeFor[string]():
		split = splitStrings
	case reflect.TypeFor[[]byte]():
		split = splitBytes
	default:
		return nil, fmt.Errorf("the input is a PCollection<%v>; give JSON objects as string or []byte", col.Type())
	}
	identity, err := check(context.Background(), options)
	if err != nil {
		return nil, err
	}
	s = s.Scope("windrow.Score")
	outcomes, err := beam.TryParDo(s, &scoreFn{Options: options, Identity: identity}, col)
	if err != nil {
		return nil, err
	}
	return beam.TryParDo(s, split, outcomes[0])
}

func splitBytes(o outcome, scored func([]byte), rejected func(Rejected)) {
	if o.Cause == "" {
		scored(o.Text)
	} else {
		rejected(Rejected{o.Text, o.Cause})
	}
}

func splitStrings(o outcome, scored func(string), rejected func(Rejected)) {
	splitBytes(o, func(text []byte) { scored(string(text)) }, rejected)
}
