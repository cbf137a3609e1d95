package rowcodec

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/render"
)

// encoder appends one value.
type encoder func(to []byte, row int) []byte

// Encoder returns a function that appends one row of a record, marked with the number of its layout.
func Encoder(rec arrow.Record, layout int) func(to []byte, row int) []byte {
	values := encodeEach(rec.Columns())
	return func(to []byte, row int) []byte { return values(binary.AppendUvarint(to, uint64(layout)), row) }
}

func encodeEach(columns []arrow.Array) encoder {
	encoders := make([]encoder, len(columns))
	for i, c := range columns {
		encoders[i] = newEncoder(c)
	}
	return func(to []byte, row int) []byte {
		for _, encode := range encoders {
			to = encode(to, row)
		}
		return to
	}
}

func newEncoder(a arrow.Array) encoder {
	encode := validEncoder(a)
	if a.NullN() == 0 {
		return encode
	}
	return func(to []byte, row int) []byte {
		if render.IsNull(a, row) {
			return append(to, 0)
		}
		return encode(to, row)
	}
}

func validEncoder(a arrow.Array) encoder {
	if a.Len() == 0 || a.DataType().ID() == arrow.NULL {
		return func(to []byte, _ int) []byte { return append(to, 0) }
	}
	switch a := a.(type) {
	case *array.Dictionary:
		values := newEncoder(a.Dictionary())
		return func(to []byte, row int) []byte { return values(to, a.GetValueIndex(row)) }
	case *array.Boolean:
		return func(to []byte, row int) []byte {
			if a.Value(row) {
				return append(to, 2, 1)
			}
			return append(to, 2, 0)
		}
	case array.ListLike:
		item := newEncoder(a.ListValues())
		return withLength(func(to []byte, row int) []byte {
			for at, end := render.ListRange(a, row); at < end; at++ {
				to = item(to, at)
			}
			return to
		})
	case *array.Struct:
		members := make([]arrow.Array, a.NumField())
		for i := range members {
			members[i] = a.Field(i)
		}
		return withLength(encodeEach(members))
	}
	if fixed, ok := a.DataType().(arrow.FixedWidthDataType); ok {
		width := fixed.BitWidth() / 8
		data := a.Data().Buffers()[1].Bytes()[a.Data().Offset()*width:]
		return func(to []byte, row int) []byte { return appendValue(to, data[row*width:][:width]) }
	}
	text := cell.Text(a.DataType())
	return func(to []byte, row int) []byte { return appendValue(to, text(a, row)) }
}

func appendValue[T string | []byte](to []byte, value T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(value))+1), value...)
}

func withLength(content encoder) encoder {
	return func(to []byte, row int) []byte {
		start := len(to)
		to = content(to, row)
		var length [binary.MaxVarintLen64]byte
		return slices.Insert(to, start, binary.AppendUvarint(length[:0], uint64(len(to)-start)+1)...)
	}
}
