package expression

import "github.com/expr-lang/expr/ast"

// condition compiles what must be true, false or null.
func (c *compiler) condition(syntax ast.Node) *node {
	n := c.compile(syntax)
	if n.kind != boolKind && n.kind != nullKind {
		c.failAt(syntax, "a condition must be true or false, and this is %s; compare it with something", n.valueType)
	}
	return c.convert(n, typeOf[bool]())
}

func (c *compiler) not(n *node) *node {
	return c.apply(n.valueType, unaryLoop(func(_ *step, out, a []bool) { not(out, a) }).kernel, n)
}

func (c *compiler) isNull(n *node) *node {
	return c.apply(typeOf[bool](), func(s *step) {
		if nulls := s.args[0].nulls; nulls != nil {
			storeOf[bool](s.out).data = nulls[:s.n]
		} else {
			clear(result[bool](s))
		}
	}, n)
}

func (c *compiler) isTrue(n *node) *node { return c.settle(n, andNot) }

func (c *compiler) isNotFalse(n *node) *node { return c.settle(n, or) }

// settle merges a condition's nulls into its values.
func (c *compiler) settle(n *node, merge func(out, values, nulls []bool)) *node {
	return c.apply(n.valueType, func(s *step) {
		if a := s.args[0]; a.nulls != nil {
			merge(result[bool](s), argument[bool](s, 0), a.nulls)
		} else {
			s.out.share(a)
		}
	}, n)
}

// and is false if either side is, and otherwise null if either side is.
func (c *compiler) and(left, right ast.Node) *node {
	return c.connect(left, right, c.isNotFalse, true, and, and)
}

// or is true if either side is, and otherwise null if either side is.
func (c *compiler) or(left, right ast.Node) *node {
	return c.connect(left, right, c.isTrue, false, or, andNot)
}

// connect counts null as the value that leaves the result open, which is also the one that lets the right side matter.
func (c *compiler) connect(left, right ast.Node, settle func(*node) *node, open bool, combine, keepOpen func(out, a, b []bool)) *node {
	a := c.condition(left)
	settled := settle(a)
	b := c.within(c.where(settled, open), func() *node { return c.condition(right) })
	return c.apply(a.valueType, func(s *step) {
		out := result[bool](s)
		combine(out, argument[bool](s, 2), argument[bool](s, 3))
		if s.inheritNulls(); s.out.nulls != nil {
			nulls := s.out.writeNulls()
			keepOpen(nulls, nulls, out)
		}
	}, a, b, settled, settle(b))
}

func (c *compiler) conditional(n *ast.ConditionalNode) *node {
	if n.Cond == n.Exp1 && c.compile(n.Cond).kind != boolKind {
		c.fail("?: needs true or false on its left; use ?? to replace null")
	}
	return c.either(c.isTrue(c.condition(n.Cond)), "the two sides of a condition",
		func() *node { return c.compile(n.Exp1) }, func() *node { return c.compile(n.Exp2) })
}

func (c *compiler) coalesce(syntax []ast.Node) *node {
	value := c.compile(syntax[0])
	for _, next := range syntax[1:] {
		value = c.either(c.isNull(value), "a value and its replacement",
			func() *node { return c.compile(next) }, func() *node { return value })
		value.origin = c.compile(syntax[0]).origin
	}
	return value
}

// either builds two sides, and takes the first where a condition, which is never null, is true.
func (c *compiler) either(condition *node, place string, first, second func() *node) *node {
	yes, no := c.where(condition, true), c.where(condition, false)
	a, b := c.within(yes, first), c.within(no, second)
	t := c.commonType([]*node{a, b}, place)
	if t.element().kind == otherKind || t.kind == listKind && t.item.kind == listKind {
		c.fail("cannot choose between values of type %s", t)
	}
	a = c.within(yes, func() *node { return c.convertTo(a, t) })
	b = c.within(no, func() *node { return c.convertTo(b, t) })
	return c.apply(t, chooseSide, a, b, condition)
}

func chooseSide(s *step) {
	a, b, first := s.args[0], s.args[1], argument[bool](s, 2)
	s.out.values.choose(first, a.values, b.values)
	switch {
	case a.nulls != nil && b.nulls != nil:
		choose(s.out.writeNulls(), first, a.nulls, b.nulls)
	case a.nulls != nil:
		and(s.out.writeNulls(), a.nulls, first)
	case b.nulls != nil:
		andNot(s.out.writeNulls(), b.nulls, first)
	}
	if s.kind == listKind {
		s.blankItems(a.items.length + b.items.length)
		s.items.place(a.items, a.items.length, 0, 1)
		s.items.place(b.items, b.items.length, a.items.length, 1)
		lists, shift := valuesOf[span](s.out), int32(a.items.length)
		for i, list := range lists {
			if !first[i] {
				lists[i] = span{list.start + shift, list.end + shift}
			}
		}
	}
}
