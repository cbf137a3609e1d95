package onnx

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// sum is a base plus trees, perhaps after a link. Operators make new ones, and change none.
type sum struct {
	trees []tree
	base  []float64
	link  boost.LinkKind
	// classes has names if the sum is a classifier's. Two classes then have one output.
	classes boost.Classes
	// isPower makes the value offset + 2^sum, or offset - 2^sum if isNegated.
	isPower, isNegated bool
	offset             float64
	inDoubles          bool
	// isInteger is true after a cast of a single tree's values.
	isInteger bool
}

// isPlain reports whether arithmetic on the value is arithmetic on the leaves.
func (s *sum) isPlain() bool {
	return s.link == boost.Identity && !s.isPower && len(s.classes.Names) == 0
}

func scalar(arg any) (float64, bool) {
	if l, ok := arg.(*list); ok && len(l.numbers()) == 1 {
		return l.floats[0], true
	}
	return 0, false
}

// onSums runs an operator on the output of trees.
func (f *folder) onSums(n *node, args []any) (any, error) {
	if len(args) == 2 && (n.op == "Add" || n.op == "Mul" || n.op == "Pow") {
		if base, isConstant := scalar(args[0]); isConstant && n.op != "Pow" {
			args = []any{args[1], args[0]}
		} else if s, ok := args[1].(*sum); ok && isConstant && base == 2 && s.isPlain() {
			out := *s
			out.isPower = true
			return &out, nil
		}
	}
	if s, ok := args[0].(*sum); ok {
		if out, err := f.onSum(n, s, args[1:]); out != nil || err != nil {
			return out, err
		}
	}
	out, err := f.onLeaves(n, args)
	if out == nil && err == nil && (n.op == "Add" || n.op == "Sum") {
		out, err = f.add(args)
	}
	if out == nil && err == nil {
		err = errCannotFold
	}
	return out, err
}

// onSum runs an operator on one sum and constants. It returns nil for any other.
func (f *folder) onSum(n *node, s *sum, rest []any) (any, error) {
	out, x, hasScalar := *s, 0.0, false
	if len(rest) == 1 {
		x, hasScalar = scalar(rest[0])
	}
	isShares := s.link == boost.Softmax || s.link == boost.Sigmoid && len(s.classes.Names) == 2
	switch to := n.get("to").int(0); {
	case n.op == "ZipMap", n.op == "Reshape", n.op == "Normalizer" && n.get("norm").text("") == "L1" && isShares:
		return s, nil
	case n.op == "Cast" && (to == typeFloat || to == typeDouble):
		out.inDoubles, out.isInteger = s.inDoubles || to == typeDouble, false
	case n.op == "Exp" && s.isPlain():
		out.link = boost.Exp
	case n.op == "Sigmoid" && s.isPlain():
		out.link = boost.Sigmoid
	case n.op == "Softmax" && s.isPlain() && n.get("axis").int(1) != 0:
		out.link = boost.Softmax
	case n.op == "Less" && s.isPower && hasScalar && x == 0:
		return label{ofIsolation: true}, nil
	case n.op == "Neg":
		return f.multiply(out, -1)
	case n.op == "Mul" && hasScalar:
		return f.multiply(out, x)
	case n.op == "Div" && hasScalar && !s.isInteger:
		return f.multiply(out, 1/x)
	case n.op == "Add" && hasScalar:
		return f.shift(out, x)
	case n.op == "Sub" && hasScalar:
		return f.shift(out, -x)
	default:
		return nil, nil
	}
	return &out, nil
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		out[i] = f(x)
	}
	return out
}

func (f *folder) shift(s sum, by float64) (*sum, error) {
	switch {
	case s.isPower:
		s.offset += by
	case s.isPlain():
		s.base = mapped(s.base, func(x float64) float64 { return x + by })
	default:
		return nil, errCannotFold
	}
	return &s, f.spend(8 * len(s.base))
}

func (f *folder) multiply(s sum, by float64) (*sum, error) {
	switch {
	case by == 1:
	case s.isPower && by == -1:
		s.isNegated, s.offset = !s.isNegated, -s.offset
	case s.link == boost.Exp && by > 0:
		s.base = mapped(s.base, func(x float64) float64 { return x + math.Log(by) })
	case s.isPlain():
		times := func(x float64) float64 { return x * by }
		s.base, s.trees = mapped(s.base, times), slices.Clone(s.trees)
		for i := range s.trees {
			t := &s.trees[i]
			if t.values = mapped(t.values, times); f.spend(treeBytes+8*len(t.values)) != nil {
				return nil, errTooLarge
			}
		}
	default:
		return nil, errCannotFold
	}
	return &s, f.spend(8 * len(s.base))
}

func (f *folder) add(args []any) (*sum, error) {
	out := &sum{}
	for i, arg := range args {
		s, ok := arg.(*sum)
		if !ok || !s.isPlain() || i > 0 && len(s.base) != len(out.base) {
			return nil, errCannotFold
		}
		if err := f.spend(2*treeBytes*len(s.trees) + 8*len(s.base)); err != nil {
			return nil, err
		}
		if i == 0 {
			out.base = make([]float64, len(s.base))
		}
		for k, base := range s.base {
			out.base[k] += base
		}
		out.trees, out.inDoubles, out.isInteger = append(out.trees, s.trees...), out.inDoubles || s.inDoubles, s.isInteger
	}
	return out, nil
}
