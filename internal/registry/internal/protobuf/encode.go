package protobuf

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// Bind returns the writer of a source's rows. A single value, as a key may be, fills the field of its name, or the only one.
func (m *Message) Bind(source *mapping.Source) (mapping.Writer, error) {
	if !source.IsRecord() {
		member := *source
		if fields := m.message.Fields(); fields.Len() == 1 {
			member.Name = string(fields.Get(0).Name())
		}
		if source = (&mapping.Source{Children: []*mapping.Source{&member}}); named(m.message, member.Name) == nil {
			return nil, member.Mismatch("a message that has no field of its name")
		}
	}
	return bindMessage(m.message, source)
}

func bindMessage(m protoreflect.MessageDescriptor, s *mapping.Source) (mapping.Writer, error) {
	var fields []mapping.Writer
	rivals := map[protoreflect.Name][]*mapping.Source{}
	for i := range m.Fields().Len() {
		f := m.Fields().Get(i)
		child, required := s.Child(string(f.Name()), f.JSONName()), f.Cardinality() == protoreflect.Required
		if child == nil {
			if required {
				return nil, s.Missing(string(f.Name()))
			}
			continue
		}
		write, err := bindField(f, child)
		if err != nil {
			return nil, err
		}
		if oneof := f.ContainingOneof(); oneof != nil {
			write = alone(child, rivals[oneof.Name()], write)
			rivals[oneof.Name()] = append(rivals[oneof.Name()], child)
		}
		child.Used = true
		fields = append(fields, unlessNull(child, required, write))
	}
	return mapping.Sequence(fields...), nil
}

// alone refuses a second member of a oneof, which would cancel the first without a word.
func alone(s *mapping.Source, rivals []*mapping.Source, write mapping.Writer) mapping.Writer {
	if len(rivals) == 0 {
		return write
	}
	return func(dst []byte, row int) ([]byte, error) {
		for _, rival := range rivals {
			if !rival.IsNull(row) {
				return dst, s.Fault(fmt.Errorf("%q has a value too, and they share a oneof", rival.Path))
			}
		}
		return write(dst, row)
	}
}

// unlessNull writes nothing for a null, or if a value is required, fails.
func unlessNull(s *mapping.Source, required bool, write mapping.Writer) mapping.Writer {
	if !s.HasNulls() {
		return write
	}
	return func(dst []byte, row int) ([]byte, error) {
		switch {
		case !s.IsNull(row):
			return write(dst, row)
		case required:
			return dst, s.Fault(mapping.ErrNull)
		}
		return dst, nil
	}
}

func bindField(f protoreflect.FieldDescriptor, s *mapping.Source) (mapping.Writer, error) {
	keys, values := s.Entries()
	switch items := s.Items(); {
	case f.IsMap() && keys != nil:
		key, keyErr := bindValue(f.MapKey(), keys)
		item, err := bindValue(f.MapValue(), values)
		entry := mapping.Sequence(tagged(f.MapKey(), key), unlessNull(values, false, tagged(f.MapValue(), item)))
		return s.EachItem(tagged(f, sized(entry))), cmp.Or(keyErr, err)
	case f.IsMap():
		return nil, s.Mismatch("a map")
	case f.IsList() && items == nil:
		return nil, s.Mismatch("a repeated field")
	case f.IsList():
		item, err := bindValue(f, items)
		if !f.IsPacked() {
			return s.EachItem(unlessNull(items, true, tagged(f, item))), err
		}
		return prefixed(protowire.AppendTag(nil, f.Number(), protowire.BytesType), sized(s.EachItem(unlessNull(items, true, item)))), err
	}
	write, err := bindValue(f, s)
	return tagged(f, write), err
}

// bindValue returns the writer of one of a field's values, without its tag.
func bindValue(f protoreflect.FieldDescriptor, s *mapping.Source) (mapping.Writer, error) {
	inner := f.Message()
	switch {
	case inner == nil:
		if write := bindScalar(f, s); write != nil {
			return write, nil
		}
		return nil, s.Mismatch(leafOf(f).Kind)
	case s.IsRecord():
		write, err := bindMessage(inner, s)
		if f.Kind() == protoreflect.GroupKind {
			end := protowire.AppendTag(nil, f.Number(), protowire.EndGroupType)
			return mapping.Sequence(write, prefixed(end, mapping.Sequence())), err
		}
		return sized(write), err
	case wellKnownOf(inner) != nil:
		if write := wellKnownOf(inner).bind(s); write != nil {
			return sized(write), nil
		}
	}
	return nil, s.Mismatch(inner.FullName())
}

// bindScalar returns nil if the source does not suit.
func bindScalar(f protoreflect.FieldDescriptor, s *mapping.Source) mapping.Writer {
	switch leaf := leafOf(f); {
	case leaf.Kind == mapping.Float32:
		return mapping.Put(s, s.Floats(leaf), mapping.AppendFloat32)
	case leaf.Kind == mapping.Float64:
		return mapping.Put(s, s.Floats(leaf), mapping.AppendFloat64)
	case wireOf(f) == protowire.BytesType:
		return mapping.Put(s, s.Bytes(leaf), protowire.AppendBytes)
	case wireOf(f) == protowire.Fixed32Type:
		return mapping.Put(s, s.Ints(leaf), func(dst []byte, v int64) []byte { return protowire.AppendFixed32(dst, uint32(v)) })
	case wireOf(f) == protowire.Fixed64Type:
		return mapping.Put(s, s.Ints(leaf), func(dst []byte, v int64) []byte { return protowire.AppendFixed64(dst, uint64(v)) })
	case isZigZag(f.Kind()):
		return mapping.Put(s, s.Ints(leaf), binary.AppendVarint)
	default:
		return mapping.Put(s, s.Ints(leaf), func(dst []byte, v int64) []byte { return protowire.AppendVarint(dst, uint64(v)) })
	}
}

// tagged passes nil on.
func tagged(f protoreflect.FieldDescriptor, write mapping.Writer) mapping.Writer {
	if write == nil {
		return nil
	}
	return prefixed(protowire.AppendTag(nil, f.Number(), wireOf(f)), write)
}

func prefixed(prefix []byte, write mapping.Writer) mapping.Writer {
	return func(dst []byte, row int) ([]byte, error) { return write(append(dst, prefix...), row) }
}

// sized puts a length before what it writes. One byte is kept for that, which is usually enough.
func sized(write mapping.Writer) mapping.Writer {
	return func(dst []byte, row int) ([]byte, error) {
		start := len(dst)
		dst, err := write(append(dst, 0), row)
		var room [binary.MaxVarintLen64]byte
		return slices.Replace(dst, start, start+1, protowire.AppendVarint(room[:0], uint64(len(dst)-start-1))...), err
	}
}
