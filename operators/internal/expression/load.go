package expression

import (
	"math"
	"time"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
)

// loader sets the values of v from those of a, starting at row from. The nulls are set already.
type loader func(v *vector, a arrow.Array, from int)

// loadColumn reads the column, or the field of a struct, to which a path of field numbers leads.
func loadColumn(path []int, load loader) kernel {
	return func(s *step) {
		a := s.block.columns[path[0]]
		for _, field := range path[1:] {
			loadNulls(s.out, a, s.block.from)
			a = a.(*array.Struct).Field(field)
		}
		loadNulls(s.out, a, s.block.from)
		load(s.out, a, s.block.from)
	}
}

func loadNulls(v *vector, a arrow.Array, from int) {
	switch {
	case a.NullN() == 0:
	case v.nulls == nil && len(a.NullBitmapBytes()) > 0:
		nulls := v.writeNulls()
		unpackBits(nulls, a.NullBitmapBytes(), a.Data().Offset()+from)
		not(nulls, nulls)
	default:
		nulls := v.writeNulls()
		for i := range nulls {
			nulls[i] = nulls[i] || a.DataType().ID() == arrow.NULL || a.IsNull(from+i)
		}
	}
}

// newLoader takes times that have no zone to be in the given one, and shows all times in it.
func newLoader(dataType arrow.DataType, zone *time.Location) (valueType, loader) {
	values := cell.ValueType(dataType)
	switch t := values.(type) {
	case *arrow.BooleanType:
		return typeOf[bool](), quickly(loadBits, loadEach(getter[bool]))
	case *arrow.Uint64Type:
		return typeOf[uint64](), loadEach(getter[uint64])
	case *arrow.Float32Type, *arrow.Float16Type:
		return valueType{kind: floatKind, form: float32Form}, quickly(loadNumbers[float64], loadEach(cell.Float(t)))
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return typeOf[string](), quickly(loadStrings, loadEach(getter[string]))
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType, *arrow.FixedSizeBinaryType:
		return typeOf[rawBytes](), loadEach(func(a arrow.Array, i int) rawBytes { return rawBytes(textOf(getter[[]byte](a, i))) })
	case *arrow.TimestampType:
		return timestampLoader(t, zone)
	case *arrow.Date32Type:
		return dateLoader[arrow.Date32](zone)
	case *arrow.Date64Type:
		return dateLoader[arrow.Date64](zone)
	case *arrow.DurationType:
		return typeOf[time.Duration](), loadEach(func(a arrow.Array, i int) time.Duration {
			most := math.MaxInt64 / t.Unit.Multiplier()
			return min(max(time.Duration(getter[arrow.Duration](a, i)), -most), most) * t.Unit.Multiplier()
		})
	case arrow.ListLikeType:
		if dataType.ID() != arrow.DICTIONARY {
			item, load := newLoader(t.Elem(), zone)
			return listOf(item), loadLists(load)
		}
	case *arrow.NullType:
		return valueType{}, loadNothing
	}
	if get := cell.Int(values); get != nil && arrow.IsInteger(values.ID()) {
		return typeOf[int64](), quickly(loadNumbers[int64], loadEach(get))
	}
	if get := cell.Float(values); get != nil {
		return typeOf[float64](), quickly(loadNumbers[float64], loadEach(get))
	}
	return valueType{kind: otherKind}, loadNothing
}

func getter[T any](a arrow.Array, i int) T { return a.(interface{ Value(int) T }).Value(i) }

// textOf does not copy, so the bytes must stay as they are until the block is done.
func textOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesIn does not copy, so the result must not be written.
func bytesIn(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func loadNothing(v *vector, _ arrow.Array, _ int) { v.values.blank(v.length) }

// quickly tries a loader for the usual layouts before one for all.
func quickly(try func(*vector, arrow.Array, int) bool, otherwise loader) loader {
	return func(v *vector, a arrow.Array, from int) {
		if !try(v, a, from) {
			otherwise(v, a, from)
		}
	}
}

func loadEach[T any](get func(arrow.Array, int) T) loader {
	return func(v *vector, a arrow.Array, from int) {
		out := storeOf[T](v).write(v.length)
		clear(out)
		dictionary, encoded := a.(*array.Dictionary)
		for i := range out {
			switch {
			case v.isNull(i):
			case !encoded:
				out[i] = get(a, from+i)
			case dictionary.Dictionary().IsNull(dictionary.GetValueIndex(from + i)):
				v.writeNulls()[i] = true
			default:
				out[i] = get(dictionary.Dictionary(), dictionary.GetValueIndex(from+i))
			}
		}
	}
}

func loadBits(v *vector, a arrow.Array, from int) bool {
	_, plain := a.(*array.Boolean)
	if plain && v.length > 0 {
		unpackBits(storeOf[bool](v).write(v.length), a.Data().Buffers()[1].Bytes(), a.Data().Offset()+from)
	}
	return plain && v.length > 0
}

func loadNumbers[T int64 | float64](v *vector, a arrow.Array, from int) bool {
	switch a := a.(type) {
	case *array.Float64:
		storeOf[float64](v).data = a.Float64Values()[from : from+v.length]
	case *array.Int64:
		storeOf[int64](v).data = a.Int64Values()[from : from+v.length]
	case *array.Float32:
		convertAll(storeOf[T](v).write(v.length), a.Float32Values()[from:])
	case *array.Int32:
		convertAll(storeOf[T](v).write(v.length), a.Int32Values()[from:])
	default:
		return false
	}
	return true
}

func loadStrings(v *vector, a arrow.Array, from int) bool {
	strings, plain := a.(*array.String)
	if !plain || v.length == 0 || a.Data().Buffers()[2] == nil {
		return false
	}
	text, offsets := textOf(a.Data().Buffers()[2].Bytes()), strings.ValueOffsets()[from:]
	out := storeOf[string](v).write(v.length)
	start := offsets[0]
	for i, end := range offsets[1:][:len(out)] {
		out[i], start = text[start:end], end
	}
	return true
}

func timestampLoader(t *arrow.TimestampType, zone *time.Location) (valueType, loader) {
	result := typeOf[time.Time]()
	if t.Unit == arrow.Nanosecond {
		result.form = nanosForm
	}
	isWallClock := t.TimeZone == "" && zone != time.UTC
	loadMicros := func(v *vector, a arrow.Array, from int) bool {
		ticks, plain := a.(*array.Timestamp)
		if !plain || isWallClock || t.Unit != arrow.Microsecond {
			return false
		}
		out := storeOf[time.Time](v).write(v.length)
		for i, tick := range ticks.TimestampValues()[from:][:len(out)] {
			out[i] = time.UnixMicro(int64(tick)).In(zone)
		}
		return true
	}
	return result, quickly(loadMicros, loadEach(func(a arrow.Array, i int) time.Time {
		instant := a.(*array.Timestamp).Value(i).ToTime(t.Unit)
		if isWallClock {
			return sameClockIn(instant, zone)
		}
		return instant.In(zone)
	}))
}

func dateLoader[T interface{ ToTime() time.Time }](zone *time.Location) (valueType, loader) {
	return valueType{kind: timeKind, form: dateForm}, loadEach(func(a arrow.Array, i int) time.Time {
		return sameClockIn(getter[T](a, i).ToTime(), zone)
	})
}

// loadLists loads only the items that the block's lists hold.
func loadLists(loadItems loader) loader {
	return func(v *vector, a arrow.Array, from int) {
		lists, out := a.(array.ListLike), storeOf[span](v).write(v.length)
		first, end := int64(lists.ListValues().Len()), int64(0)
		for i := range out {
			if !v.isNull(i) {
				start, stop := lists.ValueOffsets(from + i)
				first, end = min(first, start), max(end, stop)
			}
		}
		first = min(first, end)
		for i := range out {
			if out[i] = (span{}); !v.isNull(i) {
				start, stop := lists.ValueOffsets(from + i)
				out[i] = span{int32(start - first), int32(stop - first)}
			}
		}
		v.items.reset(int(end - first))
		loadNulls(v.items, lists.ListValues(), int(first))
		loadItems(v.items, lists.ListValues(), int(first))
	}
}
