// Package onnx turns an ONNX graph of tree ensembles into a boost.Spec.
//
// The graph is run once, on descriptions in place of tensors. A value is a choice of input
// [columns], a constant, a [sum] of trees or a class [label]. Each operator maps those to another
// such value or is refused by name, so none is ever skipped. Arithmetic on what a single tree gives
// is done on each of its leaves, which is how an isolation forest's path lengths fold in.
//
// A graph can use a value many times, so a small file could describe a huge model. Every step is
// therefore charged to a budget in proportion to the file.
package onnx

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// label is a classifier's choice, which follows from its sum.
type label struct{ ofIsolation bool }

// folder holds the values of a graph so far: columns, *list, *sum or label.
type folder struct {
	values map[string]any
	spec   boost.Spec
	// budget is roughly the bytes that may still be allocated.
	budget int
	// hasInputs is true once a split has settled spec.Inputs.
	hasInputs bool
	// codes holds, by feature, the table that numbers the values which splits compare it with.
	codes map[int]*codeTable
}

var (
	errCannotFold = errors.New("it cannot be folded into the trees: convert the tree model alone, and give any preprocessing to a bundle")
	errTooLarge   = errors.New("the graph unfolds to a model far larger than its file")
)

func (f *folder) spend(bytes int) error {
	if f.budget -= bytes; f.budget < 0 {
		return errTooLarge
	}
	return nil
}

// Parse reads a serialised ModelProto.
func Parse(data []byte, options loader.Options) (boost.Spec, error) {
	if options.Rounds > 0 {
		return boost.Spec{}, errors.New("the file does not record rounds, so all its trees must be used")
	}
	m, err := decode(data)
	if err != nil {
		return boost.Spec{}, err
	}
	const leastBudget, budgetPerByte = 32 << 20, 100
	f := &folder{values: map[string]any{}, codes: map[int]*codeTable{}, budget: leastBudget + budgetPerByte*len(data)}
	f.spec.Info = boost.Info{Library: "onnx", Version: describeProducer(m)}
	for name, constant := range m.constants {
		f.values[name] = constant
	}
	if err := f.addInputs(m); err != nil {
		return boost.Spec{}, err
	}
	for i := range m.nodes {
		if err := f.run(&m.nodes[i]); err != nil {
			return boost.Spec{}, fmt.Errorf("operator %.40q: %w", m.nodes[i].op, err)
		}
	}
	result, err := f.result(m.outputs)
	if err == nil {
		err = f.finish(result)
	}
	return f.spec, err
}

func describeProducer(m *file) string {
	if strings.Contains(m.version, "\n") { // CatBoost writes a page
		return fmt.Sprintf("%.40s", m.producer)
	}
	return strings.TrimSpace(fmt.Sprintf("%.40s %.40s", m.producer, m.version))
}

func (f *folder) run(n *node) error {
	if n.domain != "" && n.domain != "ai.onnx" && n.domain != "ai.onnx.ml" {
		return fmt.Errorf("its domain %.40q is not supported", n.domain)
	}
	args := make([]any, len(n.inputs))
	for i, name := range n.inputs {
		if args[i] = f.values[name]; args[i] == nil {
			return fmt.Errorf("its input %.40q comes from no earlier node", name)
		}
	}
	value, err := f.apply(n, args)
	if err != nil {
		return err
	}
	results := []any{value}
	if n.op == "TreeEnsembleClassifier" {
		results = []any{label{}, value}
	}
	if len(n.outputs) != len(results) {
		return fmt.Errorf("it has %d outputs, not %d", len(n.outputs), len(results))
	}
	for i, name := range n.outputs {
		f.values[name] = results[i]
	}
	return nil
}

func (f *folder) apply(n *node, args []any) (any, error) {
	switch {
	case n.op == "Constant" && n.attributes["value"] != nil:
		return n.get("value"), nil
	case len(args) == 0:
		return nil, errCannotFold
	case n.op == "Identity":
		return args[0], nil
	}
	switch first := args[0].(type) {
	case columns:
		if strings.HasPrefix(n.op, "TreeEnsemble") {
			return f.readEnsemble(n, first)
		}
		return f.onColumns(n, first, args[1:])
	case label:
		// skl2onnx turns an isolation forest's verdict into -1 or 1 by arithmetic.
		if n.op == "Cast" || n.op == "Reshape" || first.ofIsolation && (n.op == "Mul" || n.op == "Add") {
			return first, nil
		}
		return nil, errCannotFold
	}
	return f.onSums(n, args)
}

// result picks the graph's one score. An isolation forest may give it again without its offset.
func (f *folder) result(outputs []string) (result *sum, err error) {
	for _, name := range outputs {
		switch s, isSum := f.values[name].(*sum); {
		case !isSum, s == result:
		case result == nil:
			result = s
		case !result.isPower || !s.isPower:
			return nil, errors.New("the graph gives several scores: convert one model at a time")
		}
	}
	if result == nil {
		return nil, errors.New("no output of the graph is the score of a tree ensemble")
	}
	return result, nil
}

// objective names the task as LightGBM would, where the link shows it.
func (s *sum) objective() string {
	switch {
	case len(s.classes.Names) == 0:
		return "regression"
	case s.link == boost.Softmax:
		return "multiclass"
	case s.link == boost.Sigmoid && len(s.base) == 1:
		return "binary"
	}
	return "classification"
}

func (f *folder) finish(s *sum) error {
	spec := &f.spec
	spec.Base, spec.Link.Kind, spec.Classes = s.base, s.link, s.classes
	spec.Info.Objective, spec.Info.Classifier = s.objective(), len(s.classes.Names) > 0
	if s.isPower {
		if !s.isNegated || len(s.base) > 1 {
			return fmt.Errorf(`operator "Pow": %w`, errCannotFold)
		}
		spec.Info.Objective, spec.Isolation = "isolation", &boost.Isolation{Offset: s.offset}
		spec.Classes = boost.Classes{Names: []string{"-1", "1"}, Cut: -math.SmallestNonzeroFloat64}
	}
	if spec.Sums = spec.Inputs; s.inDoubles {
		spec.Sums = boost.Float64
	}
	for _, t := range s.trees {
		nodes, err := f.placeValues(t)
		if err != nil {
			return err
		}
		spec.Trees = append(spec.Trees, boost.TreeSpec{Output: t.output, Nodes: nodes})
	}
	return nil
}
