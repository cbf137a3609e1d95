//go:build !cuda

package gpu

import "github.com/windrowml/windrow/boost"

// Built reports whether this program was built with the cuda tag.
const Built = false

func openDevice(*boost.Ensemble, Options) (deviceScorer, error) { return nil, ErrNotBuilt }
