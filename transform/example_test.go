package transform_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/transform"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "age", Type: arrow.PrimitiveTypes.Int64, Nullable: true}, {Name: "colour", Type: arrow.BinaryTypes.String}}, nil)
	rows := func(text string) arrow.Record {
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(text))
		return must(record, err)
	}

	recipe := must(transform.ParseRecipe([]byte("columns: {age: [impute, scale], colour: one_hot}")))
	training := rows(`[{"age": 20, "colour": "red"}, {"age": 40, "colour": "blue"}]`)
	fitted, _, err := transform.Fit(context.Background(), recipe, training, transform.FitOptions{})
	if err != nil {
		log.Fatal(err)
	}

	applier := must(fitted.Bind(schema, nil)).NewApplier()
	matrix := must(applier.Apply(rows(`[{"age": 50, "colour": "red"}, {"age": null, "colour": "teal"}]`)))
	fmt.Println(fitted.Feature(0).Name, fitted.Feature(1).Name, fitted.Feature(2).Name)
	fmt.Println(matrix.AppendRow(nil, 0), matrix.AppendRow(nil, 1))
	fmt.Println("unseen colours:", applier.Counts()[1].Unseen)
	// Output:
	// age colour=blue colour=red
	// [2 0 1] [0 0 0]
	// unseen colours: 1
}
