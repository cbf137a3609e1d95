//go:build cuda

package gpu

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/cuda"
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
