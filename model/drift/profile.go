package drift

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/perrow"
)

// sampleRows is enough to place the bins. Their shares come from every row.
const sampleRows = 4096

// Profile holds, for each of some columns, a few bins and the share of the rows in each. It is immutable.
type Profile struct {
	rows    float64
	columns []*Column
}

// Input is a column to profile.
type Input struct {
	// Name is the model's for it, and Column its index in the schema.
	Name   string
	Column int
	Kind   Kind
}

func checkInputs(schema *arrow.Schema, inputs []Input) error {
	for _, in := range inputs {
		switch {
		case in.Column < 0 || in.Column >= schema.NumFields():
			return fmt.Errorf("the schema has no column with index %d", in.Column)
		case !in.Kind.isKnown():
			return fmt.Errorf("column %q: unknown kind %q", in.Name, in.Kind)
		}
	}
	return nil
}

func (k Kind) isKnown() bool { return k == Numbers || k == Categories || k == Dates || k == Text }

// NewProfile sums up a table, which it does not keep. Weights is empty, or has one for each row.
func NewProfile(table arrow.Record, inputs []Input, weights []float64) (*Profile, error) {
	count := int(table.NumRows())
	switch {
	case count == 0:
		return nil, errors.New("there are no rows to profile")
	case len(weights) == 0:
		weights = slices.Repeat([]float64{1}, count)
	case len(weights) != count:
		return nil, fmt.Errorf("there are %d weights for %d rows", len(weights), count)
	}
	if err := errors.Join(perrow.CheckWeights(weights), checkInputs(table.Schema(), inputs)); err != nil {
		return nil, err
	}
	p := &Profile{rows: effectiveRows(weights)}
	chosen, chosenWeights := sampleOf(weights)
	for _, input := range inputs {
		in, s := newCells(table.Column(input.Column)), sample{Name: input.Name, Kind: input.Kind}
		if input.Kind == Categories {
			s.Names = make([]string, 0, len(chosen))
		} else {
			s.Measures = make([]float32, 0, len(chosen))
		}
		for _, row := range chosen {
			s.add(in, row)
		}
		c := s.chooseBins(chosenWeights, p.rows)
		c.weigh(weights, func(row int) int { return c.bin(in, row) })
		p.columns = append(p.columns, c)
	}
	return p, nil
}

// effectiveRows is Kish's effective sample size.
func effectiveRows(weights []float64) float64 {
	heaviest, sum, squares := slices.Max(weights), 0.0, 0.0
	for _, w := range weights {
		w /= heaviest
		sum, squares = sum+w, squares+w*w
	}
	return max(sum*sum/squares, 1)
}

// sampleOf picks the rows that weigh anything, or if they are many, one from each of as many equal slices of the weight.
func sampleOf(weights []float64) (rows []int, rowWeights []float64) {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	// The place within each slice follows the golden ratio, so that no period in the rows can match it.
	place := func() float64 { n := float64(len(rows)); return (n + math.Mod(n*math.Phi, 1)) / sampleRows }
	passed := 0.0
	for row, w := range weights {
		if len(weights) <= sampleRows {
			if w > 0 {
				rows, rowWeights = append(rows, row), append(rowWeights, w)
			}
			continue
		}
		for passed += w / total; len(rows) < sampleRows && place() < passed; {
			rows, rowWeights = append(rows, row), append(rowWeights, 1)
		}
	}
	return rows, rowWeights
}

// weigh sets the shares of the bins.
func (c *Column) weigh(weights []float64, bin func(row int) int) {
	sums, total := make([]float64, c.Bins()), 0.0
	for row, w := range weights {
		sums[bin(row)] += w
		total += w
	}
	for _, sum := range sums {
		c.stored.Shares = append(c.stored.Shares, float32(sum/total))
	}
}

// Columns returns the profile of each input, in order.
func (p *Profile) Columns() []*Column { return slices.Clone(p.columns) }

// Rows returns how many rows were profiled, or if they had weights, how many equal ones would say as much.
func (p *Profile) Rows() float64 { return p.rows }
