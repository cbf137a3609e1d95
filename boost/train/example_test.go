package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
)

func ExampleFit() {
	data := boost.Dataset{
		Batch:    boost.Batch{Rows: 4, Columns: []boost.Column{{Float32: []float32{40, 60, 80, 100}}}},
		Features: []boost.Feature{{Name: "area"}},
		Labels:   []float64{100, 220, 180, 300},
	}
	config := train.DefaultConfig()
	if err := config.Set("monotone_constraints", "area:1"); err != nil {
		log.Fatal(err)
	}
	result, err := train.Fit(context.Background(), config, data, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	prices := make([]float64, data.Rows)
	if err := result.Ensemble.Margins(prices, data.Batch); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", prices)
	// Output: [100 200 200 300]
}

func ExampleFit_earlyStopping() {
	sizes := []boost.Column{{Float32: []float32{1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2}}}
	data := boost.Dataset{Batch: boost.Batch{Rows: 12, Columns: sizes}, Labels: []float64{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}}
	heldOut := boost.Dataset{Batch: boost.Batch{Rows: 12, Columns: sizes}, Labels: []float64{0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1}}

	config := train.DefaultConfig()
	config.Rounds, config.LearningRate, config.EarlyStopping = 1000, 0.1, 20
	result, err := train.Fit(context.Background(), config, data, train.Options{
		Loss:       loss.Loss{Kind: loss.Logistic},
		Validation: &heldOut,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Ensemble.NumTrees(), "trees")
	// Output: 7 trees
}
