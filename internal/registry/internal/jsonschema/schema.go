// Package jsonschema reads the part of a JSON Schema that tells columns and their types, and writes rows that have
// those types. It is no validator: patterns, ranges and conditions are not looked at.
package jsonschema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// node is a schema with its references followed and its alternatives merged.
type node struct {
	types      []string // none means any
	format     string
	names      []string // of the properties, in order
	properties map[string]*node
	required   []string
	closed     bool // to other properties
	items      *node
}

func (n *node) allows(typeName string) bool {
	return len(n.types) == 0 || slices.Contains(n.types, typeName) || typeName == "integer" && slices.Contains(n.types, "number")
}

// Schema is a parsed schema. It is safe for concurrent use.
type Schema struct {
	root *node
	name string
}

// Name returns the title.
func (s *Schema) Name() string { return s.name }

// object is a JSON object that knows the order of its keys. Any other value is an empty one.
type object struct {
	keys   []string
	values map[string]json.RawMessage
}

func parseObject(text json.RawMessage) (o object) {
	if json.Unmarshal(text, &o.values) != nil {
		return object{}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		key, _ := decoder.Token()
		o.keys, err = append(o.keys, fmt.Sprint(key)), decoder.Decode(new(json.RawMessage))
	}
	return o
}

// member returns the zero value for a keyword that is absent or of another type.
func member[T any](o object, key string) (value T) {
	if json.Unmarshal(o.values[key], &value) != nil {
		return *new(T)
	}
	return value
}

type parser struct {
	read   func(name string) (string, error)
	bytes  int      // looked at so far
	around []string // the references being followed
	err    error
}

// maxParsedBytes bounds the work, as a definition is read again for each use.
const maxParsedBytes = 64 << 20

// Parse parses a schema. read gives the documents that it refers to.
func Parse(text string, read func(name string) (string, error)) (*Schema, error) {
	if err := json.Unmarshal([]byte(text), new(any)); err != nil {
		return nil, err
	}
	p := parser{read: read}
	root := p.parse([]byte(text), document{text: []byte(text)}, 0)
	return &Schema{root, member[string](parseObject([]byte(text)), "title")}, p.err
}

type document struct {
	name string
	text json.RawMessage
}

func (p *parser) object(text json.RawMessage) object {
	if p.bytes += len(text) + 64; p.bytes > maxParsedBytes {
		p.err = cmp.Or(p.err, fmt.Errorf("the schema is over %d MiB once its references are written out", maxParsedBytes>>20))
	}
	if p.err != nil {
		return object{}
	}
	return parseObject(text)
}

func (p *parser) parse(text json.RawMessage, in document, depth int) *node {
	n := &node{properties: map[string]*node{}}
	if depth >= column.MaxDepth {
		return n
	}
	o := p.object(text)
	if ref := member[string](o, "$ref"); ref != "" {
		return p.follow(ref, in, depth)
	}
	if n.types = member[[]string](o, "type"); member[string](o, "type") != "" {
		n.types = []string{member[string](o, "type")}
	}
	n.format, n.required = member[string](o, "format"), member[[]string](o, "required")
	n.closed = string(o.values["additionalProperties"]) == "false"
	if items := o.values["items"]; items != nil {
		n.items = p.parse(items, in, depth+1)
	}
	properties := p.object(o.values["properties"])
	for _, name := range properties.keys {
		n.addProperty(name, p.parse(properties.values[name], in, depth+1))
	}
	declared, anything := n.types, false
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, text := range member[[]json.RawMessage](o, keyword) {
			part := p.parse(text, in, depth+1)
			if n.merge(part); keyword == "allOf" {
				n.required = append(n.required, part.required...)
			} else if len(part.types) == 0 {
				anything = true
			}
		}
	}
	if len(declared) > 0 || anything {
		n.types = declared
	}
	return n
}

func (n *node) addProperty(name string, property *node) {
	if n.properties[name] == nil {
		n.names, n.properties[name] = append(n.names, name), property
	}
}

func (n *node) merge(other *node) {
	n.types, n.format, n.items = slices.Concat(n.types, other.types), cmp.Or(n.format, other.format), cmp.Or(n.items, other.items)
	for _, name := range other.names {
		n.addProperty(name, other.properties[name])
	}
}

// follow takes a schema that holds itself for any value.
func (p *parser) follow(ref string, in document, depth int) *node {
	name, pointer, _ := strings.Cut(ref, "#")
	if name != "" {
		text, err := p.read(name)
		p.err, in = cmp.Or(p.err, err), document{name, []byte(text)}
	}
	if ref = in.name + "#" + pointer; ref == "#" || slices.Contains(p.around, ref) {
		return new(node)
	}
	text := in.text
	for _, key := range strings.Split(pointer, "/")[1:] {
		if text = p.object(text).values[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]; text == nil {
			p.err = cmp.Or(p.err, fmt.Errorf("the reference %q leads nowhere", ref))
		}
	}
	p.around = append(p.around, ref)
	defer func() { p.around = p.around[:len(p.around)-1] }()
	return p.parse(text, in, depth+1)
}

// Columns returns a column for each property, with those of nested objects spread out.
func (s *Schema) Columns() (*arrow.Schema, error) {
	var columns mapping.Listing
	s.root.listColumns(&columns, "")
	return columns.Schema()
}

func (n *node) listColumns(columns *mapping.Listing, path string) {
	if len(n.names) == 0 && path != "" && columns.Spend() {
		columns.Add(path, n.columnType())
	}
	for _, name := range n.names {
		n.properties[name].listColumns(columns, mapping.Join(path, name))
	}
}

func (n *node) columnType() string {
	var types []string
	for _, typeName := range n.types {
		switch typeName {
		case "null":
		case "array":
			types = append(types, "list<"+cmp.Or(n.items, new(node)).columnType()+">")
		case "string":
			types = append(types, cmp.Or(map[string]string{"date-time": "timestamp", "date": "date"}[n.format], "string"))
		default:
			types = append(types, cmp.Or(map[string]string{"integer": "int64", "number": "float64", "boolean": "bool"}[typeName], "string"))
		}
	}
	return mapping.Widest(types)
}

// Has reports whether the schema declares a column's path, or leaves the properties there unsaid.
func (s *Schema) Has(path string) bool { return s.root.has(path) }

func (n *node) has(path string) bool {
	return len(n.names) == 0 || slices.ContainsFunc(n.names, func(name string) bool {
		rest, inside := strings.CutPrefix(path, name+".")
		return name == path || inside && n.properties[name].has(rest)
	})
}
