//go:build !cuda

package gpu

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// Built reports whether this program was built with the cuda tag.
const Built = false

func openDevice(*boost.Ensemble, Options) (deviceScorer, error) { return nil, ErrNotBuilt }

func openBuilder(offload.Work, int, int) (offload.Builder, error) { return nil, ErrNotBuilt }
