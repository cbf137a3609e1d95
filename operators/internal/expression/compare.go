package expression

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
)

func comparisonOperators() table {
	t := merge(orderOf[int64](), orderOf[float64](), orderOf[string](), orderOf[uint64](), orderOf[time.Duration](),
		orderBy(time.Time.Compare), orderBy(compareMixed), orderBy(func(a int64, b uint64) int { return -compareMixed(b, a) }))
	return merge(t, table{"==": {binaryLoop(equal[bool])}, "!=": {binaryLoop(unequal[bool])}})
}

func orderOf[T cmp.Ordered]() table {
	return table{
		"==": {binaryLoop(equal[T])}, "!=": {binaryLoop(unequal[T])},
		"<": {binaryLoop(less[T])}, ">": {binaryLoop(func(s *step, out []bool, a, b []T) { less(s, out, b, a) })},
		"<=": {binaryLoop(atMost[T])}, ">=": {binaryLoop(func(s *step, out []bool, a, b []T) { atMost(s, out, b, a) })},
	}
}

func orderBy[A, B any](compare func(A, B) int) table {
	t := table{}
	for operator, truth := range map[string][3]bool{ // for less, equal and greater
		"==": {false, true, false}, "!=": {true, false, true}, "<": {true, false, false},
		"<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
	} {
		t[operator] = []overload{pure2(func(a A, b B) bool { return truth[compare(a, b)+1] })}
	}
	return t
}

func compareMixed(a uint64, b int64) int {
	if b < 0 {
		return 1
	}
	return cmp.Compare(a, uint64(b))
}

func equal[T comparable](_ *step, out []bool, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] == b[i]
	}
}

func unequal[T comparable](s *step, out []bool, a, b []T) {
	equal(s, out, a, b)
	not(out, out)
}

func less[T cmp.Ordered](_ *step, out []bool, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] < b[i]
	}
}

func atMost[T cmp.Ordered](_ *step, out []bool, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] <= b[i]
	}
}

// compare rounds a constant to float32 if the other side is one, so that a column read from "0.1" equals 0.1.
func (c *compiler) compare(operator string, a, b *node) *node {
	if a.form == float32Form {
		b = asFloat32(b)
	} else if b.form == float32Form {
		a = asFloat32(a)
	}
	if operator == "==" || operator == "!=" {
		if same := cmp.Or(c.columnIsOneOf(a, b), c.columnIsOneOf(b, a)); same != nil && operator == "!=" {
			return c.not(same)
		} else if same != nil {
			return same
		}
	}
	return c.call(operator, a, b)
}

func (c *compiler) in(value *node, collection ast.Node) *node {
	if bounds, ok := collection.(*ast.BinaryNode); ok && bounds.Operator == ".." {
		return c.inRange(value, c.compile(bounds.Left), c.compile(bounds.Right))
	}
	if literal, ok := collection.(*ast.ArrayNode); ok {
		return c.isOneOf(value, c.compileAll(literal.Nodes))
	}
	list := c.compile(collection)
	if list.kind != listKind {
		c.fail("in needs a list such as [1, 2] or a range such as 1..9, not %s; text is searched with contains", list.valueType)
	}
	found := c.call("any", c.mapItems(list, func(item *node) *node { return c.compare("==", value, item) }))
	return c.nullWhere(found, value)
}

// nullWhere returns n, made null wherever one of the others is.
func (c *compiler) nullWhere(n *node, others ...*node) *node {
	return c.apply(n.valueType, func(s *step) {
		s.out.share(s.args[0])
		s.inheritNulls()
	}, append([]*node{n}, others...)...)
}

// inRange holds, as in the library, that a range has only whole numbers.
func (c *compiler) inRange(value, low, high *node) *node {
	if !value.isNumber() && value.kind != nullKind {
		c.fail("a range holds whole numbers, not %s; write low <= x <= high", value.valueType)
	}
	if !low.isNumber() || !high.isNumber() {
		c.fail("the ends of a range must be whole numbers, not %s and %s", low.valueType, high.valueType)
	}
	both := binaryLoop(func(_ *step, out, a, b []bool) { and(out, a, b) })
	low, high = c.convert(low, typeOf[int64]()), c.convert(high, typeOf[int64]())
	inside := c.apply(both.result, both.kernel, c.call("<=", low, value), c.call("<=", value, high))
	if value.kind == floatKind {
		isWhole := pure1(func(x float64) bool { return x == math.Trunc(x) })
		return c.apply(both.result, both.kernel, inside, c.apply(isWhole.result, isWhole.kernel, value))
	}
	return inside
}

// isOneOf compares with each item as == would, and passes over those that are null.
func (c *compiler) isOneOf(value *node, items []*node) *node {
	if slices.ContainsFunc(items, func(n *node) bool { return n.kind == nullKind && !varies(n) }) {
		c.fail("in never finds nil; write x == nil || x in [...]")
	}
	if found := c.columnIsOneOf(value, items...); found != nil {
		return found
	}
	if found := c.inSet(value, items); found != nil {
		return found
	}
	either, found := binaryLoop(func(_ *step, out, a, b []bool) { or(out, a, b) }), constantOf(false)
	for _, item := range items {
		found = c.apply(either.result, either.kernel, found, c.isTrue(c.compare("==", value, item)))
	}
	return c.nullWhere(found, value)
}

// inSet returns nil unless the items are constants that can take the value's type unchanged.
func (c *compiler) inSet(value *node, items []*node) *node {
	var members []*node
	for _, item := range items {
		suits := item.kind == value.kind || item.kind == intKind && (value.kind == floatKind || isUint(value) && !mayBeNegative(item))
		if varies(item) || item.constant.isNull(0) || !suits {
			return nil
		}
		members = append(members, c.convertTo(item, value.valueType))
	}
	newTest := map[kind]func([]*node) overload{
		intKind: memberOf[int64], uintKind: memberOf[uint64], floatKind: memberOf[float64], textKind: memberOf[string],
	}[value.kind]
	if newTest == nil {
		return nil
	}
	return c.apply(typeOf[bool](), newTest(members).kernel, value)
}

// fewEnoughToScan is how many constants are compared faster one by one than looked up in a map.
const fewEnoughToScan = 8

func memberOf[T comparable](constants []*node) overload {
	var members []T
	set := make(map[T]bool, len(constants))
	for _, n := range constants {
		member, _ := known[T](n)
		members, set[member] = append(members, member), true
	}
	if len(members) > fewEnoughToScan {
		return pure1(func(value T) bool { return set[value] })
	}
	return unaryLoop(func(_ *step, out []bool, values []T) {
		for i, value := range values {
			out[i] = slices.Contains(members, value)
		}
	})
}
