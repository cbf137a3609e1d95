package parity

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/arrowio"
)

// appendNumbers appends the numbers in one cell, with NaN for a null. It reports whether the cell held only numbers.
func appendNumbers(dst []float64, column arrow.Array, row int) ([]float64, bool) {
	if column.IsNull(row) {
		return append(dst, math.NaN()), true
	}
	switch column := column.(type) {
	case *array.Float64:
		return append(dst, column.Value(row)), true
	case *array.Float32:
		return append(dst, float64(column.Value(row))), true
	case *array.Boolean:
		if column.Value(row) {
			return append(dst, 1), true
		}
		return append(dst, 0), true
	case array.ListLike:
		start, end := column.ValueOffsets(row)
		for i := start; i < end; i++ {
			var ok bool
			if dst, ok = appendNumbers(dst, column.ListValues(), int(i)); !ok {
				return dst, false
			}
		}
		return dst, true
	}
	return appendParsed(dst, string(arrowio.AppendText(nil, column, row)))
}

// appendParsed reads a number, or a list as a CSV cell holds it: "[0.1, 0.9]" from Python, or "[0.1 0.9]" from NumPy.
func appendParsed(dst []float64, text string) ([]float64, bool) {
	text = strings.TrimSpace(text)
	items := []string{text}
	if text == "" {
		return append(dst, math.NaN()), true
	}
	if text[0] == '[' && text[len(text)-1] == ']' {
		items = strings.FieldsFunc(text[1:len(text)-1], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	for _, item := range items {
		x, err := strconv.ParseFloat(item, 64)
		if err != nil {
			return dst, false
		}
		dst = append(dst, x)
	}
	return dst, true
}
