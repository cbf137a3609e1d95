package window

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/window/internal/history"
)

// featureColumn collects one feature of a batch: in numbers, or in previous.
type featureColumn struct {
	numbers  *column.Column
	isCount  bool
	previous *rowcodec.Builder
}

func (p *plan) newFeatureColumn(i int) featureColumn {
	field, f := p.out.Field(p.in.NumFields()+i), p.spec.Features[i]
	if f.Function != history.Previous {
		numbers, _ := column.New(field, column.Dates{}) // which knows both types
		return featureColumn{numbers: numbers, isCount: field.Type.ID() == arrow.INT64}
	}
	targets := slices.Repeat([]int{-1}, len(p.stored[anyValue]))
	targets[f.Column] = 0
	layouts := map[int][]int{carriesValues: targets, carriesNothing: nil}
	return featureColumn{previous: rowcodec.NewBuilder(arrow.NewSchema([]arrow.Field{field}, nil), layouts)}
}

// append takes NaN for a null.
func (c *featureColumn) append(value float64, previous []byte) error {
	switch isNull := math.IsNaN(value); {
	case c.previous != nil && isNull:
		return c.previous.Append(nothingCarried)
	case c.previous != nil:
		return c.previous.Append(previous)
	case isNull:
		c.numbers.AppendNull()
	case c.isCount:
		c.numbers.AppendWord(uint64(value))
	default:
		c.numbers.AppendFloat(value)
	}
	return nil
}

// newArray starts the next batch.
func (c *featureColumn) newArray(mem memory.Allocator) arrow.Array {
	if c.previous == nil {
		defer c.numbers.Truncate(0)
		return c.numbers.NewArray(mem)
	}
	rec := c.previous.NewRecord(mem)
	defer rec.Release()
	rec.Column(0).Retain()
	return rec.Column(0)
}
