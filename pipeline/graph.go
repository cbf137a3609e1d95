package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
)

// maxRoutes bounds how many copies of one batch a node may get: each split that merges again doubles them.
const maxRoutes = 1024

func quote(s string) string { return strconv.Quote(s) }

// graph looks nodes up by name while their edges are resolved.
type graph struct {
	byName map[string]*planNode
	names  []string
	found  *problems
}

// connect resolves from and dead_letter, and checks that every node is in use.
func connect(nodes []*planNode, found *problems) {
	g := graph{byName: map[string]*planNode{}, found: found}
	for _, n := range nodes {
		if _, taken := g.byName[n.Name]; taken || n.Name == "" {
			g.fault(n, n.place(), "a node needs a name of its own")
			continue
		}
		g.byName[n.Name], g.names = n, append(g.names, n.Name)
	}
	for _, n := range nodes {
		g.connectInputs(n)
		g.connectDeadLetter(n)
	}
	if len(found.list) > 0 {
		return // a misspelt name or setting leaves nodes unconnected, which is no further fault
	}
	for _, n := range nodes {
		if !n.isSource() && len(n.upstream()) == 0 {
			g.fault(n, n.place(), `has no input; add "from: NODE"`)
		}
	}
	for _, n := range nodes {
		if len(found.list) == 0 && !n.isSink() && len(n.outputs) == 0 {
			found.addf(n.place(), "its rows go nowhere; add a sink with \"from: %s\"", n.Name)
		}
	}
}

func (g graph) fault(n *planNode, at place, format string, args ...any) {
	n.broken = true
	g.found.addf(at, format, args...)
}

func (g graph) find(n *planNode, at place, key, name string) *planNode {
	target := g.byName[name]
	if target == nil {
		others := slices.DeleteFunc(slices.Clone(g.names), func(other string) bool { return other == n.Name })
		g.fault(n, at, "%s: no node %q%s", key, name, hintOrList(name, others, "other nodes"))
	}
	return target
}

func (g graph) connectInputs(n *planNode) {
	if n.isSource() && len(n.From) > 0 {
		g.fault(n, n.place().in(keyFrom), "from: a %s is a source and takes no input", n.Kind)
		return
	}
	for _, name := range n.From {
		if g.found.full() {
			n.broken = true
			return
		}
		at := n.place().in(keyFrom, name)
		switch input := g.find(n, at, keyFrom, name); {
		case input == nil:
		case input.isSink():
			g.fault(n, at, "from: %q is a sink and has no output", name)
		case slices.Contains(n.inputs, input):
			g.fault(n, at, "from: %q is named twice", name)
		default:
			n.inputs, input.outputs = append(n.inputs, input), append(input.outputs, n)
		}
	}
}

func (g graph) connectDeadLetter(n *planNode) {
	if n.onError.deadLetter == "" {
		return
	}
	at := n.place().in(n.Kind, onErrorField.Name, keyDeadLetter)
	switch target := g.find(n, at, keyDeadLetter, n.onError.deadLetter); {
	case target == nil:
	case target.isSource():
		g.fault(n, at, "dead_letter: %q is a source and takes no input", target.Name)
	default:
		n.deadLetter, target.rejectsOf = target, append(target.rejectsOf, n)
	}
}

// sortNodes puts each node after its inputs, otherwise keeping the job's order, and reports cycles.
func sortNodes(nodes []*planNode, found *problems) []*planNode {
	var sorted, path []*planNode
	routes := map[*planNode]int{} // set once a node is sorted
	var visit func(n *planNode)
	visit = func(n *planNode) {
		if routes[n] > 0 {
			return
		}
		if start := slices.Index(path, n); start >= 0 {
			n.broken = true
			found.addf(n.place().in(keyFrom), "is part of a cycle: %s", describeCycle(path[start:]))
			return
		}
		path = append(path, n)
		count := 0
		for _, up := range n.upstream() {
			visit(up)
			count += routes[up]
		}
		if count > maxRoutes {
			n.broken, count = true, 1
			found.addf(n.place().in(keyFrom), "more than %d routes lead here from the sources", maxRoutes)
		}
		path = path[:len(path)-1]
		routes[n], n.index = max(count, 1), len(sorted)
		sorted = append(sorted, n)
	}
	for _, n := range nodes {
		visit(n)
	}
	return sorted
}

// describeCycle takes nodes that each read from the next, and lists them as the rows would flow.
func describeCycle(cycle []*planNode) string {
	names := []string{cycle[0].Name}
	for _, n := range slices.Backward(cycle) {
		names = append(names, n.Name)
	}
	return strings.Join(names, " -> ")
}

// schemaDifference names the first column whose name or type differs, or returns "".
func schemaDifference(a, b *arrow.Schema) string {
	if a == b {
		return ""
	}
	for i := range min(a.NumFields(), b.NumFields()) {
		if x, y := a.Field(i), b.Field(i); x.Name != y.Name || !arrow.TypeEqual(x.Type, y.Type) {
			return fmt.Sprintf("column %d is %q (%s) in one and %q (%s) in the other",
				i+1, x.Name, arrowio.TypeName(x), y.Name, arrowio.TypeName(y))
		}
	}
	if a.NumFields() > b.NumFields() {
		a, b = b, a
	}
	if a.NumFields() < b.NumFields() {
		return fmt.Sprintf("only one has column %q", b.Field(a.NumFields()).Name)
	}
	return ""
}

// nullableInEither returns a, with nulls allowed wherever b allows them.
func nullableInEither(a, b *arrow.Schema) *arrow.Schema {
	fields, changed := a.Fields(), false
	for i := range fields {
		if !fields[i].Nullable && b.Field(i).Nullable {
			fields[i].Nullable, changed = true, true
		}
	}
	if !changed {
		return a
	}
	metadata := a.Metadata()
	return arrow.NewSchema(fields, &metadata)
}
