//go:build cuda

package gpu

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/cuda"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// Built reports whether this program was built with the cuda tag.
const Built = true

func openDevice(e *boost.Ensemble, opts Options) (deviceScorer, error) {
	scorer, err := cuda.Open(e, opts.Device, opts.MaxRows, opts.MergeWait)
	if err != nil {
		return nil, err
	}
	return scorer, nil
}

func openBuilder(w offload.Work, index, histogramBytes int) (offload.Builder, error) {
	builder, err := cuda.OpenBuilder(w, index, histogramBytes)
	if err != nil {
		return nil, err
	}
	return builder, nil
}
