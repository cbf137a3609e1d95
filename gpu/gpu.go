// Package gpu scores ensembles on NVIDIA GPUs, with the same bits as the plain Go walk, and grows
// the same trees there as the CPU does.
//
//	scorer, err := gpu.New(ensemble, gpu.Options{})
//	defer scorer.Close()
//	err = scorer.Margins(dst, batch)
//
// The package compiles everywhere, but reaches a device only when built with the cuda tag.
// Without it, [New] returns [ErrNotBuilt], [Choose] picks the CPU, and no CUDA code is linked.
//
// The model stays on the device. Calls from all goroutines go into one queue, which a few CUDA
// streams serve: large batches are cut up so that copying overlaps compute, and small ones are
// merged into one launch. After a driver error, every call on that scorer fails.
//
// To swap models, open the new scorer and then close the old one. Close frees the device's memory
// only after the last call in progress has returned.
//
// To train, give [Trainer] or [AutoTrainer] to package train:
//
//	result, err := train.Fit(ctx, config, data, train.Options{Loss: l, Device: gpu.AutoTrainer(0)})
package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/spread"
)

// ErrNotBuilt is returned by a program built without the cuda tag.
var ErrNotBuilt = errors.New("this build has no CUDA support: run gpu/scripts/build in a checkout of Windrow to get bin/windrow-cuda")

// Options configures a scorer. The zero value suits most uses.
type Options struct {
	// Device is the index of a visible GPU. CUDA_VISIBLE_DEVICES decides which are visible.
	Device int
	// MaxRows is the most rows in one launch, by default 32,768. It shrinks if memory is short.
	MaxRows int
	// MergeWait is how long a launch may wait for other callers' rows. By default it takes the rows
	// that are already queued and does not wait. A wait saves launches, and adds to latency.
	MergeWait time.Duration
}

const defaultMaxRows = 1 << 15

// deviceScorer is what the cuda build provides.
type deviceScorer interface {
	boost.Scorer
	// Device names the GPU, such as "GPU 0 (Tesla T4)".
	Device() string
	TimeKernels(batch boost.Batch, atLeast time.Duration) (time.Duration, error)
}

// New loads an ensemble onto a GPU. The caller must close the scorer. A linear model, or one with
// linear leaves, is scored on the CPU, and the scorer's name says so.
func New(e *boost.Ensemble, opts Options) (boost.Scorer, error) {
	if private.Of(e).NeedsWalk() && Built {
		return kernel.New("go", e)
	}
	scorer, _, err := openNamed(e, opts)
	return scorer, err
}

// openNamed returns a scorer for any batch, and the name of its GPU.
func openNamed(e *boost.Ensemble, opts Options) (scorer boost.Scorer, name string, err error) {
	const launchValues = 1 << 24
	scorer, err = spread.Compile(e, launchValues, func(narrow *boost.Ensemble) (boost.Scorer, error) {
		device, err := open(narrow, opts)
		if err == nil {
			name = device.Device()
		}
		return device, err
	})
	return scorer, name, err
}

// open returns a scorer for dense batches.
func open(e *boost.Ensemble, opts Options) (deviceScorer, error) {
	if opts.MaxRows < 0 || opts.MergeWait < 0 {
		return nil, fmt.Errorf("MaxRows (%d) and MergeWait (%v) cannot be negative", opts.MaxRows, opts.MergeWait)
	}
	opts.MaxRows = cmp.Or(opts.MaxRows, defaultMaxRows)
	return openDevice(e, opts)
}
