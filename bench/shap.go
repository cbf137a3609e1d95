//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/shap"
)

const (
	shapTarget, shapRows, shapPasses = 3, 1024, 2
	// shapTolerance is absolute, and allows for XGBoost's sums in float32.
	shapTolerance = 1e-4
)

func measureShap(ctx context.Context, b *bench) (*table, error) {
	t := newTable("SHAP values", "model", "Windrow, µs a row", "XGBoost, µs a row", "ratio", "largest difference", fmt.Sprintf("at least %d×", shapTarget))
	batch, rows := boost.Batch{Rows: shapRows}, make([]int32, shapRows)
	for _, column := range b.data.columns {
		batch.Columns = append(batch.Columns, boost.Column{Float32: column[:shapRows]})
	}
	for i := range rows {
		rows[i] = int32(i)
	}
	for _, m := range b.models {
		log.Printf("shap: %s", m.name)
		var peer struct {
			NS     float64
			Values []float64
		}
		if err := b.askPython(ctx, &peer, "contributions", b.data.path, m.path, fmt.Sprint(shapRows)); err != nil {
			return nil, err
		}
		explainer, err := shap.New(m.ensemble)
		if err != nil {
			return nil, err
		}
		worker, values, ours := explainer.NewWorker(), make([]float64, len(peer.Values)), math.Inf(1)
		for range shapPasses {
			start := processTime()
			worker.Explain(values, batch, rows, shap.Columns{Count: len(batch.Columns)})
			ours = min(ours, float64(processTime()-start)/shapRows)
		}
		worst := 0.0
		for i, want := range peer.Values {
			worst = max(worst, math.Abs(values[i]-want))
		}
		if !(worst <= shapTolerance) {
			return nil, fmt.Errorf("%s: a value differs from XGBoost's by %g", m.name, worst)
		}
		t.add(m.name, count(ours/1000), count(peer.NS/1000), fmt.Sprintf("%.1f×", peer.NS/ours), fmt.Sprintf("%.0e", worst), t.judge(peer.NS/ours >= shapTarget))
	}
	return t, nil
}
