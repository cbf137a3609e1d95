// Package yamltree reads YAML into a small tree whose nodes know their line.
//
// Scalars stay text, so that a setting's declaration decides its type: "no" and "007" are not turned into a boolean
// and a number on the way. Aliases and merge keys are resolved by sharing nodes, and their expanded size is limited.
package yamltree

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Shape tells the four kinds of node apart.
type Shape int

// The shapes of a [Node].
const (
	Null Shape = iota
	Scalar
	List
	Map
)

// Node is one value. Aliases share nodes, so they are never changed.
type Node struct {
	Shape Shape
	// Text is a scalar's value, with variables expanded.
	Text string
	// Quoted says that a scalar is in quotes or a block, and so is text even if it looks like a number.
	Quoted bool
	// Items are the entries of a list or a map, in order.
	Items []Item

	size, depth int // with aliases expanded
}

// Item is one entry of a map, or of a list, where Key is empty.
type Item struct {
	Key   string
	Line  int
	Value *Node
}

// Error is a fault at a line, or in the file as a whole if Line is 0.
type Error struct {
	Line    int
	Message string
}

// Parse reads one document and expands ${NAME} in its values. The tree is nil if there is any error.
func Parse(data []byte, lookupEnv func(string) (string, bool)) (*Node, []Error) {
	return parse(data, func(text string) (string, error) { return expand(text, lookupEnv) })
}

// ParseLiteral is [Parse] for a document that has no variables, where ${NAME} is just text.
func ParseLiteral(data []byte) (*Node, []Error) {
	return parse(data, func(text string) (string, error) { return text, nil })
}

func parse(data []byte, expand func(string) (string, error)) (*Node, []Error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, []Error{*err}
	}
	body, err := parseSyntax(text)
	if err != nil {
		return nil, []Error{*err}
	}
	b := builder{expand: expand, anchors: map[string]*Node{}}
	root := b.build(body)
	if len(b.errs) > 0 {
		return nil, b.errs
	}
	return root, nil
}

func parseSyntax(text string) (body ast.Node, fault *Error) {
	defer func() {
		// The library indexes out of range on some malformed input.
		if recover() != nil {
			body, fault = nil, &Error{Message: "not valid YAML"}
		}
	}()
	tokens := lexer.Tokenize(text)
	if err := checkLimits(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(rejoinColons(tokens), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxError(text, err)
	}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, &Error{lineOf(doc.Body), "a second YAML document; a file holds only one"}
		}
		body = doc.Body
	}
	return body, nil
}

// syntaxError leaves out the library's excerpt of the source, which could hold a password.
func syntaxError(text string, err error) *Error {
	var located yaml.Error
	if !errors.As(err, &located) || located.GetToken() == nil {
		return &Error{Message: "not valid YAML"}
	}
	line := located.GetToken().Position.Line
	message := "not valid YAML: " + strings.ReplaceAll(located.GetMessage(), "\t", `\t`)
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		message += syntaxHint(lines[line-1])
	}
	return &Error{line, message}
}

func syntaxHint(line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(line+" ", ": - "):
		return `; write a lone dash in quotes: "-"`
	case strings.Count(line, "${") > strings.Count(line, `"${`):
		return `; inside [] or {}, write a variable in quotes: "${NAME}"`
	}
	return ""
}

func lineOf(n ast.Node) int {
	if n == nil || n.GetToken() == nil || n.GetToken().Position == nil {
		return 0
	}
	return n.GetToken().Position.Line
}

type builder struct {
	expand  func(string) (string, error)
	anchors map[string]*Node
	merged  int // entries copied by merge keys
	errs    []Error
}

func (b *builder) fail(at ast.Node, format string, args ...any) *Node {
	b.errs = append(b.errs, Error{lineOf(at), fmt.Sprintf(format, args...)})
	return &Node{}
}

func (b *builder) build(n ast.Node) *Node {
	switch n := n.(type) {
	case nil, *ast.NullNode:
		return &Node{}
	case *ast.AnchorNode:
		value := b.build(n.Value)
		b.anchors[n.Name.GetToken().Value] = value
		return value
	case *ast.AliasNode:
		if value, ok := b.anchors[n.Value.GetToken().Value]; ok {
			return value
		}
		return b.fail(n, "an alias with no anchor before it; write text that starts with * in quotes")
	case *ast.TagNode:
		if n.Start.Value != "!!str" {
			return b.fail(n, "YAML tags are not supported; write text that starts with ! in quotes")
		}
		return b.build(n.Value)
	case *ast.SequenceNode:
		list := &Node{Shape: List}
		for _, item := range n.Values {
			list.Items = append(list.Items, Item{Line: lineOf(item), Value: b.build(item)})
		}
		return b.measure(n, list)
	case *ast.MappingNode:
		return b.measure(n, b.mapping(n.Values))
	case *ast.MappingValueNode:
		return b.measure(n, b.mapping([]*ast.MappingValueNode{n}))
	}
	text, ok := scalarText(n)
	if !ok {
		return b.fail(n, "this YAML construct is not supported")
	}
	text, err := b.expand(text)
	if err != nil {
		return b.fail(n, "%v", err)
	}
	quoted := n.Type() == ast.LiteralType || n.GetToken().Indicator == token.QuotedScalarIndicator
	return &Node{Shape: Scalar, Text: text, Quoted: quoted, size: len(text)}
}

func scalarText(n ast.Node) (string, bool) {
	switch n := n.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode, *ast.NullNode:
		return n.GetToken().Value, true
	}
	return "", false
}

func (b *builder) mapping(pairs []*ast.MappingValueNode) *Node {
	result := &Node{Shape: Map}
	seen := map[string]int{}
	var inherited []Item
	for _, pair := range pairs {
		value := b.build(pair.Value)
		if pair.Key.IsMergeKey() {
			inherited = append(inherited, b.merge(pair.Key, value)...)
			continue
		}
		key, ok := scalarText(pair.Key)
		if !ok {
			b.fail(pair.Key, "a key must be plain text")
		} else if first, again := seen[key]; again {
			b.fail(pair.Key, "key %q appears twice, first on line %d", key, first)
		} else {
			seen[key] = lineOf(pair.Key)
			result.Items = append(result.Items, Item{key, lineOf(pair.Key), value})
		}
	}
	var kept []Item
	for _, item := range inherited {
		if _, overridden := seen[item.Key]; !overridden {
			seen[item.Key] = item.Line
			kept = append(kept, item)
		}
	}
	result.Items = append(kept, result.Items...)
	return result
}

// merge returns the entries that "<<: value" brings in.
func (b *builder) merge(at ast.Node, value *Node) (items []Item) {
	sources := []Item{{Value: value}}
	if value.Shape == List {
		sources = value.Items
	}
	for _, source := range sources {
		if source.Value.Shape != Map {
			b.fail(at, "<< takes a mapping or a list of mappings")
			return nil
		}
		if b.merged += 1 + len(source.Value.Items); b.merged > maxTokens {
			b.fail(at, "%s", tooLargeExpanded)
			return nil
		}
		items = append(items, source.Value.Items...)
	}
	return items
}

// measure refuses a value whose aliases would blow it up.
func (b *builder) measure(at ast.Node, n *Node) *Node {
	for _, item := range n.Items {
		n.size += itemCost + len(item.Key) + item.Value.size
		n.depth = max(n.depth, item.Value.depth+1)
		if n.size > maxExpandedSize {
			return b.fail(at, "%s", tooLargeExpanded)
		}
	}
	if n.depth > maxDepth {
		return b.fail(at, "%s", tooDeep)
	}
	return n
}
