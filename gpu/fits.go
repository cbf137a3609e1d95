package gpu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/trainset"
)

func checkFits(ctx context.Context, w io.Writer, index, fits int) error {
	for seed := range uint64(fits) {
		// Some need several blocks for a node.
		fit := trainset.RandomFit(seed, []int{100, 1000, 20_000}[seed%3])
		if _, err := compareFit(ctx, fit, Trainer(index)); err != nil {
			return fmt.Errorf("generated fit %d: %w", seed, err)
		}
	}
	_, err := fmt.Fprintf(w, "ok: %d generated fits give the same model as the CPU\n", fits)
	return err
}

// compareFit returns the device's result, if that is the CPU's in every bit.
func compareFit(ctx context.Context, fit trainset.Fit, device train.Device) (*train.Result, error) {
	want, err := fit.Run(ctx, train.Device{})
	if err != nil {
		return nil, err
	}
	got, err := fit.Run(ctx, device)
	if err != nil {
		return nil, err
	}
	return got, sameModel(want, got)
}

func sameModel(want, got *train.Result) error {
	wantBytes, wantErr := want.Ensemble.MarshalBinary()
	gotBytes, gotErr := got.Ensemble.MarshalBinary()
	if err := errors.Join(wantErr, gotErr); err != nil {
		return err
	}
	if !bytes.Equal(wantBytes, gotBytes) || !slices.Equal(want.Importance, got.Importance) {
		return fmt.Errorf("%s grew other trees than the CPU", got.Device)
	}
	return nil
}

// timedFit tells a fit's preparation from its rounds.
type timedFit struct {
	*train.Result
	// first is the time to the end of the first round, and each the mean time of a later one.
	first, each time.Duration
}

func timeFit(ctx context.Context, set trainset.Set, rounds, threads int, device train.Device) (t timedFit, err error) {
	config := train.DefaultConfig()
	config.Rounds, config.LearningRate, config.Threads = rounds, 0.1, threads
	start := time.Now()
	t.Result, err = train.Fit(ctx, config, set.Dataset, train.Options{Loss: set.Loss, Device: device, Progress: func(p train.Progress) {
		if p.Round == 1 {
			t.first = time.Since(start)
		} else {
			t.each = (time.Since(start) - t.first) / time.Duration(p.Round-1)
		}
	}})
	return t, err
}

// reportFitSpeed times one fit on one core, on all, and on the GPU, and checks that the three agree.
func reportFitSpeed(ctx context.Context, w io.Writer, index, rows, features, rounds int) error {
	set, cores := trainset.Generate(rows, features), runtime.GOMAXPROCS(0)
	fmt.Fprintf(w, "\nTraining %d trees of depth %d on %d rows of %d features:\n", rounds, train.DefaultConfig().MaxDepth, rows, features)
	fmt.Fprintf(w, "%-18s %22s %18s %22s\n", "", "binning and first, s", "later trees, ms", "million rows a second")
	var want *train.Result
	for _, way := range []struct {
		name    string
		threads int
		device  train.Device
	}{{"1 core", 1, train.Device{}}, {fmt.Sprint("all ", cores, " cores"), cores, train.Device{}}, {"GPU and all cores", cores, Trainer(index)}} {
		t, err := timeFit(ctx, set, rounds, way.threads, way.device)
		if err != nil {
			return err
		}
		if want == nil {
			want = t.Result
		}
		if err := sameModel(want, t.Result); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%-18s %22.2f %18.2f %22.2f\n", way.name, t.first.Seconds(), 1e3*t.each.Seconds(),
			float64(rows)/t.each.Seconds()/1e6); err != nil {
			return err
		}
	}
	return nil
}
