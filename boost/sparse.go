package boost

import (
	"fmt"
	"math"
	"slices"
)

// Sparse holds the features from First to First+Width-1 in compressed sparse rows. Row r has the
// entries from Starts[r] up to Starts[r+1].
type Sparse struct {
	First, Width int
	Starts       []int32
	// Indexes count from First, and ascend within a row.
	Indexes []int32
	Values  []float32
	// Missing makes an absent entry a missing value, as XGBoost reads a sparse matrix, and not 0.
	Missing bool
}

// Row returns a row's entries.
func (s *Sparse) Row(row int) (indexes []int32, values []float32) {
	start, end := s.Starts[row], s.Starts[row+1]
	return s.Indexes[start:end], s.Values[start:end]
}

// Absent is the value of an entry that a row does not list.
func (s *Sparse) Absent() float32 {
	if s.Missing {
		return float32(math.NaN())
	}
	return 0
}

func (s *Sparse) at(row int, index int32) float64 {
	indexes, values := s.Row(row)
	if i, found := slices.BinarySearch(indexes, index); found {
		return float64(values[i])
	}
	return float64(s.Absent())
}

func (s *Sparse) check(rows int) error {
	if rows > 0 && len(s.Starts) <= rows {
		return fmt.Errorf("it has %d starts, but %d rows need %d", len(s.Starts), rows, rows+1)
	}
	for row := range rows {
		start, end := s.Starts[row], s.Starts[row+1]
		if start < 0 || end < start || int(end) > min(len(s.Indexes), len(s.Values)) {
			return fmt.Errorf("row %d runs from %d to %d, among %d indexes and %d values", row, start, end, len(s.Indexes), len(s.Values))
		}
		previous := int32(-1)
		for _, index := range s.Indexes[start:end] {
			if index <= previous || int(index) >= s.Width {
				return fmt.Errorf("row %d has index %d, but indexes must ascend from 0 and stay below %d", row, index, s.Width)
			}
			previous = index
		}
	}
	return nil
}
