package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The element types of tensors.
const (
	typeFloat  = 1
	typeUint8  = 2
	typeInt32  = 6
	typeInt64  = 7
	typeString = 8
	typeBool   = 9
	typeDouble = 11
)

// file is the part of a ModelProto that scoring needs. The field numbers are those of onnx.proto.
type file struct {
	producer, version string
	nodes             []node
	inputs            []input
	outputs           []string
	constants         map[string]*list
}

type input struct {
	name        string
	elementType int
	// dims has 0 for a size that is not fixed.
	dims []int64
}

type node struct {
	op, domain      string
	inputs, outputs []string
	attributes      map[string]*list
}

// list is an attribute or a tensor, flattened. A single value is a list of one.
type list struct {
	ints   []int64
	floats []float64
	texts  [][]byte
}

var empty = &list{}

// get never returns nil. It finds the form that holds doubles too.
func (n *node) get(name string) *list {
	for _, key := range [...]string{name + "_as_tensor", name} {
		if l := n.attributes[key]; l != nil {
			return l
		}
	}
	return empty
}

func (l *list) int(otherwise int64) int64 {
	if len(l.ints) == 0 {
		return otherwise
	}
	return l.ints[0]
}

func (l *list) text(otherwise string) string {
	if len(l.texts) == 0 {
		return otherwise
	}
	return string(l.texts[0])
}

func (l *list) numbers() []float64 {
	if len(l.floats) == 0 {
		for _, n := range l.ints {
			l.floats = append(l.floats, float64(n))
		}
	}
	return l.floats
}

// field holds a varint or a fixed-size value in number, and any other in bytes.
type field struct {
	wire   protowire.Type
	number uint64
	bytes  []byte
}

// decoder keeps its first error. Messages nest only as deep as the calls below.
type decoder struct{ err error }

var errDamaged = errors.New("the file is truncated or damaged: it is not valid protobuf")

func (d *decoder) fields(message []byte) iter.Seq2[protowire.Number, field] {
	return func(yield func(protowire.Number, field) bool) {
		for rest := message; len(rest) > 0 && d.err == nil; {
			number, wire, size := protowire.ConsumeTag(rest)
			if size < 0 {
				d.err = errDamaged
				return
			}
			var f field
			if f, rest = d.value(wire, rest[size:]); d.err != nil || !yield(number, f) {
				return
			}
		}
	}
}

func (d *decoder) value(wire protowire.Type, data []byte) (f field, rest []byte) {
	size := -1
	switch f.wire = wire; wire {
	case protowire.VarintType:
		f.number, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		f.number, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(data)
		f.number = uint64(bits)
	case protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(data)
	}
	if size < 0 {
		d.err = errDamaged
		return f, nil
	}
	return f, data[size:]
}

// within returns the last field at a path of field numbers.
func (d *decoder) within(message []byte, path ...protowire.Number) field {
	found := field{bytes: message}
	for _, want := range path {
		message, found = found.bytes, field{}
		for number, f := range d.fields(message) {
			if number == want {
				found = f
			}
		}
	}
	return found
}

// addNumbers appends a repeated field's one number, or all that it packs. Varints are ints.
func (d *decoder) addNumbers(l *list, f field, wire protowire.Type) {
	add := func(bits uint64) {
		switch wire {
		case protowire.VarintType:
			l.ints = append(l.ints, int64(bits))
		case protowire.Fixed32Type:
			l.floats = append(l.floats, float64(math.Float32frombits(uint32(bits))))
		default:
			l.floats = append(l.floats, math.Float64frombits(bits))
		}
	}
	if f.wire != protowire.BytesType {
		add(f.number)
	}
	for rest := f.bytes; len(rest) > 0; {
		f, rest = d.value(wire, rest)
		add(f.number)
	}
}

func decode(data []byte) (*file, error) {
	var d decoder
	m := &file{producer: string(d.within(data, 2).bytes), version: string(d.within(data, 3).bytes), constants: map[string]*list{}}
	for number, f := range d.fields(d.within(data, 7).bytes) {
		switch number {
		case 1:
			m.nodes = append(m.nodes, d.node(f.bytes))
		case 5:
			m.constants[string(d.within(f.bytes, 8).bytes)] = d.tensor(f.bytes)
		case 11:
			m.inputs = append(m.inputs, d.input(f.bytes))
		case 12:
			m.outputs = append(m.outputs, string(d.within(f.bytes, 1).bytes))
		}
	}
	if d.err == nil && len(m.nodes) == 0 {
		return nil, errors.New("the file is truncated, or its graph is empty")
	}
	return m, d.err
}

func (d *decoder) input(message []byte) input {
	tensor := d.within(message, 2, 1).bytes
	in := input{name: string(d.within(message, 1).bytes), elementType: int(d.within(tensor, 1).number)}
	for number, dim := range d.fields(d.within(tensor, 2).bytes) {
		if number == 1 {
			in.dims = append(in.dims, int64(d.within(dim.bytes, 1).number))
		}
	}
	return in
}

func (d *decoder) node(message []byte) (n node) {
	for number, f := range d.fields(message) {
		switch number {
		case 1:
			n.inputs = append(n.inputs, string(f.bytes))
		case 2:
			n.outputs = append(n.outputs, string(f.bytes))
		case 4:
			n.op = string(f.bytes)
		case 7:
			n.domain = string(f.bytes)
		case 5:
			if n.attributes == nil {
				n.attributes = map[string]*list{}
			}
			name, values := d.attribute(f.bytes)
			n.attributes[name] = values
		}
	}
	if n.op == "" && d.err == nil {
		d.err = errors.New("a node has no operator")
	}
	return n
}

func (d *decoder) attribute(message []byte) (name string, l *list) {
	l = &list{}
	for number, f := range d.fields(message) {
		switch number {
		case 1:
			name = string(f.bytes)
		case 2, 7:
			d.addNumbers(l, f, protowire.Fixed32Type)
		case 3, 8:
			d.addNumbers(l, f, protowire.VarintType)
		case 4, 9:
			l.texts = append(l.texts, f.bytes)
		case 5:
			l = d.tensor(f.bytes)
		}
	}
	return name, l
}

func (d *decoder) tensor(message []byte) *list {
	l, elementType := &list{}, d.within(message, 2).number
	for number, f := range d.fields(message) {
		switch number {
		case 4:
			d.addNumbers(l, f, protowire.Fixed32Type)
		case 5, 7:
			d.addNumbers(l, f, protowire.VarintType)
		case 6:
			l.texts = append(l.texts, f.bytes)
		case 9:
			d.addRaw(l, f, elementType)
		case 10:
			d.addNumbers(l, f, protowire.Fixed64Type)
		case 13:
			d.err = errors.New("a tensor is kept in another file: save the model without external data")
		}
	}
	switch elementType {
	case typeFloat, typeUint8, typeInt32, typeInt64, typeString, typeBool, typeDouble:
	default:
		if d.err == nil {
			d.err = fmt.Errorf("a tensor has element type %d, which is not supported", elementType)
		}
	}
	return l
}

func (d *decoder) addRaw(l *list, f field, elementType uint64) {
	switch raw := f.bytes; elementType {
	case typeFloat:
		d.addNumbers(l, f, protowire.Fixed32Type)
	case typeDouble:
		d.addNumbers(l, f, protowire.Fixed64Type)
	case typeInt64:
		for ; len(raw) >= 8; raw = raw[8:] {
			l.ints = append(l.ints, int64(binary.LittleEndian.Uint64(raw)))
		}
	case typeInt32:
		for ; len(raw) >= 4; raw = raw[4:] {
			l.ints = append(l.ints, int64(int32(binary.LittleEndian.Uint32(raw))))
		}
	default:
		for _, b := range raw {
			l.ints = append(l.ints, int64(b))
		}
	}
}
