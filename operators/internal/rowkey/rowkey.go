// Package rowkey spells the key of a row as bytes. Keys go by their text, as in [keyhash], so 42 and "42" are one key.
// The bytes are part of stored state, and must never change.
package rowkey

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/pipeline"
)

// Columns returns the indexes of the columns that a setting names, if they can make a key.
func Columns(cfg *pipeline.Config, setting string, schema *arrow.Schema) (indexes []int, err error) {
	for _, name := range cfg.Strings(setting) {
		index, err := cfg.Column(setting, schema, name)
		if err != nil {
			return nil, err
		}
		if f := schema.Field(index); !keyhash.Supports(f.Type) {
			return nil, cfg.Errorf(setting, "%s: column %q has type %s; a key is made of text, numbers, booleans, dates or timestamps",
				setting, name, column.TypeName(f))
		}
		indexes = append(indexes, index)
	}
	return indexes, nil
}

// Reader appends nothing for a key that has a null or empty part.
func Reader(rec arrow.Record, columns []int) render.Cell {
	parts := make([]render.Cell, len(columns))
	for i, index := range columns {
		parts[i] = Text(rec.Column(index))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return func(to []byte, row int) []byte {
		start := len(to)
		for _, part := range parts {
			before := len(to)
			if to = part(to, row); len(to) == before {
				return to[:start]
			}
			to = binary.BigEndian.AppendUint32(to, uint32(len(to)-before))
		}
		return to
	}
}

// Text appends nothing for a null, or for a number that is not finite.
func Text(values arrow.Array) render.Cell {
	text, number := keyhash.Text(values), func(int) float64 { return 0 }
	if arrow.IsFloating(cell.ValueType(values.DataType()).ID()) {
		number = Numbers(values)
	}
	mayBeNull := values.NullN() > 0 || values.DataType().ID() == arrow.DICTIONARY
	return func(to []byte, row int) []byte {
		if mayBeNull && render.IsNull(values, row) || math.IsNaN(number(row)) {
			return to
		}
		return text(to, row)
	}
}
