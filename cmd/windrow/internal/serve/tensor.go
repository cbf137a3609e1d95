package serve

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
)

// tensor is one input of an inference request. Its values are read once, in order.
type tensor struct {
	Name       string          `json:"name"`
	Shape      []int           `json:"shape"`
	Datatype   string          `json:"datatype"`
	Data       json.RawMessage `json:"data"`
	Parameters struct {
		BinarySize *int `json:"binary_data_size"`
	} `json:"parameters"`

	datatype
	// rest is the data that has not been read: valid JSON, or the tensor's part of the binary data.
	rest []byte
}

// datatype says how values are held. The size is in bytes, and for text that of the length before each.
type datatype struct {
	class class
	size  int
}

type class int

const (
	floating class = iota
	signed
	unsigned
	boolean
	text
)

var datatypes = map[string]datatype{
	"FP16": {floating, 2}, "FP32": {floating, 4}, "FP64": {floating, 8},
	"INT8": {signed, 1}, "INT16": {signed, 2}, "INT32": {signed, 4}, "INT64": {signed, 8},
	"UINT8": {unsigned, 1}, "UINT16": {unsigned, 2}, "UINT32": {unsigned, 4}, "UINT64": {unsigned, 8},
	"BOOL": {boolean, 1}, "BYTES": {text, 4},
}

func (t *tensor) isBinary() bool { return t.Parameters.BinarySize != nil }

// width returns the number of values in a row.
func (t *tensor) width() int {
	if len(t.Shape) == 1 {
		return 1
	}
	return t.Shape[1]
}

// take checks the description, and returns the binary data that is left for later tensors.
func (t *tensor) take(data []byte) (left []byte, err error) {
	var known bool
	switch t.datatype, known = datatypes[t.Datatype]; {
	case !known:
		return nil, fmt.Errorf("datatype %.20q is not one of BOOL, BYTES, FP16, FP32, FP64, INT8 to INT64 and UINT8 to UINT64", t.Datatype)
	case len(t.Shape) == 0 || len(t.Shape) > 2:
		return nil, fmt.Errorf("the shape must have 1 or 2 dimensions, not %d", len(t.Shape))
	case slices.Min(t.Shape) < 1 || slices.Max(t.Shape) > math.MaxInt32:
		return nil, fmt.Errorf("shape %v must give the actual sizes, each at least 1", t.Shape)
	case !t.isBinary() && (len(t.Data) == 0 || t.Data[0] != '['):
		return nil, errors.New("data must be an array")
	case !t.isBinary():
		t.rest = t.Data
		return data, nil
	case t.Data != nil && t.Data[0] != 'n':
		return nil, errors.New("it has both data and binary_data_size")
	}
	size := *t.Parameters.BinarySize
	if size < 0 || size > len(data) {
		return nil, fmt.Errorf("binary_data_size is %d, but %d bytes are left after the length in %s", size, len(data), jsonLengthHeader)
	}
	t.rest = data[:size]
	return data[size:], nil
}

// checkCount makes sure that the data has the values that the shape promises.
func (t *tensor) checkCount() error {
	count := t.countJSON
	if t.isBinary() {
		count = t.countBinary
	}
	values, err := count()
	if want := int64(t.Shape[0]) * int64(t.width()); err == nil && int64(values) != want {
		err = fmt.Errorf("shape %v needs %d values, but there are %d", t.Shape, want, values)
	}
	if err != nil {
		return badRequestf("input %.80q: %v", t.Name, err)
	}
	return nil
}

func (t *tensor) countJSON() (values int, err error) {
	depth, rows := 0, 0
	for token, rest := nextToken(t.rest); len(token) > 0; token, rest = nextToken(rest) {
		switch token[0] {
		case '{':
			return 0, fmt.Errorf("row %d has an object, where a value was expected", 1+values/t.width())
		case '[':
			if depth++; depth > 2 {
				return 0, errors.New("the data is nested deeper than its shape")
			}
		case ']':
			if depth--; depth == 1 {
				if rows++; values != rows*t.width() {
					return 0, fmt.Errorf("row %d has %d values, but the shape says %d", rows, values-(rows-1)*t.width(), t.width())
				}
			}
		default:
			values++
		}
	}
	return values, nil
}

// nextToken returns a bracket, a brace or a value from an array of valid JSON.
func nextToken(data []byte) (token, rest []byte) {
	for len(data) > 0 && (data[0] <= ' ' || data[0] == ',') {
		data = data[1:]
	}
	end := min(1, len(data))
	switch {
	case end == 0 || data[0] == '[' || data[0] == ']' || data[0] == '{':
	case data[0] == '"':
		end = stringEnd(data, 0)
	default:
		for data[end] > ' ' && data[end] != ',' && data[end] != ']' {
			end++
		}
	}
	return data[:end], data[end:]
}

func (t *tensor) countBinary() (values int, err error) {
	for rest := t.rest; len(rest) > 0; values++ {
		size := uint64(t.size)
		if t.class == text && len(rest) >= t.size {
			size += uint64(binary.LittleEndian.Uint32(rest))
		}
		if size > uint64(len(rest)) {
			return 0, errors.New("the binary data ends in the middle of a value")
		}
		rest = rest[size:]
	}
	return values, nil
}

// appendNext appends the next value as JSON. It may be called as often as checkCount has found values.
func (t *tensor) appendNext(dst []byte) ([]byte, error) {
	if t.isBinary() {
		return t.appendBinary(dst)
	}
	token, rest := nextToken(t.rest)
	for token[0] == '[' || token[0] == ']' {
		token, rest = nextToken(rest)
	}
	t.rest = rest
	isTruth := token[0] == 't' || token[0] == 'f'
	if token[0] == 'n' || t.class == text || t.class == boolean && isTruth {
		return append(dst, token...), nil
	}
	f, err := strconv.ParseFloat(string(bytes.Trim(token, `"`)), 64)
	switch isFinite := f-f == 0; {
	case errors.Is(err, strconv.ErrSyntax) || token[0] == '"' && isFinite: // only "NaN" and "Inf" need quotes
	case t.class == floating && t.size < 8:
		return appendFloat(dst, float64(float32(f))), nil
	case t.class == floating && !isFinite:
		return appendFloat(dst, f), nil
	case t.class == floating, isFinite && f == math.Trunc(f) && (t.class == signed || f >= 0) && (t.class != boolean || f <= 1):
		return append(dst, token...), nil
	}
	return nil, fmt.Errorf("not a value of datatype %s", t.Datatype)
}

func (t *tensor) appendBinary(dst []byte) ([]byte, error) {
	var padded [8]byte
	t.rest = t.rest[copy(padded[:t.size], t.rest):]
	word := binary.LittleEndian.Uint64(padded[:])
	switch unused := 64 - 8*t.size; {
	case t.class == text:
		value := t.rest[:word]
		if t.rest = t.rest[word:]; !utf8.Valid(value) {
			return nil, column.ErrNotUTF8
		}
		return render.AppendJSONString(dst, value), nil
	case t.class == boolean:
		return strconv.AppendBool(dst, word != 0), nil
	case t.class == unsigned:
		return strconv.AppendUint(dst, word, 10), nil
	case t.class == signed:
		return strconv.AppendInt(dst, int64(word<<unused)>>unused, 10), nil
	case t.size == 2:
		return appendFloat(dst, halfToFloat(uint16(word))), nil
	case t.size == 4:
		return appendFloat(dst, float64(math.Float32frombits(uint32(word)))), nil
	}
	return appendFloat(dst, math.Float64frombits(word)), nil
}

// halfToFloat stands in for Arrow's conversion, which gets subnormal numbers wrong.
func halfToFloat(half uint16) float64 {
	sign, magnitude := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		magnitude |= 0x7f800000
	}
	return float64(math.Float32frombits(sign|magnitude)) * 0x1p112 // the difference of the exponents' biases
}

// appendFloat writes no exponent, so that a whole number reads as the same category whichever type carried it.
func appendFloat(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "null"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
