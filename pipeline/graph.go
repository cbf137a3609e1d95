package pipeline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
)

// maxRoutes bounds how many copies of one batch a node may get: each split that merges again doubles them.
const maxRoutes = 1024

func quote(s string) string { return strconv.Quote(s) }

// edge carries rows from one node to another.
type edge struct {
	from, to *planNode
	// output is the name of one of from's outputs, or empty for its main one.
	output      string
	deadLetters bool
	// setting is the [TypeInput] that names the edge, or empty for the main input.
	setting string
	schema  *arrow.Schema // of the input that it is part of
	slot    int           // in to.inputs
}

func (e *edge) link() {
	e.slot = len(e.to.inputs)
	e.to.inputs = append(e.to.inputs, e)
}

// name is the edge's entry under from.
func (e *edge) name() string {
	if e.output == "" {
		return e.from.Name
	}
	return e.from.Name + outputSeparator + e.output
}

// graph looks nodes up by name while their edges are resolved.
type graph struct {
	byName map[string]*planNode
	names  []string
	found  *problems
}

// connect resolves from and dead_letter as far as nodes go. Their outputs are known only once they are planned.
func connect(nodes []*planNode, found *problems) {
	g := graph{byName: map[string]*planNode{}, found: found}
	for _, n := range nodes {
		if _, taken := g.byName[n.Name]; taken || n.Name == "" {
			g.fault(n, n.place(), "a node needs a name of its own")
			continue
		}
		if strings.Contains(n.Name, outputSeparator) {
			g.fault(n, n.place(), "a node's name cannot have a dot, which comes before the name of an output")
		}
		g.byName[n.Name], g.names = n, append(g.names, n.Name)
	}
	for _, n := range nodes {
		g.connectInputs(n)
	}
	for _, n := range nodes {
		g.connectDeadLetter(n)
	}
	if len(found.list) > 0 {
		return // a misspelt name or setting leaves nodes unconnected, which is no further fault
	}
	for _, n := range nodes {
		if !n.isSource() && !slices.ContainsFunc(n.inputs, func(e *edge) bool { return e.setting == "" }) {
			g.fault(n, n.place(), `has no input; add "from: NODE"`)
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
	g.connectNames(n, "", n.From)
	for _, name := range n.inputSettings() {
		g.connectNames(n, name, setting[[]string](n.cfg, name, TypeInput))
	}
}

func (g graph) connectNames(n *planNode, setting string, names []string) {
	key := cmp.Or(setting, keyFrom)
	for _, name := range names {
		if g.found.full() {
			n.broken = true
			return
		}
		at := n.inputPlace(setting).in(name)
		node, output := name, ""
		if before, after, _ := strings.Cut(name, outputSeparator); g.byName[name] == nil && after != "" {
			node, output = before, after
		}
		switch input := g.find(n, at, key, node); {
		case input == nil:
		case input.isSink() && output == "":
			g.fault(n, at, "%s: %q is a sink and has no output", key, node)
		case slices.ContainsFunc(input.readers[output], func(e *edge) bool { return e.to == n }):
			g.fault(n, at, "%s: %q is named twice", key, name)
		default:
			e := &edge{from: input, to: n, output: output, setting: setting}
			e.link()
			input.readers[output], input.outputs = append(input.readers[output], e), append(input.outputs, e)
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
		n.deadLetter = &edge{from: n, to: target, deadLetters: true}
		n.deadLetter.link()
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
		for _, e := range n.inputs {
			visit(e.from)
			count += routes[e.from]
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
