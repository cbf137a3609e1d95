package model_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/model"
)

func Example() {
	m, err := model.Load("../examples/models/fraud.json", format.Options{})
	if err != nil {
		log.Fatal(err)
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(m.Inputs(), nil), strings.NewReader(`[
		{"amount": 30.07, "merchant": "grocery", "channel": "tap", "hour": 14, "km_from_home": 16.8, "idle_minutes": 5.6, "account_days": 463}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer record.Release()

	binding, err := m.Bind(record.Schema(), model.Options{Outputs: []model.Output{model.Prediction, model.Label}})
	if err != nil {
		log.Fatal(err)
	}
	scorer, err := kernel.New("auto", m.Ensemble())
	if err != nil {
		log.Fatal(err)
	}
	defer scorer.Close()

	predictor := binding.NewPredictor(scorer, nil) // one for each goroutine
	columns, err := predictor.Predict(record)      // release each when done
	if err != nil {
		log.Fatal(err)
	}
	defer columns[0].Release()
	defer columns[1].Release()
	fmt.Printf("%.5f %v\n", columns[0].(*array.Float64).Float64Values(), columns[1])
	// Output: [0.01373] [0]
}

func ExampleNewBundle() {
	ensemble, err := format.Load("../examples/models/fraud.json", format.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "bundle")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "fraud.windrow")

	bundle, err := model.NewBundle(model.Bundle{Ensemble: ensemble, Labels: model.NewLabels("genuine", "fraud")})
	if err != nil {
		log.Fatal(err)
	}
	err = bundle.Save(path)
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.Load(path, format.Options{}) // then bind and predict as with a bare model
	if err != nil {
		log.Fatal(err)
	}
	parts, _ := m.Bundle()
	fmt.Printf("%s\n", parts.Labels.Classes)
	// Output: ["genuine" "fraud"]
}
