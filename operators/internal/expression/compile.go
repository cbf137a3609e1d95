package expression

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/expr-lang/expr/ast"
)

// compiler turns a syntax tree into nodes. It gives up at the first fault, with a panic that compile recovers.
type compiler struct {
	Options
	source string
	schema *arrow.Schema

	nodes       []*node
	compiled    map[ast.Node]*node // as the parser puts the middle of a < b < c in the tree twice
	loaded      map[string]*node
	variables   []variable
	foldedBytes int
	longestList int // among constants

	at        ast.Node // for errors
	depth     int
	branch    *branch
	scope     *scope
	predicate *scope // that # refers to
}

type variable struct {
	name  string
	value *node
}

func (c *compiler) fail(format string, args ...any) { c.failAt(c.at, format, args...) }

func (c *compiler) failAt(at ast.Node, format string, args ...any) {
	if conditional, ok := at.(*ast.ConditionalNode); ok {
		at = conditional.Exp1 // the parser gives the whole no place of its own
	}
	panic(&placedError{c.source, at.Location().From, fmt.Sprintf(format, args...)})
}

func (c *compiler) compile(syntax ast.Node) *node {
	if c.compiled[syntax] == nil {
		outer := c.at
		if c.at, c.depth = syntax, c.depth+1; c.depth > maxDepth {
			c.fail("the expression nests over %d deep", maxDepth)
		}
		c.compiled[syntax] = c.translate(syntax)
		c.at, c.depth = outer, c.depth-1
	}
	return c.compiled[syntax]
}

func (c *compiler) compileAll(syntax []ast.Node) []*node {
	nodes := make([]*node, len(syntax))
	for i, each := range syntax {
		nodes[i] = c.compile(each)
	}
	return nodes
}

func (c *compiler) translate(syntax ast.Node) *node {
	if name, first := dottedName(syntax); first != nil {
		return c.lookUp(name, first)
	}
	switch n := syntax.(type) {
	case *ast.NilNode:
		return nullOf(valueType{})
	case *ast.BoolNode:
		return constantOf(n.Value)
	case *ast.IntegerNode:
		return constantOf(int64(n.Value))
	case *ast.FloatNode:
		return constantOf(n.Value)
	case *ast.StringNode:
		return c.textConstant(n.Value)
	case *ast.ArrayNode:
		return c.list(c.unify(c.compileAll(n.Nodes), "a list"))
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			if operand := c.compile(n.Node); operand.kind != boolKind && operand.kind != nullKind {
				c.fail("cannot apply %s to %s; it binds tightly, so write %[1]s (a > b)", n.Operator, operand.valueType)
			}
			return c.not(c.condition(n.Node))
		}
		return c.call("unary "+n.Operator, c.compile(n.Node))
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.ChainNode: // ?. adds nothing where null in is null out
		return c.compile(n.Node)
	case *ast.MemberNode:
		return c.index(c.compile(n.Node), c.compile(n.Property), true)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.CallNode, *ast.BuiltinNode:
		return c.function(functionName(n), children(n))
	case *ast.PointerNode:
		return c.pointer(n.Name)
	case *ast.VariableDeclaratorNode:
		c.variables = append(c.variables, variable{n.Name, c.compile(n.Value)})
		defer func() { c.variables = c.variables[:len(c.variables)-1] }()
		return c.compile(n.Expr)
	case *ast.SequenceNode:
		c.failAt(n.Nodes[1], "only let can come before a semicolon")
	}
	c.fail("maps and bytes cannot be written in an expression")
	return nil
}

func (c *compiler) binary(n *ast.BinaryNode) *node {
	switch n.Operator {
	case "&&", "and":
		return c.and(n.Left, n.Right)
	case "||", "or":
		return c.or(n.Left, n.Right)
	case "??":
		return c.coalesce([]ast.Node{n.Left, n.Right})
	case "in":
		return c.in(c.compile(n.Left), n.Right)
	case "..":
		c.fail("a range can only follow in, as in hour in 9..17")
	case "matches":
		return c.matches(c.compile(n.Left), n.Right)
	case "==", "!=":
		for _, sides := range [][2]ast.Node{{n.Left, n.Right}, {n.Right, n.Left}} {
			if _, isNil := sides[1].(*ast.NilNode); isNil && n.Operator == "==" {
				return c.isNull(c.compile(sides[0]))
			} else if isNil {
				return c.not(c.isNull(c.compile(sides[0])))
			}
		}
		fallthrough
	case "<", "<=", ">", ">=":
		return c.compare(n.Operator, c.compile(n.Left), c.compile(n.Right))
	}
	left, right := c.compile(n.Left), c.compile(n.Right)
	divides := n.Operator == "/" || n.Operator == "%"
	if divisor, ok := knownNumber(right); divides && ok && divisor == 0 {
		c.fail("this divides by zero")
	}
	result := c.call(n.Operator, left, right)
	if divides && right.origin != "" {
		result.origin = right.origin
	}
	return result
}
