package gpu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

// Check compares a GPU with the CPU, in scoring generated models and in training on generated rows.
// It then measures the throughput of both, and writes a report for people to read. It fails if any
// margin or model differs in any bit.
func Check(ctx context.Context, w io.Writer, opts Options) error {
	return check(ctx, w, opts, checkSize{
		models: 200, batches: speedBatches, timePerFigure: 150 * time.Millisecond,
		fits: 100, rows: 1_000_000, features: 50, rounds: 20,
	})
}

// checkSize lets the slow stand-in driver run the same check.
type checkSize struct {
	models        int
	batches       []int
	timePerFigure time.Duration

	fits, rows, features, rounds int
}

func check(ctx context.Context, w io.Writer, opts Options, size checkSize) error {
	holder, err := holdContext(opts)
	if err != nil {
		return err
	}
	defer holder.Close()
	fmt.Fprintln(w, holder.Device())
	if err := checkModels(ctx, w, opts, size.models); err != nil {
		return err
	}
	if err := checkFits(ctx, w, opts.Device, size.fits); err != nil {
		return err
	}
	if err := reportSpeed(ctx, w, opts, size.batches, size.timePerFigure); err != nil {
		return err
	}
	return reportFitSpeed(ctx, w, opts.Device, size.rows, size.features, size.rounds)
}

func checkModels(ctx context.Context, w io.Writer, opts Options, models int) error {
	for seed := range uint64(models) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := checkSeed(seed, opts); err != nil {
			return fmt.Errorf("generated model %d: %w", seed, err)
		}
	}
	_, err := fmt.Fprintf(w, "ok: %d generated models give the same bits as the CPU\n", models)
	return err
}

// holdContext opens a scorer with no trees. A device's context is slow to make, and lives only
// while some scorer is open.
func holdContext(opts Options) (deviceScorer, error) {
	empty, err := boost.New(boost.Spec{Base: []float64{0}})
	if err != nil {
		return nil, err
	}
	return open(empty, opts)
}

func checkSeed(seed uint64, opts Options) (err error) {
	r := randmodel.Source(seed)
	e, err := boost.New(randmodel.Spec(r, randmodel.AnyShape(r)))
	if err != nil {
		return err
	}
	scorer, err := New(e, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scorer.Close()) }()
	return randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, 1+r.IntN(600)))
}
