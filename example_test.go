package windrow_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow"
)

func ExampleScorer_Score() {
	scorer, err := windrow.Open("examples/models/fraud.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scorer.Inputs())

	grocery := float32(slices.Index(scorer.Categories("merchant"), "grocery"))
	tap := float32(slices.Index(scorer.Categories("channel"), "tap"))
	missing := float32(math.NaN())
	predictions, err := scorer.Score(nil, []float32{
		30.07, grocery, tap, 14, 16.8, 5.6, 463,
		950, grocery, tap, 3, 2100, 0.5, missing,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.5f\n", predictions)
	// Output:
	// [amount merchant channel hour km_from_home idle_minutes account_days]
	// [0.01373 0.99854]
}

func ExampleScorer_ScoreRecord() {
	scorer, err := windrow.Open("examples/models/fraud.json")
	if err != nil {
		log.Fatal(err)
	}
	record := payments()
	defer record.Release()

	predictions, err := scorer.ScoreRecord(nil, record)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.5f\n", predictions)
	// Output: [0.00065 0.01373]
}

// payments returns the first two rows of examples/payments.csv.
func payments() arrow.Record {
	number, text := arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "amount", Type: number}, {Name: "merchant", Type: text},
		{Name: "channel", Type: text}, {Name: "hour", Type: number}, {Name: "km_from_home", Type: number},
		{Name: "idle_minutes", Type: number}, {Name: "account_days", Type: number, Nullable: true},
	}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"id": 0, "amount": 16.93, "merchant": "restaurant", "channel": "tap", "hour": 17, "km_from_home": 3.6, "idle_minutes": 2358.3, "account_days": null},
		{"id": 1, "amount": 30.07, "merchant": "grocery", "channel": "tap", "hour": 14, "km_from_home": 16.8, "idle_minutes": 5.6, "account_days": 463}]`))
	if err != nil {
		log.Fatal(err)
	}
	return record
}
