package gpu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

// speedShape has full trees, so every row visits six nodes in each.
var speedShape = randmodel.Shape{
	Trees: 500, Depth: 6, Features: 10, Outputs: 1, Thresholds: 255, Inputs: boost.Float32, Sums: boost.Float32,
}

var speedBatches = []int{1, 64, 256, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 20}

const speedCallers = 8

// reportSpeed prints millions of rows a second for each batch size.
func reportSpeed(ctx context.Context, w io.Writer, opts Options, batches []int, timePerFigure time.Duration) (err error) {
	r := randmodel.Source(1)
	e, err := boost.New(randmodel.Spec(r, speedShape))
	if err != nil {
		return err
	}
	cpu, err := kernel.New("auto", e)
	if err != nil {
		return err
	}
	defer cpu.Close()
	device, err := open(e, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, device.Close()) }()

	fmt.Fprintf(w, "\nMillion rows a second, %d trees of depth %d on %d features:\n",
		speedShape.Trees, speedShape.Depth, speedShape.Features)
	fmt.Fprintf(w, "%10s %16s %16s %16s %16s\n", "batch", "1 core, "+cpu.Name(), "GPU, 1 caller",
		fmt.Sprintf("GPU, %d callers", speedCallers), "GPU kernels only")
	for _, rows := range batches {
		batch := randmodel.NormalRows(r, speedShape.Features, rows, boost.Float32)
		onCPU, cpuErr := rate(cpu, e, batch, 1, timePerFigure)
		alone, aloneErr := rate(device, e, batch, 1, timePerFigure)
		together, togetherErr := rate(device, e, batch, speedCallers, timePerFigure)
		kernels, kernelsErr := device.TimeKernels(batch, timePerFigure)
		if err := errors.Join(cpuErr, aloneErr, togetherErr, kernelsErr, ctx.Err()); err != nil {
			return err
		}
		const million = 1e6
		if _, err := fmt.Fprintf(w, "%10d %16.2f %16.2f %16.2f %16.2f\n", rows,
			onCPU/million, alone/million, together/million, float64(rows)/kernels.Seconds()/million); err != nil {
			return err
		}
	}
	return nil
}

// rate returns the rows a second that callers score between them, from columns to margins.
func rate(scorer boost.Scorer, e *boost.Ensemble, batch boost.Batch, callers int, atLeast time.Duration) (float64, error) {
	destinations := make([][]float64, callers)
	for i := range destinations {
		destinations[i] = make([]float64, batch.Rows*e.NumOutputs())
		clear(destinations[i]) // takes the page faults before the clock starts
	}
	var rows atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for _, dst := range destinations {
		group.Go(func() error {
			for {
				err := scorer.Margins(dst, batch)
				if rows.Add(int64(batch.Rows)); err != nil || time.Since(start) >= atLeast {
					return err
				}
			}
		})
	}
	err := group.Wait()
	return float64(rows.Load()) / time.Since(start).Seconds(), err
}
