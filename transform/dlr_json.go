package transform

import (
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/transform/internal/dlr"
)

// DLRResult is what the transforms made of one table.
type DLRResult struct {
	// Matrices has one for each transform, in the metadata's order.
	Matrices []Matrix
	// Counts has an entry for each column.
	Counts []Counts
}

// ApplyJSON transforms a table in DLR's own form: a JSON array of rows, each an array of cells of any type.
// For a stream of tables, [DLR.Transform] takes Arrow columns and reuses its buffers.
func (d *DLR) ApplyJSON(table []byte) (*DLRResult, error) {
	record, err := dlr.ReadTable(memory.DefaultAllocator, table)
	if err != nil {
		return nil, err
	}
	defer record.Release()
	names := make([]string, record.NumCols())
	for i := range names {
		names[i] = record.ColumnName(i)
	}
	t, err := d.Transform(names)
	if err != nil {
		return nil, err
	}
	binding, err := t.Bind(record.Schema(), nil)
	if err != nil {
		return nil, err
	}
	applier := binding.NewApplier()
	matrix, err := applier.Apply(record)
	if err != nil {
		return nil, err
	}
	result, blocks := &DLRResult{Counts: make([]Counts, len(names))}, matrix.Blocks
	for i, counts := range applier.Counts() {
		result.Counts[binding.columns[i]] = counts
	}
	for _, part := range d.metadata.Transforms {
		n := 0
		for left := part.Width(len(names)); left > 0; n++ {
			left -= blocks[n].Width
		}
		result.Matrices, blocks = append(result.Matrices, Matrix{Rows: matrix.Rows, Blocks: slices.Clip(blocks[:n])}), blocks[n:]
	}
	return result, nil
}

// WriteJSON writes one line: an array that holds each matrix as an array of rows. Numbers read back as the same
// float32. NaN and the infinities are the strings "NaN", "Inf" and "-Inf".
func (r *DLRResult) WriteJSON(w io.Writer) error {
	const chunk = 64 << 10 // sparse rows are written in full, so the text can be far larger than the result
	var features []float32
	text := []byte("[")
	for i := range r.Matrices {
		text = append(dlr.Comma(text, i), '[')
		for row := range r.Matrices[i].Rows {
			features = r.Matrices[i].AppendRow(features[:0], row)
			if text = dlr.AppendRow(dlr.Comma(text, row), features); len(text) >= chunk {
				if _, err := w.Write(text); err != nil {
					return err
				}
				text = text[:0]
			}
		}
		text = append(text, ']')
	}
	_, err := w.Write(append(text, "]\n"...))
	return err
}

// LabelJSON maps a JSON array of one output's predictions, in one or two dimensions, to an array of labels of the
// same shape. They are classes if all are whole numbers, and otherwise probabilities.
func (d *DLR) LabelJSON(output int, predictions []byte) ([]byte, error) {
	return d.metadata.Outputs[output].MapJSON(predictions)
}
