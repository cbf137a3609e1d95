package kernel_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

const f32 = boost.Float32

// Each shape loads a different part of the kernel. bench/ measures trained models beside peers.
var benchShapes = []struct {
	name string
	randmodel.Shape
}{
	{"depth6", randmodel.Shape{Trees: 500, Depth: 6, EarlyLeaf: 0.08, Features: 10, Outputs: 1, Thresholds: 250, Inputs: f32, Sums: f32}},
	{"depth8", randmodel.Shape{Trees: 500, Depth: 8, EarlyLeaf: 0.13, Features: 10, Outputs: 1, Thresholds: 250, Inputs: f32, Sums: f32}},
	{"leaves32-float64", randmodel.Shape{Trees: 500, Depth: 5, Features: 10, Outputs: 1, Thresholds: 250}},
	{"leaves256-float64", randmodel.Shape{Trees: 500, Depth: 8, Features: 10, Outputs: 1, Thresholds: 250}},
	{"categories", randmodel.Shape{Trees: 500, Depth: 5, Features: 14, Outputs: 1, Thresholds: 60, Categorical: 8, Codes: 16, Inputs: f32, Sums: f32}},
	{"wide", randmodel.Shape{Trees: 500, Depth: 6, Features: 1000, Outputs: 1, Thresholds: 20, Inputs: f32, Sums: f32}},
	{"classes", randmodel.Shape{Trees: 1040, Depth: 5, Features: 16, Outputs: 26, Thresholds: 15, Inputs: f32, Sums: f32}},
	{"oblivious", randmodel.Shape{Trees: 500, Depth: 6, Features: 10, Outputs: 1, Thresholds: 250, Inputs: f32, Oblivious: true}},
	{"forest", randmodel.Shape{Trees: 50, Depth: 11, Features: 10, Outputs: 1, Thresholds: 2000, Inputs: f32, Sums: f32}},
}

func BenchmarkMargins(b *testing.B) {
	for _, shape := range benchShapes {
		r := randmodel.Source(1)
		e := build(b, randmodel.Spec(r, shape.Shape))
		for _, name := range append(names(), "go") {
			for _, rows := range []int{1, 64, 1024} {
				b.Run(fmt.Sprintf("%s/%s/rows=%d", shape.name, name, rows), func(b *testing.B) {
					scorer, dst := compile(b, name, e), make([]float64, rows*shape.Outputs)
					// Many batches, so that the walk's branches cannot be learnt.
					var batches []boost.Batch
					for range max(1, 1024/rows) {
						batches = append(batches, randmodel.NormalRows(r, shape.Features, rows, f32))
					}
					require.NoError(b, scorer.Margins(dst, batches[0]))
					b.ReportAllocs()
					for i := 0; b.Loop(); i++ {
						if err := scorer.Margins(dst, batches[i%len(batches)]); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
				})
			}
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, shape := range benchShapes {
		b.Run(shape.name, func(b *testing.B) {
			e := build(b, randmodel.Spec(randmodel.Source(1), shape.Shape))
			b.ReportAllocs()
			for b.Loop() {
				_, err := kernel.New("auto", e)
				require.NoError(b, err)
			}
		})
	}
}
