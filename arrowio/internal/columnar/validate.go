package columnar

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

var errInconsistent = errors.New("its lengths, offsets or dictionary codes do not fit its data")

// validate checks what Arrow's reader takes on trust, so that no later reader of the record can run out of bounds.
func validate(rec arrow.Record) error {
	for i, c := range rec.Columns() {
		if int64(c.Len()) != rec.NumRows() || !isSound(c) {
			return fmt.Errorf("column %q: %w", rec.ColumnName(i), errInconsistent)
		}
	}
	if rec.NumRows() < 0 || rec.NumRows() > maxBatchRows {
		return errInconsistent
	}
	return nil
}

func isSound(a arrow.Array) bool {
	data := a.Data()
	rows := data.Offset() + a.Len()
	if a.Len() < 0 || rows > maxBatchRows {
		return false
	}
	if a.Len() == 0 {
		return true
	}
	if validity := a.NullBitmapBytes(); len(validity) > 0 && len(validity) < (rows+7)/8 {
		return false
	}
	size := func(buffer int) int {
		if b := data.Buffers()[buffer]; b != nil {
			return b.Len()
		}
		return 0
	}
	if fixed, ok := a.DataType().(arrow.FixedWidthDataType); ok && int64(size(1)) < (int64(rows)*int64(fixed.BitWidth())+7)/8 {
		return false
	}
	switch a := a.(type) {
	case *array.String, *array.Binary:
		return ascends(arrow.Int32Traits.CastFromBytes(data.Buffers()[1].Bytes()), data.Offset(), rows, size(2))
	case *array.LargeString, *array.LargeBinary:
		return ascends(arrow.Int64Traits.CastFromBytes(data.Buffers()[1].Bytes()), data.Offset(), rows, size(2))
	case *array.Dictionary:
		for row := range a.Len() {
			if code := a.GetValueIndex(row); a.IsValid(row) && (code < 0 || code >= a.Dictionary().Len()) {
				return false
			}
		}
		return isSound(a.Dictionary())
	case array.ListLike:
		for row := range a.Len() {
			if start, end := a.ValueOffsets(row); start < 0 || end < start || end > int64(a.ListValues().Len()) {
				return false
			}
		}
		return isSound(a.ListValues())
	case *array.Struct:
		for i := range a.NumField() {
			if a.Field(i).Len() < a.Len() || !isSound(a.Field(i)) {
				return false
			}
		}
	case array.ExtensionArray:
		return isSound(a.Storage())
	case *array.Null:
	default:
		if _, fixed := a.DataType().(arrow.FixedWidthDataType); !fixed {
			for row := range a.Len() {
				_ = a.ValueStr(row) // rare layouts: the caller recovers if a row cannot be read
			}
		}
	}
	return true
}

func ascends[T int32 | int64](offsets []T, first, last, limit int) bool {
	if len(offsets) <= last || offsets[first] < 0 || int64(offsets[last]) > int64(limit) {
		return false
	}
	for i := first; i < last; i++ {
		if offsets[i] > offsets[i+1] {
			return false
		}
	}
	return true
}
