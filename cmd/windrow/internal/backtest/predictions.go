package backtest

import (
	"encoding/json"
	"io"
	"math"

	"github.com/windrowml/windrow/internal/scalar"
)

// predictionWriter writes a JSON line for each row.
type predictionWriter struct {
	// to is nil if nobody wants them.
	to io.Writer
	// classes are the serving model's, of which named have been written so far.
	classes []json.RawMessage
	named   int
	buffer  []byte
}

// write takes predictions row after row, or none. A list of them names its classes whenever those have changed.
func (w *predictionWriter) write(rows int, predictions []float64) error {
	if w.to == nil {
		return nil
	}
	text, width := w.buffer[:0], len(predictions)/rows
	for row := range rows {
		switch text = append(text, `{"prediction":`...); width {
		case 0:
			text = append(text, "null"...)
		case 1:
			text = appendNumber(text, predictions[row])
		default:
			separator := byte('[')
			for _, p := range predictions[row*width:][:width] {
				text, separator = appendNumber(append(text, separator), p), ','
			}
			if text = append(text, ']'); w.named != len(w.classes) {
				names, err := json.Marshal(w.classes)
				if err != nil {
					return err
				}
				text, w.named = append(append(text, `,"classes":`...), names...), len(w.classes)
			}
		}
		text = append(text, "}\n"...)
	}
	w.buffer = text
	_, err := w.to.Write(text)
	return err
}

func appendNumber(text []byte, x float64) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(text, "null"...)
	}
	return scalar.AppendFloat(text, x, 64)
}
