package jsonschema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
	"github.com/windrowml/windrow/internal/render"
)

// typeOf returns JSON Schema's name for the type of a source's values.
func typeOf(s *mapping.Source) string {
	switch leaf := s.Leaf(); {
	case s.Items() != nil:
		return "array"
	case leaf == nil:
		return "object"
	case leaf.Kind == mapping.Bool:
		return "boolean"
	case leaf.Kind <= mapping.Uint64:
		return "integer"
	case leaf.Kind == mapping.Float32, leaf.Kind == mapping.Float64:
		return "number"
	}
	return "string"
}

// Derive returns the schema that holds a source. Objects are closed, as a registry then allows a property to be added.
func Derive(source *mapping.Source, name string) (string, error) {
	title, err := json.Marshal(name)
	return `{"$schema":"http://json-schema.org/draft-07/schema#","title":` + string(title) + "," + derive(source)[1:], err
}

func derive(s *mapping.Source) string {
	text := `{"type":["null","` + typeOf(s) + `"]`
	if s.Path == "" {
		text = `{"type":"object"`
	}
	switch leaf := s.Leaf(); {
	case s.Items() != nil:
		text += `,"items":` + derive(s.Items())
	case s.IsRecord():
		var properties []string
		for _, child := range s.Children {
			properties = append(properties, string(render.AppendJSONString(nil, child.Name))+":"+derive(child))
		}
		text += `,"properties":{` + strings.Join(properties, ",") + `},"additionalProperties":false`
	case leaf == nil:
	case leaf.Kind == mapping.Timestamp:
		text += `,"format":"date-time"`
	case leaf.Kind == mapping.Date:
		text += `,"format":"date"`
	}
	return text + "}"
}

// Bind returns the writer of a source's rows. A single value that is to be written as an object, as a key may be,
// becomes the property of its name.
func (s *Schema) Bind(source *mapping.Source) (mapping.Writer, error) {
	if !s.root.allows(typeOf(source)) && !source.IsRecord() {
		source = &mapping.Source{Children: []*mapping.Source{source}}
	}
	write, _, err := bind(s.root, source)
	return write, err
}

// bind also returns what tells a row with no value. NaN and the infinities have none, as JSON has no such number.
func bind(n *node, s *mapping.Source) (write mapping.Writer, absent func(row int) bool, err error) {
	typeName := typeOf(s)
	narrowed := typeName == "number" && !n.allows(typeName) && n.allows("integer")
	if !n.allows(typeName) && !narrowed {
		return nil, nil, s.Mismatch("JSON of type " + strings.Join(n.types, " or "))
	}
	absent = s.IsNull
	switch {
	case s.IsRecord():
		write, err = bindObject(n, s)
	case typeName == "array":
		write, err = bindArray(cmp.Or(n.items, new(node)), s)
	case narrowed:
		write = mapping.Put(s, s.Ints(&mapping.Leaf{Kind: mapping.Int64}), func(dst []byte, v int64) []byte { return strconv.AppendInt(dst, v, 10) })
	default:
		cell := render.JSON(s.Array)
		write = func(dst []byte, row int) ([]byte, error) { return cell(dst, row), nil }
	}
	if typeName == "number" {
		get := s.Floats(&mapping.Leaf{Kind: mapping.Float64})
		absent = func(row int) bool {
			f, _ := get(row) // only narrowing fails
			return f-f != 0 || s.IsNull(row)
		}
	}
	value, nullable := write, n.allows("null")
	return func(dst []byte, row int) ([]byte, error) {
		switch {
		case !absent(row), s.Array == nil && (!nullable || s.Path == ""):
			return value(dst, row)
		case nullable:
			return append(dst, "null"...), nil
		}
		return dst, s.Fault(mapping.ErrNull)
	}, absent, err
}

func bindArray(items *node, s *mapping.Source) (mapping.Writer, error) {
	item, _, err := bind(items, s.Items())
	return enclosed('[', ']', s.EachItem(func(dst []byte, row int) ([]byte, error) { return item(append(dst, ','), row) })), err
}

// enclosed replaces the comma with which inner starts, if it writes anything.
func enclosed(opener, closer byte, inner mapping.Writer) mapping.Writer {
	return func(dst []byte, row int) ([]byte, error) {
		start := len(dst)
		dst, err := inner(dst, row)
		if len(dst) == start {
			dst = append(dst, opener)
		}
		dst[start] = opener
		return append(dst, closer), err
	}
}

func bindObject(n *node, s *mapping.Source) (mapping.Writer, error) {
	for _, name := range n.required {
		if s.Child(name) == nil {
			return nil, s.Missing(name)
		}
	}
	var members []mapping.Writer
	for _, child := range s.Children {
		if n.closed && n.properties[child.Name] == nil {
			continue
		}
		property := cmp.Or(n.properties[child.Name], new(node))
		write, absent, err := bind(property, child)
		if err != nil {
			return nil, err
		}
		child.Used = true
		key := append(render.AppendJSONString([]byte{','}, child.Name), ':')
		leaveOut := !property.allows("null") && !slices.Contains(n.required, child.Name)
		members = append(members, func(dst []byte, row int) ([]byte, error) {
			if leaveOut && absent(row) {
				return dst, nil
			}
			return write(append(dst, key...), row)
		})
	}
	return enclosed('{', '}', mapping.Sequence(members...)), nil
}
