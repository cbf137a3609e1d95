package expression

import (
	"errors"
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/recycle"
	"github.com/windrowml/windrow/internal/scalar"
)

var errBatchFull = errors.New("the batch holds over 2 GiB in this column; use smaller batches")

// output gathers the blocks of a result into an Arrow array. Values of a fixed width go straight to their buffer.
type output struct {
	valueType
	dataType arrow.DataType
	items    *output
	recycler *recycle.Last

	mem    memory.Allocator
	length int
	fixed  *memory.Buffer // values, or offsets
	flags  []bool
	nulls  []bool // only as far as the last null
	text   []byte
}

func newOutput(t valueType) *output {
	o := &output{valueType: t, dataType: t.arrowType(), recycler: recycle.NewLast()}
	if t.item != nil {
		o.items = newOutput(*t.item)
	}
	return o
}

func (o *output) hasOffsets() bool {
	return o.kind == textKind || o.kind == bytesKind || o.kind == listKind
}

// start expects that many rows, though more may come.
func (o *output) start(mem memory.Allocator, rows int) {
	o.mem, o.length, o.flags, o.nulls, o.text = mem, 0, o.flags[:0], o.nulls[:0], o.text[:0]
	o.fixed = memory.NewResizableBuffer(o.recycler.ForNumbers(mem))
	if o.hasOffsets() {
		o.fixed.Reserve((rows + 1) * arrow.Int32SizeBytes)
		extend[int32](o, 1)[0] = 0
	} else {
		o.fixed.Reserve((rows*o.dataType.(arrow.FixedWidthDataType).BitWidth() + 7) / 8)
	}
	if o.items != nil {
		o.items.start(mem, rows)
	}
}

func (o *output) release() {
	if o.fixed.Release(); o.items != nil {
		o.items.release()
	}
}

// extend returns n more elements of the fixed buffer.
func extend[T int32 | int64 | uint64 | float32 | float64](o *output, n int) []T {
	var one [1]T
	before := o.fixed.Len()
	size := before + n*len(arrow.GetBytes(one[:]))
	if size > o.fixed.Cap() {
		o.fixed.Reserve(max(size, 2*o.fixed.Cap()))
	}
	o.fixed.ResizeNoShrink(size)
	return arrow.GetData[T](o.fixed.Bytes()[before:])
}

func (o *output) append(v *vector, from, to int) error {
	n := to - from
	if v.nulls != nil {
		o.nulls = append(append(o.nulls, make([]bool, o.length-len(o.nulls))...), v.nulls[from:to]...)
	}
	o.length += n
	switch o.kind {
	case boolKind:
		o.flags = append(o.flags, valuesOf[bool](v)[from:to]...)
	case intKind:
		copy(extend[int64](o, n), valuesOf[int64](v)[from:to])
	case uintKind:
		copy(extend[uint64](o, n), valuesOf[uint64](v)[from:to])
	case floatKind:
		if o.form == float32Form {
			convertAll(extend[float32](o, n), valuesOf[float64](v)[from:to])
		} else {
			copy(extend[float64](o, n), valuesOf[float64](v)[from:to])
		}
	case timeKind:
		o.appendTimes(valuesOf[time.Time](v)[from:to])
	case textKind:
		return appendTexts[string](o, v, from, to)
	case bytesKind:
		return appendTexts[rawBytes](o, v, from, to)
	case listKind:
		return o.appendLists(v, from, to)
	}
	return nil
}

func (o *output) appendTimes(times []time.Time) {
	if o.form == dateForm {
		days := extend[int32](o, len(times))
		for i, t := range times {
			year, month, day := t.Date()
			days[i] = int32(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / scalar.SecondsPerDay)
		}
		return
	}
	ticks := extend[int64](o, len(times))
	for i, t := range times {
		if ticks[i] = t.UnixMicro(); o.form == nanosForm {
			ticks[i] = t.UnixNano()
		}
	}
}

func appendTexts[T ~string](o *output, v *vector, from, to int) error {
	offsets := extend[int32](o, to-from)
	for i, text := range valuesOf[T](v)[from:to] {
		if !v.isNull(from + i) {
			if len(text) > math.MaxInt32-len(o.text) {
				return errBatchFull
			}
			o.text = append(o.text, text...)
		}
		offsets[i] = int32(len(o.text))
	}
	return nil
}

func (o *output) appendLists(v *vector, from, to int) error {
	offsets := extend[int32](o, to-from)
	for i, list := range valuesOf[span](v)[from:to] {
		if !v.isNull(from+i) && list.length() > 0 {
			if list.length() > math.MaxInt32-o.items.length {
				return errBatchFull
			}
			if err := o.items.append(v.items, int(list.start), int(list.end)); err != nil {
				return err
			}
		}
		offsets[i] = int32(o.items.length)
	}
	return nil
}

func (o *output) finish() arrow.ArrayData {
	buffers, nulls := []*memory.Buffer{nil, o.fixed}, 0
	if len(o.nulls) > 0 {
		valid := append(o.nulls, make([]bool, o.length-len(o.nulls))...)
		not(valid, valid)
		o.nulls, buffers[0] = valid, memory.NewResizableBuffer(o.mem)
		defer buffers[0].Release()
		buffers[0].Resize((o.length + 7) / 8)
		packBits(buffers[0].Bytes(), valid)
		nulls = o.length - bitutil.CountSetBits(buffers[0].Bytes(), 0, o.length)
	}
	var children []arrow.ArrayData
	switch o.kind {
	case boolKind:
		o.fixed.ResizeNoShrink((o.length + 7) / 8)
		packBits(o.fixed.Bytes(), o.flags)
	case textKind, bytesKind:
		text := memory.NewResizableBuffer(o.mem)
		defer text.Release()
		text.Resize(len(o.text))
		copy(text.Bytes(), o.text)
		buffers = append(buffers, text)
	case listKind:
		children = append(children, o.items.finish())
		defer children[0].Release()
	}
	return array.NewData(o.dataType, o.length, buffers, children, nulls, 0)
}
