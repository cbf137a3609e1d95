package linear_test

import (
	"context"
	"fmt"
	"log"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/loss"
)

func ExampleFit() {
	data := boost.Dataset{
		Batch:  boost.Batch{Rows: 4, Columns: []boost.Column{{Float64: []float64{1, 2, 3, 4}}, {Float64: []float64{1, 0, 0, 1}}}},
		Labels: []float64{12, 14, 16, 18},
	}
	config := linear.DefaultConfig()
	config.L1, config.L2 = 0.125, 0
	result, err := linear.Fit(context.Background(), config, data, linear.Options{Loss: loss.Loss{Kind: loss.Squared}})
	if err != nil {
		log.Fatal(err)
	}
	model := result.Ensemble
	fmt.Printf("%.2f + %.2f a + %.2f b (%v)\n", model.Base(0), model.Weight(0, 0), model.Weight(1, 0), result.Stop)
	// Output: 10.25 + 1.90 a + 0.00 b (solved)
}
