package transform

import (
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/transform/internal/step"
)

// Transform is a fitted recipe, or DLR metadata. It is immutable, and safe for concurrent use.
type Transform struct {
	inputs []arrow.Field
	chains []chain
	runs   []run
	groups []Group
	width  int
	// unparsable is known only to the process that fitted it.
	unparsable []int
}

// Unparsable counts, for each of [Transform.Inputs], the training values that were not the number or date that they
// should be. It is nil unless the transform has come straight from [Fit].
func (t *Transform) Unparsable() []int { return slices.Clone(t.unparsable) }

// Feature describes one column of a [Matrix].
type Feature struct {
	Name string
	// Input is the index in [Transform.Inputs] of the column that it is made from.
	Input int
	// Categories is nil for an amount. Otherwise the feature holds codes, to be split as sets, and these are their
	// names. The slice must not be changed.
	Categories []string
}

// Group is a run of features that belong together: those from one chain of a recipe, or from one DLR transform.
type Group struct {
	// Name is unique. Kind names the steps, as in "impute, scale".
	Name, Kind   string
	First, Width int
	// Sparse is true if any of the features are in a sparse [Block].
	Sparse bool
}

// chain is the steps on one input.
type chain struct {
	input int
	// group names the chain's features. Neighbours with the same name form one [Group].
	group string
	root  *node
}

// node is a prepared step in a chain.
type node struct {
	kind  *step.Kind
	step  step.Step
	shape step.Shape
	// next is empty, or has a node for each output that is not set aside.
	next []*node
}

// run is the features of one [Block]: a node's sparse output, or one of its dense ones.
type run struct {
	first, input int
	node         *node
	output       int
	base         string // the name of the node's input
}

func newNode(kind *step.Kind, s step.Step) (*node, error) {
	shape, err := s.Prepare()
	if err == nil && shape.Width > step.MaxWidth {
		err = errTooWide
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind.Name, err)
	}
	return &node{kind: kind, step: s, shape: shape}, nil
}

var errTooWide = fmt.Errorf("more than %d features", step.MaxWidth)

func (n *node) name(input string, i int) string {
	if n.shape.Name == nil {
		return input
	}
	return n.shape.Name(input, i)
}

// chained counts the outputs that a following step would read.
func (n *node) chained() int {
	if n.shape.Sparse {
		return 0
	}
	return n.shape.Width - n.shape.Aside
}

// newTransform lays out the features of the chains. The inputs' types must be among those in storedTypes.
func newTransform(inputs []arrow.Field, chains []chain) (*Transform, error) {
	t := &Transform{inputs: inputs, chains: chains}
	names := uniqueNames{}
	for i, c := range chains {
		if i == 0 || c.group != chains[i-1].group {
			t.groups = append(t.groups, Group{Name: c.group, Kind: c.root.describe(), First: t.width})
		}
		if t.layOut(c.root, c.input, inputs[c.input].Name, names); t.width > step.MaxWidth {
			return nil, errTooWide
		}
		group := &t.groups[len(t.groups)-1]
		group.Width = t.width - group.First
	}
	return t, nil
}

func (n *node) describe() string {
	if len(n.next) == 0 {
		return n.kind.Name
	}
	return n.kind.Name + ", " + n.next[0].describe()
}

func (t *Transform) layOut(n *node, input int, base string, names uniqueNames) {
	add := func(output, width int) {
		unique := names.claim(base, func(base string) string { return n.name(base, output) })
		t.runs = append(t.runs, run{t.width, input, n, output, unique})
		t.width += width
	}
	if n.shape.Sparse {
		if n.shape.Width > 0 {
			add(0, n.shape.Width)
			t.groups[len(t.groups)-1].Sparse = true
		}
		return
	}
	for i := range n.shape.Width {
		if i < len(n.next) {
			t.layOut(n.next[i], input, n.name(base, i), names)
		} else {
			add(i, 1)
		}
	}
}

// uniqueNames counts the claims to each name.
type uniqueNames map[string]int

// claim returns base, or base with a number added, such that name gives something new for it.
func (u uniqueNames) claim(base string, name func(base string) string) string {
	wanted, unique := name(base), base
	for taken := wanted; u[taken] > 0; {
		u[wanted]++
		unique = base + "_" + strconv.Itoa(u[wanted])
		if taken = name(unique); taken == wanted { // the step makes no use of its input's name
			break
		}
	}
	u[name(unique)]++
	return unique
}

// Inputs returns the raw columns that the transform reads, each with the type that suits it best.
func (t *Transform) Inputs() []arrow.Field { return slices.Clone(t.inputs) }

// Width returns the number of features.
func (t *Transform) Width() int { return t.width }

// Groups returns the runs of features, in order.
func (t *Transform) Groups() []Group { return slices.Clone(t.groups) }

// Feature describes feature i, which must be below [Transform.Width].
func (t *Transform) Feature(i int) Feature {
	r := t.runs[sort.Search(len(t.runs), func(j int) bool { return t.runs[j].first > i })-1]
	return Feature{Name: r.node.name(r.base, r.output+i-r.first), Input: r.input, Categories: r.node.shape.Categories}
}
