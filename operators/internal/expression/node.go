package expression

import (
	"cmp"
	"slices"
)

// node is one operation of a program, or a constant.
type node struct {
	valueType
	constant *vector // of one row, if the value is known already
	kernel   kernel
	inputs   []*node
	branch   *branch
	scope    *scope
	// origin is the column against which a failure here is counted: the first that the value came from.
	origin string
	path   []int // of a node that loads a column
}

// branch is the rows that take one side of a condition. Nil stands for all the rows of a scope.
type branch struct {
	parent    *branch
	condition *node // never null
	when      bool
}

// scope is the inside of a predicate, whose rows are the items of lists. Nil stands for the rows of the batch.
type scope struct {
	lists *node // its branch and scope are those outside
	item  *node
	// isConstant says that the list is written in the expression, so that no input can make it longer.
	isConstant bool
}

func constantOf[T any](value T) *node {
	n := &node{valueType: typeOf[T]()}
	n.constant = newVector(n.valueType)
	n.constant.reset(1)
	storeOf[T](n.constant).push(value)
	return n
}

func nullOf(t valueType) *node {
	n := &node{valueType: t, constant: newVector(t)}
	n.constant.reset(1)
	n.constant.values.blank(1)
	n.constant.writeNulls()[0] = true
	return n
}

// known returns the value of a constant of that type which is not null.
func known[T any](n *node) (value T, ok bool) {
	if n.constant == nil || n.kind != typeOf[T]().kind || n.constant.isNull(0) {
		return value, false
	}
	return valuesOf[T](n.constant)[0], true
}

func varies(n *node) bool { return n.constant == nil }

// apply returns the node that runs a kernel on the inputs.
func (c *compiler) apply(t valueType, k kernel, inputs ...*node) *node {
	if !slices.ContainsFunc(inputs, varies) {
		return c.fold(&node{valueType: t, kernel: k, inputs: inputs})
	}
	// What does not depend on a predicate's item is computed once for the row, not once for each item.
	if inner := c.scope; inner != nil && c.branch == nil && !slices.ContainsFunc(inputs, func(n *node) bool { return n.scope == inner }) {
		defer c.enter(inner.lists.scope, inner.lists.branch)()
		return c.apply(t, k, inputs...)
	}
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if varies(input) {
			inputs[i] = c.inScope(input)
		}
	}
	return c.add(t, k, inputs...)
}

// add appends a node to the program as it is.
func (c *compiler) add(t valueType, k kernel, inputs ...*node) *node {
	n := &node{valueType: t, kernel: k, inputs: inputs, branch: c.branch, scope: c.scope}
	for _, input := range inputs {
		n.origin = cmp.Or(n.origin, input.origin)
	}
	c.nodes = append(c.nodes, n)
	return n
}

// maxFoldedBytes bounds the text that constants make, which doubles with each of a run of variables.
const maxFoldedBytes = 1 << 20

// fold runs a node whose inputs are all constants.
func (c *compiler) fold(n *node) *node {
	s := newStep(n, &block{})
	for _, input := range n.inputs {
		s.args = append(s.args, input.constant)
	}
	s.run(1)
	if c.foldedBytes += len(s.text); c.foldedBytes > maxFoldedBytes {
		c.fail("the expression's constants make over 1 MiB of text")
	}
	if why := slices.IndexFunc(s.failures[:], func(count int) bool { return count > 0 }); s.reason != nil {
		c.fail("%v", s.reason)
	} else if why >= 0 {
		c.fail("this always fails: a value is %s", causeNames[why])
	}
	if n.kind == listKind {
		c.longestList = max(c.longestList, s.out.items.length)
	}
	if !s.out.isNull(0) {
		s.out.nulls = nil
	}
	return &node{valueType: n.valueType, constant: s.out}
}

// inScope returns a node with a value for each row of the current scope.
func (c *compiler) inScope(n *node) *node {
	switch {
	case !varies(n):
		return c.add(n.valueType, func(s *step) { s.out.share(s.args[0]) }, n)
	case n.scope == c.scope:
		return n
	case (n.kind == listKind || n.kind == textKind) && !c.scope.isConstant:
		return c.forEachItem(n, func(s *step) {
			copyToItems(s)
			limitItemWork(s)
		})
	}
	return c.forEachItem(n, copyToItems)
}

// forEachItem brings a value from outside a predicate into it.
func (c *compiler) forEachItem(n *node, spread kernel) *node {
	leave := c.enter(c.scope.lists.scope, c.scope.lists.branch)
	outer := c.inScope(n)
	leave()
	return c.add(n.valueType, spread, outer)
}

// enter makes new nodes part of a scope and a branch, until leave is called.
func (c *compiler) enter(s *scope, b *branch) (leave func()) {
	scope, branch := c.scope, c.branch
	c.scope, c.branch = s, b
	return func() { c.scope, c.branch = scope, branch }
}

// where returns the part of the current branch in which a condition, which is never null, has the given value.
func (c *compiler) where(condition *node, when bool) *branch {
	return &branch{parent: c.branch, condition: c.inScope(condition), when: when}
}

// within builds nodes that matter only to the rows of a branch.
func (c *compiler) within(b *branch, build func() *node) *node {
	defer c.enter(c.scope, b)()
	return build()
}

// neededFor leaves out the nodes on which the result does not depend, such as a column that is only read where it lies.
func neededFor(result *node, nodes []*node) []*node {
	needed := map[*node]bool{result: true}
	for _, n := range slices.Backward(nodes) {
		if !needed[n] {
			continue
		}
		for _, input := range n.inputs {
			needed[input] = true
		}
		for b := n.branch; b != nil; b = b.parent {
			needed[b.condition] = true
		}
		if n.scope != nil {
			needed[n.scope.lists] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !needed[n] })
}
