package windrowbeam

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/exec"
)

// outcome is a scored element, or the original if it has a cause.
type outcome struct {
	Text  []byte
	Cause string
	place place // only for the emitter; Beam encodes no unexported field
}

// place is all that Beam knows of an element beside its value.
type place struct {
	pane   beam.PaneInfo
	window beam.Window
	at     beam.EventTime
}

// placingEmitter emits each outcome in its own place. The Go SDK's emitters use the window of the element at hand, and
// the global window in FinishBundle, so with them a batch would move elements to other windows. To assign windows
// again afterwards would repeat the elements of sliding windows, and split sessions.
type placingEmitter struct {
	ctx  context.Context
	next exec.ElementProcessor
}

func registerPlacingEmitter() {
	beam.RegisterType(reflect.TypeFor[outcome]())
	exec.RegisterEmitter(reflect.TypeFor[func(outcome)](), func(next exec.ElementProcessor) exec.ReusableEmitter {
		return &placingEmitter{next: next}
	})
}

func (e *placingEmitter) Init(ctx context.Context, _ beam.PaneInfo, _ []beam.Window, _ beam.EventTime) error {
	e.ctx = ctx
	return nil
}

func (e *placingEmitter) Value() any { return e.emit }

func (e *placingEmitter) emit(o outcome) {
	value := exec.FullValue{Elm: o, Pane: o.place.pane, Windows: []beam.Window{o.place.window}, Timestamp: o.place.at}
	if err := e.next.ProcessElement(e.ctx, &value); err != nil {
		panic(err) // as Beam's emitters do: it fails the bundle
	}
}
