// Package document reads JSON and UBJSON, as XGBoost and CatBoost write them, into one tree of values.
//
// encoding/json cannot do this job: the files hold bare NaN tokens, and their numbers must be
// rounded straight to float32. Nearly all of a model is arrays of numbers, so those stay as slices
// of the input until they are asked for. Memory is linear in the input, whatever counts it claims.
package document

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
)

// MaxDepth limits nesting. A model needs 8 levels, and CatBoost one more for each level of a nested tree.
const MaxDepth = 128

// ErrTruncated reports input that ends inside a value.
var ErrTruncated = errors.New("the file is truncated: it ends in the middle of the model")

var errTooDeep = fmt.Errorf("values are nested over %d deep", MaxDepth)

// Kind is the type of a Value.
type Kind uint8

// The zero Kind is that of null and of an absent value. Booleans are the numbers 0 and 1.
const (
	Absent Kind = iota
	Number
	String
	Array
	Object
)

// Value is one node of a document. It may share memory with the input.
type Value struct {
	kind Kind
	// marker is the UBJSON type of the numbers in raw, or 0 if they are JSON text.
	marker byte
	// raw holds a string, a number, or all the numbers of a packed array.
	raw []byte
	// items holds the elements of any other array, or an object's keys and values in turn.
	items []Value
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Get follows keys through nested objects. The result is Absent if any of them is.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		if v.kind != Object {
			return Value{}
		}
		var found Value
		for pair := range slices.Chunk(v.items, 2) {
			if string(pair[0].raw) == key {
				found = pair[1]
			}
		}
		v = found
	}
	return v
}

// Members returns an object's values by key.
func (v Value) Members() map[string]Value {
	members := map[string]Value{}
	for i := 0; v.kind == Object && i < len(v.items); i += 2 {
		members[string(v.items[i].raw)] = v.items[i+1]
	}
	return members
}

// Texts returns the [Value.Text] of each element of a JSON array.
func (v Value) Texts() (texts []string) {
	if v.kind != Array {
		return nil
	}
	for element := range v.elements() {
		if element.kind == Number {
			element.raw = bytes.TrimSpace(element.raw)
		}
		texts = append(texts, element.Text())
	}
	return texts
}

// Double returns the value, if it is a number.
func (v Value) Double() (float64, bool) {
	if v.kind != Number {
		return 0, false
	}
	return parseDouble(v.marker, v.raw)
}

// Doubles returns an array of numbers. An Absent value has none.
func (v Value) Doubles() ([]float64, error) { return decode(v, parseDouble) }

// Text returns a string, or the spelling of a JSON number, and otherwise "".
func (v Value) Text() string {
	if v.kind == String || v.kind == Number && v.marker == 0 {
		return string(v.raw)
	}
	return ""
}

// Int returns the value, if it is an integer.
func (v Value) Int() (int64, bool) {
	if v.kind != Number {
		return 0, false
	}
	return parseInt(v.marker, v.raw)
}

// Items returns the elements of an array of strings, arrays or objects. An Absent value has none.
func (v Value) Items() ([]Value, error) {
	if v.kind != Absent && (v.kind != Array || len(v.raw) > 0) {
		return nil, errors.New("it is not a list of strings or objects")
	}
	return v.items, nil
}

// Floats returns an array of numbers, each rounded once to float32. An Absent value has none.
func (v Value) Floats() ([]float32, error) { return decode(v, parseFloat) }

// Ints returns an array of integers. An Absent value has none.
func (v Value) Ints() ([]int64, error) { return decode(v, parseInt) }

func decode[T any](v Value, parse func(marker byte, raw []byte) (T, bool)) ([]T, error) {
	if v.kind != Absent && v.kind != Array {
		return nil, errors.New("it is not a list")
	}
	var out []T
	for element := range v.elements() {
		if element.kind != Number {
			return nil, fmt.Errorf("element %d is not a number", len(out))
		}
		x, ok := parse(element.marker, element.raw)
		if !ok {
			return nil, fmt.Errorf("element %d is not a valid %T", len(out), x)
		}
		out = append(out, x)
	}
	return out, nil
}

func (v Value) elements() iter.Seq[Value] {
	if len(v.raw) == 0 {
		return slices.Values(v.items)
	}
	parts := bytes.SplitSeq(v.raw, []byte{','})
	if v.marker != 0 {
		parts = slices.Chunk(v.raw, numberSize(v.marker))
	}
	return func(yield func(Value) bool) {
		for part := range parts {
			if !yield(Value{kind: Number, marker: v.marker, raw: part}) {
				return
			}
		}
	}
}

func parseFloat(marker byte, raw []byte) (float32, bool) {
	switch marker {
	case 0:
		x, err := strconv.ParseFloat(string(bytes.TrimSpace(raw)), 32)
		return float32(x), err == nil
	case 'd':
		return math.Float32frombits(binary.BigEndian.Uint32(raw)), true
	case 'D':
		return float32(math.Float64frombits(binary.BigEndian.Uint64(raw))), true
	}
	n, ok := parseInt(marker, raw)
	return float32(n), ok
}

func parseDouble(marker byte, raw []byte) (float64, bool) {
	switch marker {
	case 0:
		x, err := strconv.ParseFloat(string(bytes.TrimSpace(raw)), 64)
		return x, err == nil
	case 'D':
		return math.Float64frombits(binary.BigEndian.Uint64(raw)), true
	}
	x, ok := parseFloat(marker, raw)
	return float64(x), ok
}

func parseInt(marker byte, raw []byte) (int64, bool) {
	switch marker {
	case 0:
		switch raw = bytes.TrimSpace(raw); string(raw) {
		case "false":
			return 0, true
		case "true":
			return 1, true
		}
		n, err := strconv.ParseInt(string(raw), 10, 64)
		return n, err == nil
	case 'i':
		return int64(int8(raw[0])), true
	case 'U':
		return int64(raw[0]), true
	case 'I':
		return int64(int16(binary.BigEndian.Uint16(raw))), true
	case 'l':
		return int64(int32(binary.BigEndian.Uint32(raw))), true
	case 'L':
		return int64(binary.BigEndian.Uint64(raw)), true
	}
	return 0, false
}
