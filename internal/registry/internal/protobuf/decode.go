package protobuf

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// A message is read in two passes. The first notes the wanted fields, because the last of several values wins, a
// nested message may come in pieces, and one member of a oneof cancels the others. The second stores them.

// slot is what the first pass keeps of one field.
type slot struct {
	wire protowire.Type
	// repeated says that each occurrence is kept whole, with its tag. merged says that their contents are joined.
	repeated, merged bool
	oneof            *choice

	present bool
	value   value
	joined  []byte
}

// choice is the member of a oneof that came last.
type choice struct{ member *slot }

func (s *slot) note(wire protowire.Type, v value, whole []byte) error {
	if wire != s.wire && (!s.repeated || wire != protowire.BytesType) {
		return errWireType
	}
	if s.oneof != nil {
		if last := s.oneof.member; last != nil && last != s {
			last.present = false
		}
		s.oneof.member = s
	}
	if s.repeated {
		v.bytes = whole
	}
	if (s.repeated || s.merged) && s.present {
		if len(s.joined) == 0 {
			s.joined = append(s.joined, s.value.bytes...)
		}
		s.joined = append(s.joined, v.bytes...)
		v.bytes = s.joined
	} else {
		s.joined = s.joined[:0]
	}
	s.present, s.value = true, v
	return nil
}

// denseNumbers is the bound of the field numbers that are looked up in a slice.
const denseNumbers = 256

// message reads one type of message at one place.
type message struct {
	dense  []*slot
	sparse map[protowire.Number]*slot
	slots  []*slot
	stores []func() *column.Error
}

func (m *message) lookUp(number protowire.Number) *slot {
	if int(number) < len(m.dense) {
		return m.dense[number]
	}
	return m.sparse[number]
}

func (m *message) read(b []byte) *column.Error {
	for _, s := range m.slots {
		s.present, s.value = false, value{}
	}
	for len(b) > 0 {
		number, wire, tagSize := protowire.Number(b[0]>>3), protowire.Type(b[0]&7), 1
		if b[0] >= 0x80 || number == 0 {
			if number, wire, tagSize = protowire.ConsumeTag(b); tagSize < 0 {
				return fault(nil, errMalformed)
			}
		}
		v, size := consume(b[tagSize:], number, wire)
		if size < 0 {
			return fault(nil, errMalformed)
		}
		if s := m.lookUp(number); s != nil {
			if err := s.note(wire, v, b[:tagSize+size]); err != nil {
				return fault(nil, err)
			}
		}
		b = b[tagSize+size:]
	}
	return m.store()
}

func (m *message) store() *column.Error {
	for _, store := range m.stores {
		if failure := store(); failure != nil {
			return failure
		}
	}
	return nil
}

func fault(c *column.Column, err error) *column.Error {
	switch {
	case err == nil:
		return nil
	case c == nil:
		return &column.Error{Offset: -1, Cause: err}
	}
	return &column.Error{Offset: -1, Column: c.Name, Cause: err}
}

// slot returns the field's slot, and makes those of its rivals in a oneof too.
func (m *message) slot(f protoreflect.FieldDescriptor) *slot {
	if s := m.lookUp(f.Number()); s != nil {
		return s
	}
	if oneof := f.ContainingOneof(); oneof != nil && oneof.Fields().Len() > 1 {
		chosen := new(choice)
		for i := range oneof.Fields().Len() {
			if rival := oneof.Fields().Get(i); m.lookUp(rival.Number()) == nil {
				m.add(rival).oneof = chosen
			}
		}
		return m.lookUp(f.Number())
	}
	return m.add(f)
}

func (m *message) add(f protoreflect.FieldDescriptor) *slot {
	s := &slot{wire: wireOf(f), repeated: f.Cardinality() == protoreflect.Repeated, merged: f.Message() != nil}
	m.slots = append(m.slots, s)
	if n := int(f.Number()); n < denseNumbers {
		m.dense = append(m.dense, make([]*slot, max(0, n+1-len(m.dense)))...)
		m.dense[n] = s
	} else {
		m.sparse[f.Number()] = s
	}
	return s
}

// Compile returns the program for messages of type m. If the reader's type, which may be nil, has the same name, fields
// are matched by their numbers in it, so that they may be renamed.
func (m *Message) Compile(want *mapping.Want, readers *Message) mapping.Program {
	var known protoreflect.MessageDescriptor
	if readers != nil && readers.message.Name() == m.message.Name() {
		known = readers.message
	}
	return compile(m.message, known, want).read
}

func named(m protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	if m == nil {
		return nil
	}
	if f := m.Fields().ByName(protoreflect.Name(name)); f != nil {
		return f
	}
	return m.Fields().ByJSONName(name)
}

func compile(written, known protoreflect.MessageDescriptor, w *mapping.Want) *message {
	m := &message{sparse: map[protowire.Number]*slot{}}
	for _, child := range w.Children {
		f, declared := named(written, child.Name), named(known, child.Name)
		if declared != nil {
			f = written.Fields().ByNumber(declared.Number())
		}
		switch {
		case f != nil:
			m.field(m.slot(f), f, declared, child)
		case declared != nil: // never present, and so at its default
			m.field(new(slot), declared, declared, child)
		}
	}
	return m
}

// field adds what stores one field. declared is the reader's, or nil.
func (m *message) field(s *slot, f, declared protoreflect.FieldDescriptor, w *mapping.Want) {
	if c := w.Column; c != nil {
		w.Found = true
		m.stores = append(m.stores, storeField(s, f, c))
	}
	switch {
	case len(w.Children) == 0:
	case f.IsMap():
		m.entries(s, f, w)
	case f.Message() != nil && !f.IsList():
		var known protoreflect.MessageDescriptor
		if declared != nil {
			known = declared.Message()
		}
		inner := compile(f.Message(), known, w)
		m.stores = append(m.stores, func() *column.Error {
			if !s.present {
				return nil
			}
			return inner.read(s.value.bytes)
		})
	}
}

func storeField(s *slot, f protoreflect.FieldDescriptor, c *column.Column) func() *column.Error {
	switch {
	case f.IsList() && c.Kind == column.List:
		store := storeValue(f, c.Items)
		return func() *column.Error {
			err := eachItem(s, store)
			c.EndList()
			return fault(c, err)
		}
	case f.Cardinality() == protoreflect.Repeated && c.Kind == column.String:
		store := mapping.ThroughText(c, func(dst, b []byte) ([]byte, error) { return appendFieldJSON(dst, b, f) })
		return func() *column.Error { return fault(c, store(s.value.bytes)) }
	case f.Cardinality() == protoreflect.Repeated:
		return func() *column.Error { return fault(c, mapping.ErrNested) }
	}
	// A field that can tell absent from zero is null when absent, unless it declares a default.
	store, optional := storeValue(f, c), f.HasPresence() && (!f.HasDefault() || f.ContainingOneof() != nil)
	fallback := defaultOf(f)
	return func() *column.Error {
		switch {
		case s.present:
			return fault(c, store(s.value))
		case optional:
			return nil
		}
		return fault(c, store(fallback))
	}
}

// storeValue returns the function that appends one of a field's values.
func storeValue(f protoreflect.FieldDescriptor, c *column.Column) func(value) error {
	inner := f.Message()
	if inner == nil {
		return storeScalar(f, c)
	}
	if special := wellKnownOf(inner); special != nil {
		store := special.store(c)
		return func(v value) error {
			values, err := members(v.bytes)
			if err != nil {
				return err
			}
			return store(values)
		}
	}
	switch c.Kind {
	case column.Binary:
		return func(v value) error { return c.AppendBytes(v.bytes) }
	case column.String:
		return mapping.ThroughText(c, func(dst []byte, v value) ([]byte, error) { return appendJSON(dst, v.bytes, inner) })
	}
	return func(value) error { return mapping.ErrNested }
}

// eachItem visits the values of a repeated field, packed or not.
func eachItem(s *slot, visit func(value) error) error {
	for b := s.value.bytes; len(b) > 0; { // the first pass has checked these
		number, wire, tagSize := protowire.ConsumeTag(b)
		v, size := consume(b[tagSize:], number, wire)
		if b = b[tagSize+size:]; wire == s.wire {
			if err := visit(v); err != nil {
				return err
			}
			continue
		}
		for packed := v.bytes; len(packed) > 0; packed = packed[size:] {
			if v, size = consume(packed, number, s.wire); size < 0 {
				return errMalformed
			}
			if err := visit(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// entries stores the wanted keys of a map.
func (m *message) entries(s *slot, f protoreflect.FieldDescriptor, w *mapping.Want) {
	key, item := f.MapKey(), f.MapValue()
	single, values := item.Message() == nil || wellKnownOf(item.Message()) != nil, &message{}
	wanted := map[string]*slot{}
	keys := w.Keys(single)
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		own, inner := new(slot), new(message)
		wanted[name] = own
		if single {
			keys[name].Found = true
			inner.stores = append(inner.stores, storeField(own, item, keys[name].Column))
		} else {
			inner.field(own, item, nil, keys[name])
		}
		values.stores = append(values.stores, func() *column.Error {
			if !own.present {
				return nil
			}
			return inner.store()
		})
	}
	leaf, kind := leafOf(key), key.Kind()
	var text []byte
	note := func(entry value) error {
		pair, err := members(entry.bytes)
		name := pair[1].bytes
		if err == nil && kind != protoreflect.StringKind {
			text, err = leaf.AppendIntText(text[:0], integer(kind, pair[1].bits))
			name = text
		}
		if own := wanted[string(name)]; own != nil {
			own.present, own.value = true, pair[2]
		}
		return err
	}
	m.stores = append(m.stores, func() *column.Error {
		for _, own := range wanted {
			own.present = false
		}
		if err := eachItem(s, note); err != nil {
			return fault(nil, err)
		}
		return values.store()
	})
}
