package drift

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
)

// Baseline collects a stream's first rows, to profile them in place of training rows that are not known.
// It holds a few bytes for each cell. It is not safe for concurrent use.
type Baseline struct {
	rows    int
	samples []sample
}

// NewBaseline returns an empty baseline. It reads only the inputs' names and kinds.
func NewBaseline(inputs []Input) *Baseline {
	b := &Baseline{}
	for _, in := range inputs {
		b.samples = append(b.samples, sample{Name: in.Name, Kind: in.Kind})
	}
	return b
}

// Add takes some rows of a batch, which has an array for each input.
func (b *Baseline) Add(columns []arrow.Array, rows []int32) {
	for i := range b.samples {
		in := newCells(columns[i])
		for _, row := range rows {
			b.samples[i].add(in, int(row))
		}
	}
	b.rows += len(rows)
}

// Rows returns the number of rows so far.
func (b *Baseline) Rows() int { return b.rows }

// Inputs returns the number of inputs.
func (b *Baseline) Inputs() int { return len(b.samples) }

// Profile sums up the rows so far. It is nil if there are none.
func (b *Baseline) Profile() *Profile {
	if b.rows == 0 {
		return nil
	}
	p, weights := &Profile{rows: float64(b.rows)}, slices.Repeat([]float64{1}, b.rows)
	for _, s := range b.samples {
		c := s.chooseBins(weights, p.rows)
		c.weigh(weights, func(row int) int {
			if s.Kind == Categories {
				return c.binOfName([]byte(s.Names[row]))
			}
			return c.binOfMeasure(s.Measures[row])
		})
		p.columns = append(p.columns, c)
	}
	return p
}

type storedBaseline struct {
	Format  int            `json:"format"`
	Rows    int            `json:"rows"`
	Columns []storedSample `json:"columns"`
}

type storedSample struct {
	Name  string   `json:"name"`
	Kind  Kind     `json:"kind"`
	Bits  []uint32 `json:"bits,omitempty"` // of the measures, as JSON has no NaN
	Names []string `json:"names,omitempty"`
}

// MarshalBinary returns the rows so far, which [Baseline.UnmarshalBinary] reads.
func (b *Baseline) MarshalBinary() ([]byte, error) {
	stored := storedBaseline{Format: baselineFormat, Rows: b.rows}
	for _, s := range b.samples {
		column := storedSample{Name: s.Name, Kind: s.Kind, Names: s.Names}
		for _, x := range s.Measures {
			column.Bits = append(column.Bits, math.Float32bits(x))
		}
		stored.Columns = append(stored.Columns, column)
	}
	return json.Marshal(stored)
}

// UnmarshalBinary replaces the baseline, its inputs included.
func (b *Baseline) UnmarshalBinary(data []byte) error {
	var stored storedBaseline
	if err := decode(data, "baseline", baselineFormat, &stored); err != nil {
		return err
	}
	read := Baseline{rows: stored.Rows}
	isSound := len(stored.Columns) > 0
	for _, column := range stored.Columns {
		s, rows := sample{Name: column.Name, Kind: column.Kind, Names: column.Names}, len(column.Bits)
		for _, bits := range column.Bits {
			s.Measures = append(s.Measures, math.Float32frombits(bits))
		}
		if s.Kind == Categories {
			rows = len(s.Names)
		}
		isSound = isSound && s.Kind.isKnown() && rows == read.rows && len(s.Measures)+len(s.Names) == rows
		read.samples = append(read.samples, s)
	}
	if !isSound {
		return errors.New("the baseline is malformed: its columns do not match its rows")
	}
	*b = read
	return nil
}
