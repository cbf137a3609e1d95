// This program stands for another module. It scores the example payments, as plain rows and as an Arrow record, and
// holds the results to XGBoost's own, which are in the file.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/csv"

	"github.com/windrowml/windrow"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	examples := os.Args[1]
	scorer := must(windrow.Open(filepath.Join(examples, "models", "fraud.json")))
	payments := read(filepath.Join(examples, "payments.csv"))
	want := column(payments, "xgboost").(*array.Float64).Float64Values()
	check("record", must(scorer.ScoreRecord(nil, payments)), want)
	check("rows", must(scorer.Score(nil, asRows(scorer, payments))), want)
}

func read(path string) arrow.Record {
	numbers := map[string]arrow.DataType{}
	for _, name := range []string{"amount", "km_from_home", "idle_minutes", "xgboost", "lightgbm"} {
		numbers[name] = arrow.PrimitiveTypes.Float64
	}
	numbers["account_days"] = arrow.PrimitiveTypes.Int64
	r := csv.NewInferringReader(must(os.Open(path)), csv.WithHeader(true), csv.WithChunk(-1), csv.WithNullReader(true, ""), csv.WithColumnTypes(numbers))
	r.Next()
	return must(r.Record(), r.Err())
}

func column(record arrow.Record, name string) arrow.Array {
	return record.Column(record.Schema().FieldIndices(name)[0])
}

func asRows(scorer *windrow.Scorer, record arrow.Record) (rows []float32) {
	for row := range int(record.NumRows()) {
		for _, name := range scorer.Inputs() {
			value, values := math.NaN(), column(record, name)
			if code := slices.Index(scorer.Categories(name), values.ValueStr(row)); code >= 0 {
				value = float64(code)
			} else if number, err := strconv.ParseFloat(values.ValueStr(row), 64); err == nil {
				value = number
			}
			rows = append(rows, float32(value))
		}
	}
	return rows
}

func check(how string, got, want []float64) {
	if len(got) != len(want) || len(want) < 100 {
		log.Fatalf("%s: %d predictions for %d payments", how, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= 1e-6*want[i]) {
			log.Fatalf("%s: payment %d scores %v, and in XGBoost %v", how, i, got[i], want[i])
		}
	}
	fmt.Printf("%s: %d predictions are XGBoost's\n", how, len(got))
}
