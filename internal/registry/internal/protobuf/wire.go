package protobuf

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

var (
	errMalformed = errors.New("invalid Protobuf: the message ends too soon or is malformed")
	errWireType  = errors.New("invalid Protobuf: a field is not encoded as the schema that the message names says")
)

// value is one value as it lies in a message: the bits of a number, or else bytes.
type value struct {
	bits  uint64
	bytes []byte
}

// consume reads a value and returns its size, which is negative if it is malformed.
func consume(b []byte, number protowire.Number, wire protowire.Type) (v value, size int) {
	switch wire {
	case protowire.VarintType:
		v.bits, size = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		v.bits, size = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(b)
		v.bits = uint64(bits)
	case protowire.BytesType:
		v.bytes, size = protowire.ConsumeBytes(b)
	case protowire.StartGroupType:
		v.bytes, size = protowire.ConsumeGroup(number, b)
	default:
		size = -1
	}
	return v, size
}

// members returns the last value of each of the fields 1 to 4, which is all that a small message has.
func members(b []byte) (values [5]value, err error) {
	for len(b) > 0 {
		number, wire, tagSize := protowire.ConsumeTag(b)
		if tagSize < 0 {
			return values, errMalformed
		}
		v, size := consume(b[tagSize:], number, wire)
		if size < 0 {
			return values, errMalformed
		}
		if b = b[tagSize+size:]; int(number) < len(values) {
			values[number] = v
		}
	}
	return values, nil
}

var kinds = [...]struct {
	leaf mapping.Kind
	wire protowire.Type
}{
	protoreflect.BoolKind:     {mapping.Bool, protowire.VarintType},
	protoreflect.EnumKind:     {mapping.Enum, protowire.VarintType},
	protoreflect.Int32Kind:    {mapping.Int32, protowire.VarintType},
	protoreflect.Sint32Kind:   {mapping.Int32, protowire.VarintType},
	protoreflect.Sfixed32Kind: {mapping.Int32, protowire.Fixed32Type},
	protoreflect.Uint32Kind:   {mapping.Uint32, protowire.VarintType},
	protoreflect.Fixed32Kind:  {mapping.Uint32, protowire.Fixed32Type},
	protoreflect.Int64Kind:    {mapping.Int64, protowire.VarintType},
	protoreflect.Sint64Kind:   {mapping.Int64, protowire.VarintType},
	protoreflect.Sfixed64Kind: {mapping.Int64, protowire.Fixed64Type},
	protoreflect.Uint64Kind:   {mapping.Uint64, protowire.VarintType},
	protoreflect.Fixed64Kind:  {mapping.Uint64, protowire.Fixed64Type},
	protoreflect.FloatKind:    {mapping.Float32, protowire.Fixed32Type},
	protoreflect.DoubleKind:   {mapping.Float64, protowire.Fixed64Type},
	protoreflect.StringKind:   {mapping.String, protowire.BytesType},
	protoreflect.BytesKind:    {mapping.Bytes, protowire.BytesType},
	protoreflect.MessageKind:  {wire: protowire.BytesType},
	protoreflect.GroupKind:    {wire: protowire.StartGroupType},
}

func wireOf(f protoreflect.FieldDescriptor) protowire.Type { return kinds[f.Kind()].wire }

// leafOf is for a field that is no message.
func leafOf(f protoreflect.FieldDescriptor) *mapping.Leaf {
	leaf := &mapping.Leaf{Kind: kinds[f.Kind()].leaf}
	if enum := f.Enum(); enum != nil {
		leaf.Symbols, leaf.Numbers, leaf.Open = map[int64]string{}, map[string]int64{}, true
		for i := enum.Values().Len() - 1; i >= 0; i-- { // of two names for a number, the first wins
			name, number := string(enum.Values().Get(i).Name()), int64(enum.Values().Get(i).Number())
			leaf.Symbols[number], leaf.Numbers[name] = name, number
		}
	}
	return leaf
}

func isZigZag(kind protoreflect.Kind) bool {
	return kind == protoreflect.Sint32Kind || kind == protoreflect.Sint64Kind
}

func integer(kind protoreflect.Kind, bits uint64) int64 {
	switch kind {
	case protoreflect.Sint32Kind:
		return protowire.DecodeZigZag(uint64(uint32(bits)))
	case protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(bits)
	}
	switch kinds[kind].leaf {
	case mapping.Int32, mapping.Enum:
		return int64(int32(bits))
	case mapping.Uint32:
		return int64(uint32(bits))
	case mapping.Bool:
		return int64(min(bits, 1))
	}
	return int64(bits)
}

// defaultOf returns the value that an absent field stands for.
func defaultOf(f protoreflect.FieldDescriptor) (v value) {
	switch d := f.Default().Interface().(type) {
	case bool:
		v.bits = protowire.EncodeBool(d)
	case protoreflect.EnumNumber:
		v.bits = uint64(d)
	case int32, int64:
		if v.bits = uint64(f.Default().Int()); isZigZag(f.Kind()) {
			v.bits = protowire.EncodeZigZag(f.Default().Int())
		}
	case uint32, uint64:
		v.bits = f.Default().Uint()
	case float32:
		v.bits = uint64(math.Float32bits(d))
	case float64:
		v.bits = math.Float64bits(d)
	case string:
		v.bytes = []byte(d)
	case []byte:
		v.bytes = d
	}
	return v
}

// storeScalar returns the function that appends a value of a field that is no message.
func storeScalar(f protoreflect.FieldDescriptor, c *column.Column) func(value) error {
	switch leaf, kind := leafOf(f), f.Kind(); leaf.Kind {
	case mapping.Float64:
		store := leaf.StoreFloat(c)
		return func(v value) error { return store(math.Float64frombits(v.bits)) }
	case mapping.Float32:
		store := leaf.StoreFloat(c)
		return func(v value) error { return store(float64(math.Float32frombits(uint32(v.bits)))) }
	case mapping.String, mapping.Bytes:
		store := leaf.StoreBytes(c)
		return func(v value) error { return store(v.bytes) }
	default:
		store := leaf.StoreInt(c)
		return func(v value) error { return store(integer(kind, v.bits)) }
	}
}
