package expression

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/windrowml/windrow/internal/hint"
)

// Wants lists the columns that an expression names, for a source that infers its types. Each has the type that its use
// calls for, or the null type if that leaves a choice. An expression that does not parse wants nothing.
func Wants(source string) []arrow.Field {
	root, err := parse(source)
	if err != nil {
		return nil
	}
	w := wanting{seen: map[ast.Node]bool{}, places: map[string]int{}}
	w.visit(root, arrow.Null)
	return w.fields
}

// Alias returns the column that an expression names, if it does no more than that.
func Alias(source string) (column string, ok bool) {
	root, err := parse(source)
	if err != nil {
		return "", false
	}
	column, first := dottedName(root)
	return column, first != nil
}

type wanting struct {
	fields    []arrow.Field
	places    map[string]int
	variables []string
	seen      map[ast.Node]bool
}

func (w *wanting) visit(n ast.Node, wanted arrow.DataType) {
	if name, first := dottedName(n); first != nil {
		if !slices.Contains(w.variables, first.Value) {
			w.add(name, wanted)
		}
		return
	}
	if n == nil || w.seen[n] {
		return
	}
	w.seen[n] = true
	if let, ok := n.(*ast.VariableDeclaratorNode); ok {
		w.visit(let.Value, arrow.Null)
		w.variables = append(w.variables, let.Name)
		w.visit(let.Expr, wanted)
		w.variables = w.variables[:len(w.variables)-1]
		return
	}
	for i, child := range children(n) {
		w.visit(child, operandType(n, i))
	}
}

func (w *wanting) add(name string, wanted arrow.DataType) {
	want := arrow.Field{Name: name, Type: wanted, Nullable: true}
	if wanted.ID() == arrow.FLOAT64 {
		want = hint.AnyNumber(name)
	}
	switch at, listed := w.places[name]; {
	case !listed:
		w.places[name], w.fields = len(w.fields), append(w.fields, want)
	case w.fields[at].Type.ID() == arrow.NULL:
		w.fields[at] = want
	}
}

// operandType is the type that the syntax alone asks of a node's ith child.
func operandType(n ast.Node, i int) arrow.DataType {
	overloads := functions[functionName(n)]
	if binary, ok := n.(*ast.BinaryNode); ok {
		switch other := children(n)[1-i]; binary.Operator {
		case "==", "!=", "in", "<", "<=", ">", ">=", "+", "-", "??":
			return literalType(other)
		case "*", "/", "%":
			return arrow.PrimitiveTypes.Float64
		case "matches":
			return arrow.BinaryTypes.String
		}
		overloads = functions[binary.Operator]
	}
	kinds := map[kind]bool{}
	for _, o := range overloads {
		if i < len(o.params) {
			kinds[o.params[i].kind] = true
		}
	}
	for _, only := range []kind{textKind, floatKind} {
		if len(kinds) == 1 && kinds[only] {
			return arrowTypes[only]
		}
	}
	return arrow.Null
}

func literalType(n ast.Node) arrow.DataType {
	switch n := n.(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		return arrow.PrimitiveTypes.Float64
	case *ast.StringNode:
		if !looksLikeTime(n.Value) && !isDuration(n.Value) {
			return arrow.BinaryTypes.String
		}
	case *ast.ArrayNode:
		if len(n.Nodes) > 0 {
			return literalType(n.Nodes[0])
		}
	}
	return arrow.Null
}
