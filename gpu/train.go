package gpu

import (
	"time"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// histogramBytes limits the histograms that a fit keeps on the device. Few trees need as many.
const histogramBytes = 512 << 20

// Trainer returns the [train.Options.Device] that grows every tree on the GPU of a given index. If
// that cannot be used or fails, so does the fit.
func Trainer(index int) train.Device { return offload.Required(builderOn(index, histogramBytes)) }

// AutoTrainer is [Trainer] for the fits that it speeds up. A fit starts on the CPU, and a short one
// never touches the GPU. A long one times a few of its trees there, and stays if they are faster.
// If the GPU fails, the CPU takes over, and the result has a warning.
func AutoTrainer(index int) train.Device {
	if !Built {
		return train.Device{}
	}
	// This allows for making a context and compiling the kernels.
	const setUp = time.Second
	return offload.Optional(builderOn(index, histogramBytes), setUp)
}

func builderOn(index, histogramBytes int) offload.Opener {
	return func(w offload.Work) (offload.Builder, error) { return openBuilder(w, index, histogramBytes) }
}
