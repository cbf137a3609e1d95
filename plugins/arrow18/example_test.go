package arrow18_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/windrowml/windrow"
	"github.com/windrowml/windrow/plugins/arrow18"
)

// A batch of arrow-go/v18 is scored without a copy.
func Example() {
	number, text := arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "amount", Type: number}, {Name: "merchant", Type: text}, {Name: "channel", Type: text}, {Name: "hour", Type: number},
		{Name: "km_from_home", Type: number}, {Name: "idle_minutes", Type: number}, {Name: "account_days", Type: number, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"amount": 16.93, "merchant": "restaurant", "channel": "tap", "hour": 17, "km_from_home": 3.6, "idle_minutes": 2358.3, "account_days": null},
		{"amount": 30.07, "merchant": "grocery", "channel": "tap", "hour": 14, "km_from_home": 16.8, "idle_minutes": 5.6, "account_days": 463}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	scorer, err := windrow.Open("../../examples/models/fraud.json")
	if err != nil {
		log.Fatal(err)
	}

	record, err := arrow18.ToV15(batch)
	if err != nil {
		log.Fatal(err)
	}
	defer record.Release()
	predictions, err := scorer.ScoreRecord(nil, record)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.5f\n", predictions)
	// Output: [0.00065 0.01373]
}
