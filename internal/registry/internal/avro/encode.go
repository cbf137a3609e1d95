package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

var errFixed = errors.New("does not have the size of the schema's fixed type")

// Bind returns the writer of a source's rows. A single value that is to be written as a record, as a key may be, fills
// the field of its name, or the only one.
func (s *Schema) Bind(source *mapping.Source) (mapping.Writer, error) {
	if s.root.encoding == record && !source.IsRecord() {
		member := *source
		if len(s.root.fields) == 1 {
			member.Name = s.root.fields[0].name
		}
		if source = (&mapping.Source{Children: []*mapping.Source{&member}}); s.root.find(member.Name, nil) == nil {
			return nil, member.Mismatch("a record that has no field of its name")
		}
	}
	if source.Array == nil && len(source.Children) == 1 && s.root.isLeaf() {
		source = source.Children[0]
		source.Used = true
	}
	return bind(s.root, source, nil)
}

// bind adds the handling of nulls to bindValue. fallback, if not nil, is written for one that the type cannot hold.
func bind(n *node, s *mapping.Source, fallback []byte) (mapping.Writer, error) {
	write, err := bindValue(n, s)
	forNull := n.encodedNull()
	if err != nil || !s.HasNulls() || s.Array == nil && (forNull == nil || s.Path == "") {
		return write, err
	}
	if forNull == nil {
		forNull = fallback
	}
	return func(dst []byte, row int) ([]byte, error) {
		switch {
		case !s.IsNull(row):
			return write(dst, row)
		case forNull == nil:
			return dst, s.Fault(mapping.ErrNull)
		}
		return append(dst, forNull...), nil
	}, nil
}

// encodedNull returns nil if the type cannot hold null.
func (n *node) encodedNull() []byte { return n.appendDefault([]byte{}, nil, new(mapping.Effort)) }

func bindValue(n *node, s *mapping.Source) (mapping.Writer, error) {
	keys, values := s.Entries()
	switch {
	case n.isLeaf():
		if write := bindLeaf(n, s); write != nil {
			return write, nil
		}
	case n.encoding == union:
		return bindUnion(n, s)
	case n.encoding == record && s.IsRecord():
		return bindRecord(n, s)
	case n.encoding == list && s.Items() != nil:
		item, err := bind(n.items, s.Items(), nil)
		return blocks(s, item), err
	case n.encoding == dictionary && keys != nil:
		key, keyErr := bindValue(new(primitives["string"]), keys)
		value, err := bind(n.items, values, nil)
		return blocks(s, mapping.Sequence(key, value)), cmp.Or(keyErr, err)
	}
	return nil, s.Mismatch(n)
}

// bindUnion takes the branch of the source's own kind, or else the first that can hold it. A string comes after those,
// and an integer for a float, which it may not hold, last.
func bindUnion(n *node, s *mapping.Source) (mapping.Writer, error) {
	own, options := s.Leaf(), n.options()
	rank := func(b *node) int {
		switch {
		case b.isLeaf() && own != nil && b.leaf.Kind == own.Kind:
			return 0
		case b.leaf.Kind == mapping.String:
			return 2
		case b.leaf.Kind.IsInteger() && s.IsFloat():
			return 3
		}
		return 1
	}
	slices.SortStableFunc(options, func(a, b *node) int { return rank(a) - rank(b) })
	failure := s.Mismatch(n)
	for _, option := range options {
		write, err := bindValue(option, s)
		if index := int64(slices.Index(n.branches, option)); err == nil {
			return func(dst []byte, row int) ([]byte, error) { return write(binary.AppendVarint(dst, index), row) }, nil
		} else if len(options) == 1 {
			failure = err
		}
	}
	return nil, failure
}

func bindRecord(n *node, s *mapping.Source) (mapping.Writer, error) {
	fields := make([]mapping.Writer, len(n.fields))
	for i, f := range n.fields {
		var err error
		if child := s.Child(append([]string{f.name}, f.aliases...)...); child != nil {
			if fields[i], err = bind(f.node, child, f.fallback); err != nil {
				return nil, err
			}
			child.Used = true
			continue
		}
		encoded := f.fallback
		if encoded == nil {
			if encoded = f.node.encodedNull(); encoded == nil {
				return nil, s.Missing(f.name)
			}
		}
		fields[i] = func(dst []byte, _ int) ([]byte, error) { return append(dst, encoded...), nil }
	}
	return mapping.Sequence(fields...), nil
}

func blocks(s *mapping.Source, item mapping.Writer) mapping.Writer {
	items := s.EachItem(item)
	return func(dst []byte, row int) (_ []byte, err error) {
		if start, end := s.Range(row); end > start {
			dst, err = items(binary.AppendVarint(dst, int64(end-start)), row)
		}
		return append(dst, 0), err
	}
}

func bindLeaf(n *node, s *mapping.Source) mapping.Writer {
	switch n.encoding {
	case boolean:
		return mapping.Put(s, s.Ints(&n.leaf), func(dst []byte, v int64) []byte { return append(dst, byte(v)) })
	case varint32, varint64:
		return mapping.Put(s, s.Ints(&n.leaf), binary.AppendVarint)
	case float:
		return mapping.Put(s, s.Floats(&n.leaf), mapping.AppendFloat32)
	case double:
		return mapping.Put(s, s.Floats(&n.leaf), mapping.AppendFloat64)
	case sized:
		return mapping.Put(s, s.Bytes(&n.leaf), appendSized)
	}
	get := s.Bytes(&n.leaf)
	if get == nil {
		return nil
	}
	exact := func(row int) ([]byte, error) {
		b, err := get(row)
		if err == nil && (len(b) > n.size || len(b) == 0 && n.size > 0 || len(b) < n.size && n.leaf.Kind != mapping.Decimal) {
			err = errFixed
		}
		return b, err
	}
	return mapping.Put(s, exact, func(dst, b []byte) []byte {
		for range n.size - len(b) {
			dst = append(dst, byte(int8(b[0])>>7)) // a decimal's sign
		}
		return append(dst, b...)
	})
}
