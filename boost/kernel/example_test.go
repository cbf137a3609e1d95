package kernel_test

import (
	"fmt"
	"log"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/kernel"
)

func Example() {
	ensemble, err := format.Load("../../examples/models/fraud.json", format.Options{})
	if err != nil {
		log.Fatal(err)
	}
	scorer, err := kernel.New("auto", ensemble) // kernel.Available() lists the other names
	if err != nil {
		log.Fatal(err)
	}
	defer scorer.Close()

	var columns []boost.Column
	for _, values := range [][]float32{{30.07, 950}, {4, 4}, {2, 2}, {14, 3}, {16.8, 2100}, {5.6, 0.5}, {463, 2}} {
		columns = append(columns, boost.Column{Float32: values})
	}
	margins := make([]float64, 2)
	err = scorer.Margins(margins, boost.Batch{Rows: 2, Columns: columns})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", margins)
	// Output: [-4.27 9.95]
}
