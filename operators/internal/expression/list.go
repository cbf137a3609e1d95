package expression

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/windrowml/windrow/internal/reuse"
)

// blankItems starts the items of the step's lists afresh.
func (s *step) blankItems(n int) {
	s.items.reset(n)
	s.items.values.blank(n)
}

func (c *compiler) list(members []*node, item valueType) *node {
	if item.kind == listKind || item.kind == otherKind {
		c.fail("cannot make a list of values of type %s", item)
	}
	return c.apply(listOf(item), func(s *step) {
		width := len(s.args)
		s.blankItems(s.n * width)
		for i, member := range s.args {
			s.items.place(member, s.n, i, width)
		}
		lists := result[span](s)
		for i := range lists {
			lists[i] = span{int32(i * width), int32((i + 1) * width)}
		}
	}, members...)
}

// listOrNull is a list that is null if any member is.
func (c *compiler) listOrNull(members []*node, item valueType) *node {
	return c.nullWhere(c.list(members, item), members...)
}

func (c *compiler) needList(n *node) {
	if n.kind != listKind {
		c.fail("this needs a list, not %s", n.valueType)
	}
}

func (c *compiler) asIndex(n *node) *node {
	if conversionCost(n, typeOf[int64]()) == impossible {
		c.fail("an index must be a whole number, not %s", n.valueType)
	}
	return c.convert(n, typeOf[int64]())
}

// position counts a negative index from the end. Out of range gives noRow, and is a failure if strict.
func (s *step) position(index int64, length int, strict bool) int32 {
	if index < 0 {
		index += int64(length)
	}
	if index >= 0 && index < int64(length) {
		return int32(index)
	}
	if strict {
		s.failAt(s.row, outOfRange)
	}
	return noRow
}

func (c *compiler) index(from, index *node, strict bool) *node {
	if index = c.asIndex(index); from.kind == textKind {
		return c.apply(from.valueType, characterAt(strict).kernel, from, index)
	}
	c.needList(from)
	if varies(from) && varies(index) && index.scope == c.scope && from.scope != c.scope {
		from = c.forEachItem(from, copyToItems) // picking one item is quick however long the list
	}
	return c.apply(*from.item, func(s *step) {
		s.skipUnneeded()
		s.rows = reuse.Resize(s.rows, s.n)
		indexes := argument[int64](s, 1)
		for i, list := range argument[span](s, 0) {
			if s.rows[i] = noRow; s.wants(i) {
				if at := s.position(indexes[i], list.length(), strict); at != noRow {
					s.rows[i] = list.start + at
				}
			}
		}
		s.out.gather(s.args[0].items, s.rows)
	}, from, index)
}

// sliceBounds counts negative bounds from the end, and brings both within the length.
func sliceBounds(from, to int64, length int) (start, end int) {
	within := func(bound int64) int {
		if bound < 0 {
			bound += int64(length)
		}
		return int(min(max(bound, 0), int64(length)))
	}
	return min(within(from), within(to)), within(to)
}

func (c *compiler) slice(n *ast.SliceNode) *node {
	whole, from, to := c.compile(n.Node), constantOf[int64](0), constantOf[int64](math.MaxInt64)
	if n.From != nil {
		from = c.compile(n.From)
	}
	if n.To != nil {
		to = c.compile(n.To)
	}
	if whole.kind == textKind {
		return c.apply(whole.valueType, try3(sliceText).kernel, whole, c.asIndex(from), c.asIndex(to))
	}
	return c.sliceList(whole, from, to)
}

func (c *compiler) sliceList(list, from, to *node) *node {
	c.needList(list)
	narrow := try3(func(_ *step, list span, from, to int64) span {
		start, end := sliceBounds(from, to, list.length())
		return span{list.start + int32(start), list.start + int32(end)}
	})
	return c.apply(list.valueType, func(s *step) {
		narrow.kernel(s)
		s.out.items = s.args[0].items
	}, list, c.asIndex(from), c.asIndex(to))
}

// rearranging makes each list from some items of the first argument's. Pick appends their rows to s.rows.
func rearranging(pick func(s *step, list span)) kernel {
	each := try1(func(s *step, list span) span {
		start := len(s.rows)
		pick(s, list)
		return span{int32(start), int32(len(s.rows))}
	})
	return func(s *step) {
		s.rows = s.rows[:0]
		each.kernel(s)
		s.items.gather(s.args[0].items, s.rows)
	}
}

func pickAll(s *step, list span) {
	for row := list.start; row < list.end; row++ {
		s.rows = append(s.rows, row)
	}
}

func (c *compiler) reorder(list *node, order func(items *vector, rows []int32)) *node {
	c.needList(list)
	return c.apply(list.valueType, rearranging(func(s *step, list span) {
		pickAll(s, list)
		order(s.args[0].items, s.rows[len(s.rows)-list.length():])
	}), list)
}

// sort puts null items last.
func (c *compiler) sort(list *node, options []*node) *node {
	c.needList(list)
	direction := 1
	if len(options) > 0 {
		name, _ := known[string](options[0])
		if direction = map[string]int{"asc": 1, "desc": -1}[name]; direction == 0 {
			c.fail(`the order must be "asc" or "desc"`)
		}
	}
	compare := map[kind]func(*vector, int32, int32) int{
		intKind: comparing(cmp.Compare[int64]), uintKind: comparing(cmp.Compare[uint64]), floatKind: comparing(cmp.Compare[float64]),
		textKind: comparing(cmp.Compare[string]), timeKind: comparing(time.Time.Compare),
	}[list.item.kind]
	if compare == nil {
		c.fail("cannot sort values of type %s", list.item)
	}
	return c.reorder(list, func(items *vector, rows []int32) {
		slices.SortStableFunc(rows, func(a, b int32) int {
			if items.isNull(int(a)) || items.isNull(int(b)) {
				return int(bytesOf(items.nulls)[a]) - int(bytesOf(items.nulls)[b])
			}
			return direction * compare(items, a, b)
		})
	})
}

func comparing[T any](compare func(a, b T) int) func(*vector, int32, int32) int {
	return func(v *vector, a, b int32) int { return compare(valuesOf[T](v)[a], valuesOf[T](v)[b]) }
}
