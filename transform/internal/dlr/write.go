package dlr

import (
	"math"

	"github.com/windrowml/windrow/internal/scalar"
)

// AppendRow appends a JSON array of features. NaN and the infinities, which JSON lacks, are strings.
func AppendRow(dst []byte, row []float32) []byte {
	dst = append(dst, '[')
	for i, feature := range row {
		dst = Comma(dst, i)
		switch f := float64(feature); {
		case math.Float32bits(feature) == 0:
			dst = append(dst, '0')
		case math.IsNaN(f) || math.IsInf(f, 0):
			dst = append(scalar.AppendFloat(append(dst, '"'), f, 32), '"')
		default:
			start := len(dst)
			// Most readers go by way of float64, and rounding twice turns the shortest text of 7.038531e-26 into its neighbour.
			if dst = scalar.AppendFloat(dst, f, 32); float32(value(dst[start:]).float()) != feature {
				dst = scalar.AppendFloat(dst[:start], f, 64)
			}
		}
	}
	return append(dst, ']')
}

// Comma starts element i of an array.
func Comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}
