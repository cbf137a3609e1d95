package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// Limits of an expression. The parser has one more, of 10,000 terms.
const (
	maxSourceBytes = 64 << 10
	maxDepth       = 500
)

// placedError is a fault at a place in an expression.
type placedError struct {
	source  string
	at      int // in characters
	message string
}

// Error reads like "at character 5 (`amout > 5`): no column ...", on one line.
func (e *placedError) Error() string {
	const shown = 24
	source := []rune(e.source)
	at := min(max(e.at, 0), len(source))
	before := strings.Split(string(source[:at]), "\n")
	place := fmt.Sprintf("character %d", len([]rune(before[len(before)-1]))+1)
	if strings.Contains(strings.TrimSpace(e.source), "\n") {
		place = fmt.Sprintf("line %d, %s", len(before), place)
	}
	rest, _, _ := strings.Cut(string(source[at:]), "\n")
	switch excerpt := []rune(strings.TrimSpace(rest)); {
	case len(excerpt) > shown:
		place += " (`" + string(excerpt[:shown]) + "...`)"
	case len(excerpt) > 0:
		place += " (`" + string(excerpt) + "`)"
	}
	return "at " + place + ": " + strings.ReplaceAll(e.message, "\n", `\n`)
}

func parse(source string) (ast.Node, error) {
	switch {
	case len(source) > maxSourceBytes:
		return nil, fmt.Errorf("the expression has %d bytes, over the limit of %d", len(source), maxSourceBytes)
	case strings.TrimSpace(source) == "":
		return nil, errors.New("the expression is empty")
	}
	tree, err := parser.Parse(source)
	if failure, ok := errors.AsType[*file.Error](err); ok {
		return nil, explain(source, failure)
	} else if err != nil {
		return nil, err
	}
	return tree.Node, checkComments(source)
}

var commentedNumber = regexp.MustCompile(`^ *// *[\d(]`)

// checkComments refuses a // b, which in Python is a division and here would quietly be a.
func checkComments(source string) error {
	tokens, err := lexer.Lex(file.NewSource(source))
	characters, oneLine := []rune(source), !strings.Contains(strings.TrimSpace(source), "\n")
	for i, token := range tokens {
		if token.Kind == lexer.EOF {
			break
		}
		end := len(characters)
		if tokens[i+1].Kind != lexer.EOF {
			end = tokens[i+1].From
		}
		gap := string(characters[min(token.To, end):end])
		if at := strings.Index(gap, "//"); at >= 0 && (oneLine || commentedNumber.MatchString(gap)) {
			return &placedError{source, token.To + len([]rune(gap[:at])), "// would start a comment; to divide and round down, write floor(a / b)"}
		}
	}
	return err
}

var unexpectedToken = regexp.MustCompile(`^unexpected token \w+\("(.*)"\)$`)

// habits are what people bring from SQL and Python.
var habits = map[string]string{
	"=": "compare with ==", "&": "write && or and", "and": "write && or and", "or": "write || or or", "not": "write ! or not",
	"in": "write x in [1, 2]", "is": "write x == nil or x != nil", "between": "write low <= x <= high",
	"like": "use contains, startsWith, endsWith or matches", "when": "write condition ? a : b", "if": "write condition ? a : b",
	"startswith": "write startsWith", "endswith": "write endsWith",
}

// explain rewords the parser's errors, which name its own types.
func explain(source string, failure *file.Error) error {
	message := strings.TrimPrefix(failure.Message, "compilation failed: ")
	token := unexpectedToken.FindStringSubmatch(message)
	switch {
	case message == "unexpected token EOF":
		message = "the expression ends too soon"
		if strings.Count(source, "(") > strings.Count(source, ")") && strings.Contains(source, ",") {
			message += "; if it goes on with #, put it in quotes, or YAML takes the rest for a comment"
		}
		return &placedError{source, len([]rune(strings.TrimRight(source, " \n"))), message}
	case failure.From > 0 && strings.HasPrefix(string([]rune(source)[failure.From-1:]), "<>"):
		return &placedError{source, failure.From - 1, "write != for <>"}
	case token != nil:
		message = `unexpected "` + token[1] + `"`
		if hint, ok := habits[strings.ToLower(token[1])]; ok {
			message += "; " + hint
		} else if strings.HasPrefix(failure.Message, "unexpected token Identifier") {
			message += `; a column with a space in its name is written $env["the name"]`
		}
	case strings.HasPrefix(message, "invalid integer literal"): // placed at the token after it
		before := strings.TrimSpace(string([]rune(source)[:min(failure.To, len([]rune(source)))]))
		before = strings.TrimRight(before[:strings.LastIndexAny(before, "0123456789")+1], "0123456789_")
		return &placedError{source, len([]rune(before)), "not a whole number that fits 63 bits"}
	case strings.Contains(message, "maximum allowed nodes"):
		message = "the expression has over 10,000 terms"
	}
	return &placedError{source, failure.From, strings.Join(strings.Fields(message), " ")}
}

// children lists the parts of a syntax node, some of which may be nil. Unlike ast.Walk, it lets the caller pass over
// the middle of a < b < c, which the parser puts in the tree twice.
func children(n ast.Node) []ast.Node {
	switch n := n.(type) {
	case *ast.UnaryNode:
		return []ast.Node{n.Node}
	case *ast.BinaryNode:
		return []ast.Node{n.Left, n.Right}
	case *ast.ChainNode:
		return []ast.Node{n.Node}
	case *ast.MemberNode:
		return []ast.Node{n.Node, n.Property}
	case *ast.SliceNode:
		return []ast.Node{n.Node, n.From, n.To}
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return append([]ast.Node{method.Node}, n.Arguments...)
		}
		return n.Arguments
	case *ast.BuiltinNode:
		return n.Arguments
	case *ast.PredicateNode:
		return []ast.Node{n.Node}
	case *ast.ConditionalNode:
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.VariableDeclaratorNode:
		return []ast.Node{n.Value, n.Expr}
	case *ast.ArrayNode:
		return n.Nodes
	}
	return nil
}

// allColumns is the library's name for the object that holds every variable, which reaches names of any spelling.
const allColumns = "$env"

// dottedName reads a, a.b.c or $env["a b"] as the name of a column. It also returns the identifier that starts it.
func dottedName(n ast.Node) (name string, first *ast.IdentifierNode) {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return n.Value, n
	case *ast.ChainNode:
		return dottedName(n.Node)
	case *ast.MemberNode:
		if key, ok := n.Property.(*ast.StringNode); ok {
			if parent, ok := n.Node.(*ast.IdentifierNode); ok && parent.Value == allColumns {
				return key.Value, parent
			}
			name, first = dottedName(n.Node)
			return name + "." + key.Value, first
		}
	}
	return "", nil
}

// functionName returns the name in f(x), x.F() or x | f().
func functionName(n ast.Node) string {
	switch n := n.(type) {
	case *ast.BuiltinNode:
		return n.Name
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return "." + method.Property.(*ast.StringNode).Value
		}
		return n.Callee.(*ast.IdentifierNode).Value
	}
	return ""
}
