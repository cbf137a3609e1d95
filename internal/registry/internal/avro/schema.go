// Package avro reads Avro's binary encoding straight into columns, and writes rows in it.
//
// A schema is parsed by twmb/avro and reduced to a graph of nodes. For each writer's schema, that graph is compiled
// once into closures that store the wanted fields and step over the rest.
package avro

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/twmb/avro"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// encoding is how a value lies in a message.
type encoding uint8

const (
	null encoding = iota
	boolean
	varint32
	varint64
	float
	double
	sized // a length and that many bytes
	fixed
	record
	list
	dictionary
	union
)

// node is one type. Named types may form cycles.
type node struct {
	encoding encoding
	leaf     mapping.Leaf
	name     string
	size     int     // of a fixed
	fields   []field // of a record
	byName   map[string]*field
	items    *node   // of a list or a dictionary
	branches []*node // of a union
}

type field struct {
	name    string
	aliases []string
	node    *node
	// fallback is the encoded default, or nil if there is none.
	fallback []byte
}

func (n *node) isLeaf() bool { return n.encoding != null && n.encoding < record }

func (n *node) String() string {
	if n.isLeaf() {
		return n.leaf.Kind.String()
	}
	return map[encoding]string{null: "null", record: "a record", list: "an array", dictionary: "a map", union: "any type of its union"}[n.encoding]
}

// options returns a union's branches other than null, or else the node itself.
func (n *node) options() []*node {
	if n.encoding != union {
		return []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.branches), func(b *node) bool { return b.encoding == null })
}

// Schema is a parsed schema. It is safe for concurrent use.
type Schema struct{ root *node }

// Parse parses a schema after those that it refers to, each of which follows its own references.
func Parse(text string, references []string) (*Schema, error) {
	var cache avro.SchemaCache
	var parsed *avro.Schema
	r := reducer{named: map[string]*node{}}
	var root *node
	for _, text := range append(slices.Clone(references), text) {
		var err error
		// Registries have long accepted names that the specification does not.
		if parsed, err = cache.Parse(text, avro.WithLaxNames(nil)); err != nil {
			return nil, err
		}
		root = r.reduce(parsed.Root(), "")
	}
	for _, finish := range r.later {
		if err := finish(); err != nil {
			return nil, err
		}
	}
	return &Schema{root}, nil
}

// Name returns the full name of the record, or "" if the schema has none.
func (s *Schema) Name() string { return s.root.name }

type reducer struct {
	named map[string]*node
	later []func() error // for when every name is known
}

var primitives = map[string]node{
	"null":    {encoding: null},
	"boolean": {encoding: boolean, leaf: mapping.Leaf{Kind: mapping.Bool}},
	"int":     {encoding: varint32, leaf: mapping.Leaf{Kind: mapping.Int32}},
	"long":    {encoding: varint64, leaf: mapping.Leaf{Kind: mapping.Int64}},
	"float":   {encoding: float, leaf: mapping.Leaf{Kind: mapping.Float32}},
	"double":  {encoding: double, leaf: mapping.Leaf{Kind: mapping.Float64}},
	"string":  {encoding: sized, leaf: mapping.Leaf{Kind: mapping.String}},
	"bytes":   {encoding: sized, leaf: mapping.Leaf{Kind: mapping.Bytes}},
}

func (r *reducer) reduce(s *avro.SchemaNode, namespace string) *node {
	if n, ok := primitives[s.Type]; ok {
		n.applyLogicalType(s)
		return &n
	}
	switch {
	case s.Type == "array" && s.Items != nil:
		return &node{encoding: list, items: r.reduce(s.Items, namespace)}
	case s.Type == "map" && s.Values != nil:
		return &node{encoding: dictionary, items: r.reduce(s.Values, namespace)}
	case s.Type == "union" && s.Branches != nil:
		n := &node{encoding: union}
		for i := range s.Branches {
			n.branches = append(n.branches, r.reduce(&s.Branches[i], namespace))
		}
		return n
	case s.Name != "" && slices.Contains([]string{"record", "error", "enum", "fixed"}, s.Type):
		return r.define(s)
	}
	n := new(node)
	r.later = slices.Insert(r.later, 0, func() error {
		for _, name := range []string{mapping.Join(namespace, s.Type), strings.TrimPrefix(s.Type, ".")} {
			if target := r.named[name]; target != nil {
				*n = *target
				return nil
			}
		}
		return fmt.Errorf("unknown type %q", s.Type)
	})
	return n
}

func (r *reducer) define(s *avro.SchemaNode) *node {
	n := &node{name: strings.TrimPrefix(s.Name, ".")}
	if !strings.Contains(s.Name, ".") {
		n.name = mapping.Join(s.Namespace, s.Name)
	}
	r.named[n.name] = n
	switch s.Type {
	case "fixed":
		n.encoding, n.size, n.leaf.Kind = fixed, s.Size, mapping.Bytes
		n.applyLogicalType(s)
	case "enum":
		n.encoding, n.leaf = varint32, mapping.Leaf{Kind: mapping.Enum, Symbols: map[int64]string{}, Numbers: map[string]int64{}}
		for i, symbol := range s.Symbols {
			n.leaf.Symbols[int64(i)], n.leaf.Numbers[symbol] = symbol, int64(i)
		}
	default:
		n.encoding, n.fields, n.byName = record, make([]field, len(s.Fields)), map[string]*field{}
		for i := range s.Fields {
			declared, f := &s.Fields[i], &n.fields[i]
			*f = field{name: declared.Name, aliases: declared.Aliases, node: r.reduce(&declared.Type, n.name[:max(strings.LastIndexByte(n.name, '.'), 0)])}
			n.byName[f.name] = f
			if declared.HasDefault {
				r.later = append(r.later, func() error {
					f.fallback = f.node.appendDefault([]byte{}, declared.Default, new(mapping.Effort))
					return nil
				})
			}
		}
	}
	return n
}

var ticks = map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}

func (n *node) applyLogicalType(s *avro.SchemaNode) {
	if !s.OkLogicalType() {
		return
	}
	tick := ticks[s.LogicalType[strings.LastIndexByte(s.LogicalType, '-')+1:]]
	switch name := s.LogicalType; {
	case name == "date":
		n.leaf.Kind = mapping.Date
	case name == "decimal":
		n.leaf = mapping.Leaf{Kind: mapping.Decimal, Precision: s.Precision, Scale: s.Scale}
	case name == "uuid" && n.encoding == fixed:
		n.leaf.Kind = mapping.UUID
	case strings.HasPrefix(name, "time-"):
		n.leaf = mapping.Leaf{Kind: mapping.TimeOfDay, Tick: tick}
	case strings.HasPrefix(name, "timestamp-"):
		n.leaf = mapping.Leaf{Kind: mapping.Timestamp, Tick: tick}
	case strings.HasPrefix(name, "local-timestamp-"):
		n.leaf = mapping.Leaf{Kind: mapping.LocalTimestamp, Tick: tick}
	}
}

// Columns returns a column for each field, with those of nested records spread out.
func (s *Schema) Columns() (*arrow.Schema, error) {
	var columns mapping.Listing
	s.root.listColumns(&columns, "", nil)
	return columns.Schema()
}

func (n *node) listColumns(columns *mapping.Listing, path string, around []string) {
	if !columns.Spend() {
		return
	}
	options := n.options()
	if len(options) != 1 || options[0].encoding != record || len(around) >= column.MaxDepth-1 || slices.Contains(around, options[0].name) {
		columns.Add(path, n.columnType())
		return
	}
	for _, f := range options[0].fields {
		f.node.listColumns(columns, mapping.Join(path, f.name), append(around, options[0].name))
	}
}

// columnType is string, which holds JSON, for what no other type can hold.
func (n *node) columnType() string {
	switch {
	case n.isLeaf():
		return n.leaf.ColumnType()
	case n.encoding == list:
		return "list<" + n.items.columnType() + ">"
	case n.encoding != union:
		return "string"
	}
	var types []string
	for _, option := range n.options() {
		types = append(types, option.columnType())
	}
	return mapping.Widest(types)
}
