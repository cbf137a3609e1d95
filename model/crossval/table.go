package crossval

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/perrow"
	"github.com/windrowml/windrow/internal/rows"
)

// Table is raw rows with their labels.
type Table struct {
	Record arrow.Record
	// Labels has each row's number, or its class counted from 0.
	Labels []float64
	// Weights is empty, or has one for each row.
	Weights []float64
	// Times orders the rows for [Forward] folds, in any unit. If it is empty, their positions do.
	Times []float64
}

// Check reports lists of the wrong length, labels and times that are not finite, and bad weights.
// It counts rows from 1.
func (t Table) Check() error {
	if t.Record == nil || t.Record.NumRows() == 0 {
		return errors.New("there are no rows")
	}
	count := int(t.Record.NumRows())
	if count > math.MaxInt32 {
		return fmt.Errorf("there are %d rows; the limit is %d", count, math.MaxInt32)
	}
	for _, list := range []struct {
		name   string
		values []float64
	}{{"label", t.Labels}, {"weight", t.Weights}, {"time", t.Times}} {
		if len(list.values) != count && (len(list.values) > 0 || list.name == "label") {
			return fmt.Errorf("there are %d %ss for %d rows", len(list.values), list.name, count)
		}
		for row, x := range list.values {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return fmt.Errorf("row %d: the %s is %v", row+1, list.name, x)
			}
		}
	}
	return perrow.CheckWeights(t.Weights)
}

// take copies some rows, which must ascend. The caller releases the record.
func (t Table) take(chosen []int32) Table {
	return Table{
		Record: rows.Take(memory.DefaultAllocator, t.Record, chosen),
		Labels: perrow.Pick(t.Labels, chosen), Weights: perrow.Pick(t.Weights, chosen), Times: perrow.Pick(t.Times, chosen),
	}
}
