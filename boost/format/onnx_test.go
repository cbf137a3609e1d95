package format_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

// wire encodes one field of a message.
func wire(number protowire.Number, value any) string {
	switch value := value.(type) {
	case int:
		return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(value)))
	case float32:
		return string(protowire.AppendFixed32(protowire.AppendTag(nil, number, protowire.Fixed32Type), math.Float32bits(value)))
	}
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value.(string)))
}

func wires[T any](number protowire.Number, values []T) (text string) {
	for _, value := range values {
		text += wire(number, value)
	}
	return text
}

type attributes map[string]any

func onnxNode(op string, inputs, outputs []string, a attributes) string {
	text := wires(1, inputs) + wires(2, outputs) + wire(4, op)
	for _, name := range slices.Sorted(maps.Keys(a)) {
		var values string
		switch list := a[name].(type) {
		case []float32:
			values = wires(7, list)
		case []int:
			values = wires(8, list)
		case []string:
			values = wires(9, list)
		}
		text += wire(5, wire(1, name)+values)
	}
	return wire(1, text)
}

// step is an operator whose result replaces y.
func step(op string, inputs ...string) string { return onnxNode(op, inputs, []string{"y"}, nil) }

// onnxGraph has a float input x of unknown width, a constant "two", and an output y.
func onnxGraph(nodes string) string {
	input := wire(1, "x") + wire(2, wire(1, wire(1, 1)))
	two := wire(2, 1) + wire(4, float32(2)) + wire(8, "two")
	return wire(1, 8) + wire(2, "test") + wire(7, nodes+wire(5, two)+wire(11, input)+wire(12, wire(1, "y")))
}

// onnxStump gives 1 up to 0.5, and otherwise 3.
func onnxStump(changes attributes) string {
	a := attributes{
		"nodes_treeids": []int{0, 0, 0}, "nodes_nodeids": []int{0, 1, 2}, "nodes_featureids": []int{0, 0, 0},
		"nodes_modes": []string{"BRANCH_LEQ", "LEAF", "LEAF"}, "nodes_values": []float32{0.5, 0, 0},
		"nodes_truenodeids": []int{1, 0, 0}, "nodes_falsenodeids": []int{2, 0, 0},
		"target_treeids": []int{0, 0}, "target_nodeids": []int{1, 2}, "target_ids": []int{0, 0}, "target_weights": []float32{1, 3},
	}
	maps.Copy(a, changes)
	return onnxNode("TreeEnsembleRegressor", []string{"x"}, []string{"y"}, a)
}

func TestONNXArithmeticFoldsIntoTheTrees(t *testing.T) {
	stump := onnxStump(nil)
	for want, nodes := range map[[2]float64]string{
		{1, 3}:   stump,
		{-3, -5}: stump + step("Add", "two", "y") + step("Neg", "y"),
		{1, 9}:   stump + step("Mul", "y", "y"),
		{1, -1}:  stump + step("Sub", "two", "y"),
		{3, 9}:   stump + step("Sum", "y", "y", "y"),
		{0, -6}:  stump + step("Pow", "two", "y") + step("Sub", "y", "two") + step("Neg", "y"),
	} {
		require.Equal(t, want[:], margins(t, parse(t, onnxGraph(nodes), format.Options{}), 0.5, 0.6))
	}
	e := parse(t, onnxGraph(stump+step("Sigmoid", "y")), format.Options{})
	require.Equal(t, boost.Sigmoid, e.Link().Kind)
}

func TestONNXJoinsTestsForEqualityThatShareABranch(t *testing.T) {
	e := parse(t, onnxGraph(onnxStump(attributes{
		"nodes_treeids": []int{0, 0, 0, 0}, "nodes_nodeids": []int{0, 1, 2, 3}, "nodes_featureids": []int{0, 0, 0, 0},
		"nodes_modes": []string{"BRANCH_EQ", "LEAF", "LEAF", "BRANCH_EQ"}, "nodes_values": []float32{0, 0, 0, 2.5},
		"nodes_truenodeids": []int{1, 0, 0, 1}, "nodes_falsenodeids": []int{3, 0, 0, 2},
	})), format.Options{})
	require.Equal(t, 2, e.Tree(0).NumLeaves())
	require.Equal(t, []float64{1, 1, 3, 3, 3}, margins(t, e, math.Copysign(0, -1), 2.5, 2, 0.5, nan))
}

func TestONNXRefusals(t *testing.T) {
	stump := onnxStump(nil)
	for want, nodes := range map[string]string{
		`operator "Scaler": it cannot be folded`:  onnxNode("Scaler", []string{"x"}, []string{"x"}, nil) + stump,
		`operator "Mul": it cannot be folded`:     onnxNode("Mul", []string{"x", "two"}, []string{"x"}, nil) + stump,
		`operator "Tanh"`:                         stump + step("Tanh", "y"),
		`operator "Add"`:                          stump + step("Sigmoid", "y") + step("Add", "y", "two"),
		`operator "Pow"`:                          stump + step("Pow", "two", "y"),
		`operator "Reshape"`:                      stump + step("Reshape", "two", "y"),
		`operator "LinearClassifier"`:             step("LinearClassifier", "x"),
		`its input "z" comes from no earlier`:     stump + step("Add", "y", "z"),
		"no output of the graph is the score":     step("Identity", "x"),
		`post_transform "PROBIT"`:                 onnxStump(attributes{"post_transform": []string{"PROBIT"}}),
		`aggregate_function "MAX"`:                onnxStump(attributes{"aggregate_function": []string{"MAX"}}),
		`the mode "BRANCH_ODD"`:                   onnxStump(attributes{"nodes_modes": []string{"BRANCH_ODD", "LEAF", "LEAF"}}),
		"nodes_values has 1 values, not 3":        onnxStump(attributes{"nodes_values": []float32{1}}),
		"tree 0 has node 1 twice":                 onnxStump(attributes{"nodes_nodeids": []int{0, 1, 1}}),
		"tree 0 has no node 7":                    onnxStump(attributes{"nodes_truenodeids": []int{7, 0, 0}}),
		"tree 0: it has a cycle":                  onnxStump(attributes{"nodes_truenodeids": []int{0, 0, 0}}),
		"do not fit 1 outputs":                    onnxStump(attributes{"target_ids": []int{0, 1}}),
		"2 base_values for 1 outputs":             onnxStump(attributes{"base_values": []float32{1, 2}}),
		"splits on column -1":                     onnxStump(attributes{"nodes_featureids": []int{-1, 0, 0}}),
		"is not a matrix of 1 to 1048576 columns": onnxStump(attributes{"nodes_featureids": []int{1 << 40, 0, 0}}),
	} {
		t.Run(want, func(t *testing.T) { requireRefused(t, onnxGraph(nodes), format.Options{}, want) })
	}
	requireRefused(t, onnxGraph(stump), format.Options{Rounds: 1}, "does not record rounds")
}

func TestONNXGraphThatMultipliesItselfIsRefusedInBoundedMemory(t *testing.T) {
	trees, columns := onnxStump(nil), ""
	for range 60 {
		trees += step("Sum", "y", "y", "y")
		columns += onnxNode("Concat", []string{"x", "x"}, []string{"x"}, attributes{"axis": []int{1}})
	}
	const depth = 60
	var ids, next []int
	for id := range depth + 1 {
		ids, next = append(ids, id), append(next, id+1)
	}
	shared := onnxStump(attributes{
		"nodes_treeids": make([]int, depth+1), "nodes_nodeids": ids, "nodes_featureids": make([]int, depth+1),
		"nodes_modes": append(slices.Repeat([]string{"BRANCH_LT"}, depth), "LEAF"), "nodes_values": make([]float32, depth+1),
		"nodes_truenodeids": next, "nodes_falsenodeids": next,
	})
	for i, nodes := range []string{trees, columns, shared} {
		file := []byte(onnxGraph(nodes))
		require.Less(t, allocated(func() {
			_, err := format.Parse(file, format.Options{})
			require.ErrorContains(t, err, "far larger than its file")
		}), uint64(100<<20), fmt.Sprint("graph ", i))
	}
}
