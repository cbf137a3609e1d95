//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
)

const (
	kernelTarget = 8
	kernelRows   = 16384 // as in peer/magic.py
	kernelBatch  = 4096  // a job's default
	// kernelPasses is the number of timings that the peer takes in a round.
	kernelPasses = 8
)

type peerTiming struct {
	Batch  int
	Layout string
	NS     float64
}

func measureKernel(ctx context.Context, b *bench) (*table, error) {
	if len(b.data.fields) < kernelRows {
		return nil, fmt.Errorf("%s has fewer than %d rows", b.data.path, kernelRows)
	}
	t := newTable("Kernel", "model", "kernel", "Windrow, ns a row", "XGBoost, ns a row", "XGBoost's best batch", "ratio",
		"allocations a batch", fmt.Sprintf("at least %d×, no allocation", kernelTarget))
	for _, m := range b.models {
		log.Printf("kernel: %s", m.name)
		scorer, err := kernel.New("auto", m.ensemble)
		if err != nil {
			return nil, err
		}
		defer scorer.Close()
		var ours, allocated []float64
		var theirs []peerTiming
		for range b.kernelRounds {
			var round []peerTiming
			if err := b.askPython(ctx, &round, "time", b.data.path, m.path); err != nil {
				return nil, err
			}
			ns, allocations, err := timeKernel(scorer, m, b.data)
			if err != nil {
				return nil, err
			}
			ours, theirs, allocated = append(ours, ns...), append(theirs, round...), append(allocated, allocations...)
		}
		best := slices.MinFunc(theirs, func(a, b peerTiming) int { return cmp.Compare(a.NS, b.NS) })
		// The median, as the first pass makes a work area, and the count includes the runtime's own goroutines.
		allocations := percentile(allocated, 50)
		ratio := best.NS / slices.Min(ours)
		t.add(m.name, scorer.Name(), count(slices.Min(ours)), count(best.NS), count(best.Batch)+" rows, "+best.Layout,
			fmt.Sprintf("%.1f×", ratio), fmt.Sprintf("%.2g", allocations), t.judge(ratio >= kernelTarget && allocations == 0))
	}
	return t, nil
}

// timeKernel returns the CPU time per row and the allocations per batch of each pass from float32 columns to probabilities.
func timeKernel(scorer boost.Scorer, m *model, data *dataset) (ns, allocations []float64, err error) {
	batch := boost.Batch{Rows: kernelBatch, Columns: make([]boost.Column, len(data.columns))}
	margins, predictions := make([]float64, kernelBatch), make([]float64, kernelRows)
	pass := func() {
		for at := 0; at < kernelRows; at += kernelBatch {
			for i, column := range data.columns {
				batch.Columns[i].Float32 = column[at : at+kernelBatch]
			}
			err = cmp.Or(err, scorer.Margins(margins, batch), m.ensemble.Predictions(predictions[at:at+kernelBatch], margins))
		}
	}
	var before, after runtime.MemStats
	for range kernelPasses {
		runtime.ReadMemStats(&before)
		start := processTime()
		pass()
		elapsed := processTime() - start
		runtime.ReadMemStats(&after)
		ns = append(ns, float64(elapsed)/kernelRows)
		allocations = append(allocations, float64(after.Mallocs-before.Mallocs)/(kernelRows/kernelBatch))
	}

	check := newAudit(m.want, kernelRows)
	for row, prediction := range predictions {
		err = cmp.Or(err, check.prediction(row, prediction))
	}
	return ns, allocations, err
}

func processTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}
