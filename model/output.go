package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/suggest"
)

// Output names something to compute for each row.
type Output string

// The outputs.
const (
	// Prediction is the margin after the link function: a float64, or a list for several outputs.
	Prediction Output = "prediction"
	// Margin is the base plus the sum of the leaves, in the same shape.
	Margin Output = "margin"
	// Label is the index of a classifier's likeliest class, as an int32, or what its file or a bundle's [Labels]
	// map it to. A tie goes to the lowest class.
	Label Output = "label"
	// Leaves is a list of int32: the training library's index of the leaf reached in each tree.
	Leaves Output = "leaves"
)

// Fields describes the arrays that the model gives for some outputs, whatever it is bound to.
func (m *Model) Fields(outputs ...Output) ([]arrow.Field, error) {
	e := m.Ensemble()
	fields := make([]arrow.Field, len(outputs))
	for i, output := range outputs {
		if slices.Contains(outputs[:i], output) {
			return nil, fmt.Errorf("the output %q is asked for twice", output)
		}
		fields[i].Name = string(output)
		switch output {
		case Prediction, Margin:
			if fields[i].Type = arrow.PrimitiveTypes.Float64; e.NumOutputs() > 1 {
				fields[i].Type = arrow.ListOf(fields[i].Type)
			}
		case Label:
			if fields[i].Type = arrow.PrimitiveTypes.Int32; m.labels != nil {
				fields[i].Type, fields[i].Nullable = m.labels.dataType, true
			} else if !e.Info().Classifier {
				return nil, errNoClasses(e)
			}
		case Leaves:
			if e.IsLinear() {
				return nil, errors.New("the model gives no leaves, as it is linear")
			}
			fields[i].Type = arrow.ListOf(arrow.PrimitiveTypes.Int32)
		default:
			known := []string{string(Prediction), string(Margin), string(Label), string(Leaves)}
			return nil, fmt.Errorf("no output %q among %s%s", output, strings.Join(known, ", "), suggest.Hint(string(output), known))
		}
	}
	return fields, nil
}

// newArray makes an array of rows × width values of type T, which write fills in. The type t is
// T's own if width is 1, or a list of it.
func newArray[T float64 | int32](mem memory.Allocator, t arrow.DataType, rows, width int, write func([]T) error) (arrow.Array, error) {
	if width > 0 && rows > math.MaxInt32/width {
		return nil, fmt.Errorf("%d rows of %d values are too many for one column: use smaller batches", rows, width)
	}
	values := newBuffer(mem, rows*width*int(unsafe.Sizeof(T(0))))
	defer values.Release()
	if err := write(arrow.GetData[T](values.Bytes())); err != nil {
		return nil, err
	}
	list, isList := t.(*arrow.ListType)
	if isList {
		t = list.Elem()
	}
	flat := array.NewData(t, rows*width, []*memory.Buffer{nil, values}, nil, 0, 0)
	defer flat.Release()
	if !isList {
		return array.MakeFromData(flat), nil
	}
	offsets := newBuffer(mem, (rows+1)*arrow.Int32SizeBytes)
	defer offsets.Release()
	starts := arrow.GetData[int32](offsets.Bytes())
	for row := range starts {
		starts[row] = int32(row * width)
	}
	lists := array.NewData(list, rows, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{flat}, 0, 0)
	defer lists.Release()
	return array.MakeFromData(lists), nil
}

func newBuffer(mem memory.Allocator, size int) *memory.Buffer {
	buffer := memory.NewResizableBuffer(mem)
	buffer.Resize(size)
	return buffer
}

// writeLikeliest reads margins, not predictions, as those round to ties far from zero.
func writeLikeliest(dst []int32, margins []float64, e *boost.Ensemble) {
	outputs, sign, cut := e.NumOutputs(), math.Copysign(1, e.Link().Scale), e.Cut()
	for row := range dst {
		scores, label := margins[row*outputs:][:outputs], 0
		if outputs == 1 && sign*scores[0] > cut {
			label = 1
		}
		for class := 1; class < outputs; class++ {
			if sign*scores[class] > sign*scores[label] {
				label = class
			}
		}
		dst[row] = int32(label)
	}
}

// writeAbove compares in float32, as XGBoost's and DLR's users do.
func writeAbove(dst []int32, predictions []float64, threshold float64) {
	for row, prediction := range predictions {
		if dst[row] = 0; float32(prediction) > float32(threshold) {
			dst[row] = 1
		}
	}
}

// noClass is the class of a row with a margin that is NaN.
const noClass = -1

func markUndecided(classes []int32, margins []float64, outputs int) {
	for i, margin := range margins {
		if math.IsNaN(margin) {
			classes[i/outputs] = noClass
		}
	}
}
