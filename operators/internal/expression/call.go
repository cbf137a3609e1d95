package expression

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/windrowml/windrow/internal/suggest"
)

// table holds functions and operators by name. Methods start with a dot, and take their receiver first.
type table map[string][]overload

var functions = merge(arithmeticOperators(), comparisonOperators(), mathsFunctions(), conversionFunctions(),
	textFunctions(), timeFunctions(), listFunctions())

func merge(tables ...table) table {
	all := table{}
	for _, t := range tables {
		for name, overloads := range t {
			all[name] = append(all[name], overloads...)
		}
	}
	return all
}

// specialFunctions are those that function handles before it looks in the table.
var specialFunctions = []string{"coalesce", "extract", "date", "truncate", "get", "first", "last", "take", "sort", "reverse"}

func (c *compiler) function(name string, syntax []ast.Node) *node {
	count := len(syntax)
	switch {
	case name == "coalesce" && count > 0:
		return c.coalesce(syntax)
	case name == "extract" && count == 2:
		return c.extract(c.compile(syntax[0]), syntax[1])
	case slices.Contains(predicateFunctions, name):
		return c.predicateFunction(name, syntax)
	case name == "now":
		c.fail("now() is not available, as a replay must give the same results; use a time from the row")
	case functions[name] == nil && !slices.Contains(specialFunctions, name):
		c.failUnknown(name)
	}
	args := c.compileAll(syntax)
	switch {
	case name == "date":
		return c.callAmong(name, dateOverloads(c.Options), args)
	case name == "truncate":
		return c.truncate(args)
	case name == "fromUnix":
		c.checkUnit(args, epochUnits)
		return c.call(".In", c.call(name, args...), constantOf(c.Zone))
	case (name == "min" || name == "max") && count > 0 && (count > 1 || args[0].kind != listKind):
		return c.extreme(name, args)
	case (name == "mean" || name == "median") && count > 0 && (count > 1 || args[0].kind != listKind):
		return c.call(name, c.listOrNull(c.unify(args, name)))
	case name == "get" && count == 2:
		return c.index(args[0], args[1], false)
	case name == "first" && count == 1:
		return c.index(args[0], constantOf[int64](0), false)
	case name == "last" && count == 1:
		return c.index(args[0], constantOf[int64](-1), false)
	case name == "take" && count == 2:
		return c.sliceList(args[0], constantOf[int64](0), args[1])
	case name == "sort" && (count == 1 || count == 2):
		return c.sort(args[0], args[1:])
	case name == "reverse" && count == 1:
		return c.reorder(args[0], func(_ *vector, rows []int32) { slices.Reverse(rows) })
	case slices.Contains(specialFunctions, name):
		c.fail("%s cannot take %d arguments", name, count)
	}
	return c.call(name, args...)
}

func functionNames() []string {
	names := slices.Concat(slices.Collect(maps.Keys(functions)), specialFunctions, predicateFunctions)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), isOperator)
}

func (c *compiler) failUnknown(name string) {
	names := slices.DeleteFunc(functionNames(), func(known string) bool { return (known[0] == '.') != (name[0] == '.') })
	if method, ok := strings.CutPrefix(name, "."); ok {
		if functions[method] != nil {
			c.fail("no method %s; write %s(x) or x | %s()", method, method, method)
		}
		c.fail("no method %s%s", method, strings.Replace(suggest.Hint(name, names), `".`, `"`, 1))
	}
	if _, ok := builtin.Index[name]; ok {
		c.fail("Expr's function %s is not available in Windrow", name)
	}
	c.fail("no function %q%s", name, suggest.Hint(name, names))
}

func isOperator(name string) bool {
	return !isIdentifier(strings.TrimPrefix(name, "."))
}

func (c *compiler) call(name string, args ...*node) *node {
	return c.callAmong(name, functions[name], args)
}

// callAmong applies the first of the overloads that needs the mildest conversions.
func (c *compiler) callAmong(name string, overloads []overload, args []*node) *node {
	var best *overload
	lowest := impossible
	for i, o := range overloads {
		if len(o.params) == len(args) {
			total := 0
			for j, arg := range args {
				total += conversionCost(arg, o.params[j])
			}
			if total < lowest {
				best, lowest = &overloads[i], total
			}
		}
	}
	if best == nil {
		c.failMismatch(name, overloads, args)
	}
	converted, result := make([]*node, len(args)), best.result
	for i, arg := range args {
		converted[i] = c.convert(arg, best.params[i])
		if arg.form == nanosForm && result.form == plainForm && (result.kind == timeKind || result.kind == durationKind) {
			result.form = nanosForm
		}
	}
	if best.keepsForm {
		result.form = converted[0].element().form
	}
	return c.apply(result, best.kernel, converted...)
}

const impossible = math.MaxInt16

// textConversions advise on text that is given to a function of another kind.
var textConversions = map[kind]string{
	timeKind: "; convert with date()", floatKind: "; convert with float()", durationKind: "; convert with duration()",
}

func (c *compiler) failMismatch(name string, overloads []overload, args []*node) {
	given := make([]valueType, len(args))
	for i, arg := range args {
		given[i] = arg.valueType
	}
	hint := c.hintForTypes(args)
	if isOperator(name) {
		c.fail("cannot apply %s to %s%s", strings.TrimPrefix(name, "unary "), joinTypes(given, " and "), hint)
	}
	var signatures []string
	for _, o := range overloads {
		if hint == "" && len(args) > 0 && len(o.params) > 0 && args[0].kind == textKind {
			hint = textConversions[o.params[0].kind]
		}
		if signature := "(" + joinTypes(o.params, ", ") + ")"; !strings.Contains(signature, "uint64") {
			signatures = append(signatures, signature)
		}
	}
	c.fail("%s takes %s, not (%s)%s", strings.TrimPrefix(name, "."), strings.Join(signatures, " or "), joinTypes(given, ", "), hint)
}

func joinTypes(types []valueType, separator string) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return strings.Join(names, separator)
}

func (c *compiler) hintForTypes(args []*node) string {
	for _, arg := range args {
		if text, ok := known[string](arg); ok && c.schema.HasField(text) {
			return "; quotes make a string, and the column is written " + reference(text)
		}
	}
	has := func(k kind) bool { return slices.ContainsFunc(args, func(n *node) bool { return n.kind == k }) }
	switch hasNumber := has(intKind) || has(uintKind) || has(floatKind); {
	case has(listKind) && len(args) == 2:
		return "; take an item of the list, as in x[0], or use max, sum or any"
	case has(textKind) && has(timeKind):
		return "; convert with date() or string()"
	case has(textKind) && hasNumber && len(args) == 2:
		return "; convert with float(), int() or string()"
	case has(timeKind) && hasNumber:
		return `; a length of time is written like duration("90m"), and fromUnix() makes a time of a number`
	}
	return ""
}
