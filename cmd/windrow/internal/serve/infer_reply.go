package serve

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/render"
)

func (q *inferRequest) answer(c *call, batch *scored) error {
	version := batch.results.Column(q.versionAt).(*array.String).Value(c.first)
	if err := checkVersion(q.version, version); err != nil {
		return err
	}
	dst := render.AppendJSONString(append(c.reply, `{"model_name":`...), q.model)
	dst = render.AppendJSONString(append(dst, `,"model_version":`...), version)
	if q.ID != nil {
		dst = render.AppendJSONString(append(dst, `,"id":`...), *q.ID)
	}
	var tail []byte
	before, hasTail := `,"outputs":[`, false
	for i, at := range c.outputs {
		out := flatten(batch.results.Column(at), c.first, c.rows)
		dst, before = out.appendHead(append(dst, before...), q.results[at].Name), ","
		if q.wantsBinary(i) && !out.hasNull() { // binary data cannot say null
			start := len(tail)
			tail, hasTail = out.appendBinary(tail), true
			dst = append(strconv.AppendInt(append(dst, `"parameters":{"binary_data_size":`...), int64(len(tail)-start), 10), "}}"...)
		} else {
			dst = append(out.appendJSON(append(dst, `"data":[`...)), "]}"...)
		}
	}
	if dst = append(dst, "]}\n"...); hasTail {
		c.jsonBytes = len(dst)
	}
	c.reply = append(dst, tail...)
	return nil
}

func (q *inferRequest) wantsBinary(output int) bool {
	if output < len(q.Outputs) && q.Outputs[output].Parameters.Binary != nil {
		return *q.Outputs[output].Parameters.Binary
	}
	return q.Parameters.Binary
}

// padding fills out a list that is shorter than the others, as one of reasons may be. It is written as 0 or "".
const padding = -1

// outputTensor is some rows of a result, as a block with no lists in it.
type outputTensor struct {
	shape  []int
	values arrow.Array
	// places has the place in values of each element, in row-major order, or padding.
	places []int
}

func flatten(result arrow.Array, first, rows int) outputTensor {
	out := outputTensor{shape: []int{rows}, values: result, places: make([]int, rows)}
	for i := range out.places {
		out.places[i] = first + i
	}
	for list, ok := result.(*array.List); ok; list, ok = out.values.(*array.List) {
		width := 0
		for _, place := range out.places {
			start, end := span(list, place)
			width = max(width, end-start)
		}
		inner := make([]int, 0, width*len(out.places))
		for _, place := range out.places {
			start, end := span(list, place)
			for item := start; item < start+width; item++ {
				if item < end {
					inner = append(inner, item)
				} else {
					inner = append(inner, padding)
				}
			}
		}
		out = outputTensor{append(out.shape, width), list.ListValues(), inner}
	}
	return out
}

func span(list *array.List, place int) (start, end int) {
	if place == padding {
		return 0, 0
	}
	return render.ListRange(list, place)
}

func (o outputTensor) hasNull() bool {
	return slices.ContainsFunc(o.places, func(place int) bool { return place != padding && o.values.IsNull(place) })
}

func (o outputTensor) appendHead(dst []byte, name string) []byte {
	dst = render.AppendJSONString(append(dst, `{"name":`...), name)
	dst = render.AppendJSONString(append(dst, `,"datatype":`...), datatypeOf(o.values.DataType()))
	before := `,"shape":[`
	for _, size := range o.shape {
		dst, before = strconv.AppendInt(append(dst, before...), int64(size), 10), ","
	}
	return append(dst, "],"...)
}

func (o outputTensor) appendJSON(dst []byte) []byte {
	cell, blank := render.JSON(o.values), "0"
	if o.values.DataType().ID() == arrow.STRING {
		blank = `""`
	}
	for i, place := range o.places {
		if i > 0 {
			dst = append(dst, ',')
		}
		if place == padding {
			dst = append(dst, blank...)
		} else {
			dst = cell(dst, place)
		}
	}
	return dst
}

func (o outputTensor) appendBinary(dst []byte) []byte {
	order, size := binary.LittleEndian, datatypes[datatypeOf(o.values.DataType())].size
	for _, place := range o.places {
		if place == padding {
			dst = append(dst, make([]byte, size)...)
			continue
		}
		switch values := o.values.(type) {
		case *array.Float64:
			dst = order.AppendUint64(dst, math.Float64bits(values.Value(place)))
		case *array.Int64:
			dst = order.AppendUint64(dst, uint64(values.Value(place)))
		case *array.Int32:
			dst = order.AppendUint32(dst, uint32(values.Value(place)))
		case *array.String:
			dst = append(order.AppendUint32(dst, uint32(values.ValueLen(place))), values.Value(place)...)
		case *array.Boolean:
			if dst = append(dst, 0); values.Value(place) {
				dst[len(dst)-1] = 1
			}
		}
	}
	return dst
}
