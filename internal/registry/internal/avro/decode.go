package avro

import (
	"slices"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// step reads one value.
type step func(*reader)

type compiler struct {
	mapping.Effort
	table *column.Table
}

// Compile returns the program for messages written with s. The reader's schema, which may be nil, gives the former
// names of fields, and defaults for those that s lacks. If s is no record, it fills the table's only column.
func (s *Schema) Compile(table *column.Table, want *mapping.Want, readers *Schema) (mapping.Program, error) {
	c := compiler{table: table}
	var known *node
	if readers != nil {
		known = readers.root
	}
	if len(table.Columns) == 1 && !slices.ContainsFunc(s.root.options(), func(n *node) bool { return n.encoding == record }) {
		for want.Column == nil {
			want = want.Children[0]
		}
	}
	read := c.value(s.root, known, want)
	r := new(reader)
	return func(payload []byte) *column.Error {
		r.reset(payload)
		if read(r); r.i < len(payload) {
			r.fail(errExtra)
		}
		if r.b = nil; r.failure.Cause != nil {
			return &r.failure
		}
		return nil
	}, c.Err()
}

func skipping(n *node) step { return func(r *reader) { r.skip(n, 0) } }

// value compiles the reading of a value of the writer's type n. known is the reader's type for it, or nil.
func (c *compiler) value(n, known *node, w *mapping.Want) step {
	switch {
	case !c.Spend():
		return nil
	case n.encoding == union:
		return c.union(n, known, w)
	case len(w.Children) == 0 || n.encoding != record && n.encoding != dictionary:
		return c.whole(n, w)
	}
	var inside step
	if known = known.option(n); n.encoding == record {
		inside = c.record(n, known, w)
	} else {
		inside = c.entries(n, known, w)
	}
	if w.Column == nil {
		return inside
	}
	return twice(c.whole(n, w), inside)
}

// twice reads one value with two steps.
func twice(first, second step) step {
	return func(r *reader) {
		start, values := r.i, r.values
		if first(r); r.failure.Cause == nil {
			r.i, r.values = start, values
			second(r)
		}
	}
}

// option returns the one of the reader's types that matches the writer's, or nil.
func (n *node) option(written *node) (match *node) {
	if n == nil {
		return nil
	}
	for _, option := range n.options() {
		if option.encoding == written.encoding && (match == nil || option.name == written.name) {
			match = option
		}
	}
	return match
}

func (c *compiler) union(n, known *node, w *mapping.Want) step {
	branches := make([]step, len(n.branches))
	for i, branch := range n.branches {
		branches[i] = c.value(branch, known, w)
	}
	return func(r *reader) {
		if i, ok := r.branch(len(branches)); ok {
			branches[i](r)
		}
	}
}

// find returns the field that has the name, or one of the former names, or that has the name as an alias.
func (n *node) find(name string, former []string) *field {
	for _, name := range append([]string{name}, former...) {
		if f := n.byName[name]; f != nil {
			return f
		}
	}
	if i := slices.IndexFunc(n.fields, func(f field) bool { return slices.Contains(f.aliases, name) }); i >= 0 {
		return &n.fields[i]
	}
	return nil
}

func (c *compiler) record(n, known *node, w *mapping.Want) step {
	wanted := map[string]fieldStep{}
	var defaults []fieldStep
	for _, child := range w.Children {
		var declared field
		if known != nil && known.byName[child.Name] != nil {
			declared = *known.byName[child.Name]
		}
		if f := n.find(child.Name, declared.aliases); f != nil {
			read := c.value(f.node, declared.node, child)
			if other, ok := wanted[f.name]; ok {
				wanted[f.name] = fieldStep{read: twice(other.read, read)}
			} else {
				wanted[f.name] = newFieldStep(read, f.node, child)
			}
		} else if declared.fallback != nil {
			defaults = append(defaults, fieldStep{read: constant(declared.fallback, c.value(declared.node, declared.node, child))})
		}
	}
	steps := make([]fieldStep, 0, len(n.fields)+len(defaults))
	for _, f := range n.fields {
		if read, ok := wanted[f.name]; ok {
			steps = append(steps, read)
		} else if c.Spend() && f.node.encoding != null {
			steps = append(steps, fieldStep{read: skipping(f.node)})
		}
	}
	steps = append(steps, defaults...)
	return func(r *reader) { r.fields(steps) }
}

// constant reads a default in place of the message.
func constant(encoded []byte, read step) step {
	own := new(reader)
	return func(r *reader) {
		own.reset(encoded)
		if read(own); own.failure.Cause != nil && r.failure.Cause == nil {
			r.fail(own.failure.Cause)
			r.failure.Column = own.failure.Column
		}
	}
}

// entries reads the wanted keys of a map.
func (c *compiler) entries(n, known *node, w *mapping.Want) step {
	if known != nil {
		known = known.items
	}
	single := !slices.ContainsFunc(n.items.options(), func(n *node) bool { return n.encoding == record || n.encoding == dictionary })
	keys := map[string]step{}
	for key, child := range w.Keys(single) {
		columns, read := child.Columns(), c.value(n.items, known, child)
		if single {
			columns = columns[:1]
		}
		keys[key] = func(r *reader) {
			for _, col := range columns { // of a repeated key, the last wins
				col.Truncate(c.table.Rows)
			}
			read(r)
		}
	}
	return func(r *reader) {
		for left := int64(0); r.more(&left); {
			if read := keys[string(r.take(r.long()))]; read != nil {
				read(r)
			} else {
				r.skip(n.items, 0)
			}
		}
	}
}

// whole reads a value that is no union into w's own column.
func (c *compiler) whole(n *node, w *mapping.Want) step {
	col := w.Column
	if col == nil {
		return skipping(n)
	}
	w.Found = true
	switch {
	case n.encoding == null:
		return func(*reader) { col.AppendNull() }
	case n.isLeaf():
		return leaf(n, col)
	case n.encoding == list && col.Kind == column.List:
		item := c.value(n.items, nil, &mapping.Want{Column: col.Items})
		return func(r *reader) {
			for left := int64(0); r.more(&left); {
				item(r)
			}
			col.EndList()
		}
	case col.Kind == column.String:
		store := mapping.ThroughText(col, func(dst []byte, r *reader) ([]byte, error) { return r.appendJSON(dst, n, 0) })
		return func(r *reader) { r.check(col, store(r)) }
	}
	return func(r *reader) { r.check(col, mapping.ErrNested) }
}

func leaf(n *node, col *column.Column) step {
	switch e := n.encoding; {
	case e == double && col.Kind == column.Float64:
		return func(r *reader) { col.AppendFloat(r.double()) }
	case e == float, e == double:
		store := n.leaf.StoreFloat(col)
		return func(r *reader) { r.check(col, store(r.number(e))) }
	case e == sized, e == fixed:
		store := n.leaf.StoreBytes(col)
		return func(r *reader) {
			if b, ok := r.bytes(n); ok {
				r.check(col, store(b))
			}
		}
	default:
		store := n.leaf.StoreInt(col)
		return func(r *reader) { r.check(col, store(r.integer(e))) }
	}
}
