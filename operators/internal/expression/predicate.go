package expression

import "github.com/expr-lang/expr/ast"

// predicateFunctions take a list, and an expression in which # is each item. The parser checks their arguments' number.
var predicateFunctions = []string{"all", "any", "none", "one", "count", "sum", "map", "filter", "find", "findLast", "findIndex", "findLastIndex"}

func (c *compiler) predicateFunction(name string, syntax []ast.Node) *node {
	list := c.compile(syntax[0])
	if len(syntax) == 1 {
		return c.call(name, list)
	}
	c.needList(list)
	if c.predicate != nil {
		c.fail("a predicate cannot hold another, whose work would grow with the square of a list")
	}
	body := syntax[1].(*ast.PredicateNode).Node
	mapped := c.mapItems(list, func(*node) *node {
		c.predicate = c.scope
		defer func() { c.predicate = nil }()
		if name == "map" || name == "sum" {
			return c.compile(body)
		}
		return c.condition(body)
	})
	switch name {
	case "map":
		return mapped
	case "filter":
		return c.apply(list.valueType, rearranging(pickTrue), mapped.inputs[0], mapped)
	case "find", "findLast":
		return c.index(list, c.call(name+"Index", mapped), false)
	}
	return c.call(name, mapped)
}

// pickTrue goes by the second argument's items, which lie as the first's do.
func pickTrue(s *step, list span) {
	flags := s.args[1].items
	for row := list.start; row < list.end; row++ {
		if valuesOf[bool](flags)[row] && !flags.isNull(int(row)) {
			s.rows = append(s.rows, row)
		}
	}
}

// mapItems returns the lists of what body makes of each item.
func (c *compiler) mapItems(list *node, body func(item *node) *node) *node {
	lists := c.add(list.valueType, layOut, c.inScope(list))
	inside := &scope{lists: lists, isConstant: !varies(list)}
	leave := c.enter(inside, nil)
	inside.item = c.add(*list.item, func(s *step) { s.out.share(s.lists.items) })
	inside.item.origin = list.origin
	values := c.inScope(body(inside.item))
	leave()
	return c.add(listOf(values.valueType), func(s *step) {
		s.out.share(s.args[0])
		s.out.items = s.args[1]
	}, lists, values)
}

var layOutItems = rearranging(func(s *step, list span) {
	pickAll(s, list)
	for range list.length() {
		s.parents = append(s.parents, int32(s.row))
	}
})

// layOut puts the items of the lists that matter end to end, and notes the row that each came from.
func layOut(s *step) {
	s.parents = s.parents[:0]
	layOutItems(s)
}

func copyToItems(s *step) { s.out.gather(s.args[0], s.lists.parents) }

// maxItemWork bounds a list's length times that of another list, or a text, which its predicate may go through for each item.
const maxItemWork = 1 << 22

// limitItemWork fails the items of rows that are past [maxItemWork]. They are emptied too, as some steps work on nulls.
func limitItemWork(s *step) {
	if s.kind == textKind {
		limitLengths(s, func(text string) int { return len(text) })
	} else {
		limitLengths(s, span.length)
	}
}

func limitLengths[T any](s *step, length func(T) int) {
	values, lists := valuesOf[T](s.out), valuesOf[span](s.lists.out)
	for i, row := range s.lists.parents {
		if length(values[i]) > maxItemWork/lists[row].length() {
			s.failAt(i, tooLong)
			clear(values[i : i+1])
		}
	}
}

func (c *compiler) pointer(name string) *node {
	switch {
	case c.predicate == nil || name != "" && name != "index":
		c.fail("#%s means nothing here", name)
	case name == "":
		return c.predicate.item
	}
	return c.add(typeOf[int64](), func(s *step) {
		indexes, lists := result[int64](s), valuesOf[span](s.lists.out)
		for i, row := range s.lists.parents {
			indexes[i] = int64(i) - int64(lists[row].start)
		}
	})
}
