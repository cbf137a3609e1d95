package onnx

import (
	"math"
	"slices"
)

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var binaryOperators = map[string]func(x, y float64) float64{
	"Add":     func(x, y float64) float64 { return x + y },
	"Sum":     func(x, y float64) float64 { return x + y },
	"Sub":     func(x, y float64) float64 { return x - y },
	"Mul":     func(x, y float64) float64 { return x * y },
	"Div":     func(x, y float64) float64 { return x / y },
	"Max":     math.Max,
	"Equal":   func(x, y float64) float64 { return truth(x == y) },
	"Greater": func(x, y float64) float64 { return truth(x > y) },
	"Less":    func(x, y float64) float64 { return truth(x < y) },
}

// onLeaves runs an operator on each leaf, if its operands are scalars and values of one and the same
// tree. Otherwise it returns nil.
func (f *folder) onLeaves(n *node, args []any) (*sum, error) {
	var out *sum
	operands := make([]func(leaf int) float64, len(args))
	for i, arg := range args {
		if x, ok := scalar(arg); ok {
			operands[i] = func(int) float64 { return x }
			continue
		}
		s, ok := arg.(*sum)
		if !ok || !s.isPlain() || len(s.trees) != 1 || len(s.base) != 1 || out != nil && out.trees[0].shape != s.trees[0].shape {
			return nil, nil
		}
		operands[i] = func(leaf int) float64 { return s.base[0] + s.trees[0].values[leaf] }
		out = &sum{trees: slices.Clone(s.trees), base: []float64{0}, inDoubles: s.inDoubles, isInteger: s.isInteger}
	}
	if out == nil {
		return nil, nil
	}
	var value func(leaf int) float64
	if binary := binaryOperators[n.op]; binary != nil && len(args) == 2 && (n.op != "Div" || !out.isInteger) {
		value = func(leaf int) float64 { return binary(operands[0](leaf), operands[1](leaf)) }
	} else if unary, isInteger := unaryOperator(n); unary != nil && len(args) == 1 {
		value, out.isInteger = func(leaf int) float64 { return unary(operands[0](leaf)) }, isInteger
	} else {
		return nil, nil
	}
	values := make([]float64, len(out.trees[0].values))
	for leaf := range values {
		values[leaf] = value(leaf)
	}
	out.trees[0].values = values
	return out, f.spend(8 * len(values))
}

func unaryOperator(n *node) (operator func(float64) float64, givesInteger bool) {
	switch to := n.get("to").int(0); {
	case n.op == "Log":
		return math.Log, false
	case n.op == "Cast" && (to == typeInt64 || to == typeInt32):
		return math.Trunc, true
	case n.op != "LabelEncoder":
		return nil, false
	}
	keys, values := n.get("keys_int64s").numbers(), n.get("values_floats").numbers()
	if len(keys) == 0 {
		keys = n.get("keys_floats").floats
	}
	otherwise, _ := scalar(n.get("default_float"))
	if givesInteger = len(values) == 0; givesInteger {
		values, otherwise = n.get("values_int64s").numbers(), float64(n.get("default_int64").int(-1))
	}
	if len(keys) == 0 || len(keys) != len(values) {
		return nil, false
	}
	table := make(map[float64]float64, len(keys))
	for i, key := range keys {
		table[key] = values[i]
	}
	return func(x float64) float64 {
		if y, found := table[x]; found {
			return y
		}
		return otherwise
	}, givesInteger
}
