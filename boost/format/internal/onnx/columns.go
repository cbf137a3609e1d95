package onnx

import (
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// columns is a matrix whose columns are features.
type columns []column

type column struct {
	feature int32
	// isNarrow is true if the value has been rounded to float32, and isInteger if it is yet to be converted.
	isNarrow, isInteger bool
}

const columnBytes = 8

// addInputs makes a feature of each column of each input. Inputs of one column, which come from a
// data frame, give their names.
func (f *folder) addInputs(m *file) error {
	inputs := slices.DeleteFunc(m.inputs, func(in input) bool { return m.constants[in.name] != nil })
	for _, in := range inputs {
		width := int64(1)
		if len(in.dims) == 2 {
			width = in.dims[1]
		}
		if len(inputs) == 1 && (len(in.dims) != 2 || width == 0) {
			width = widthRead(m)
		}
		if limit := int64(loader.MaxUnnamedFeatures - len(f.spec.Features)); len(in.dims) > 2 || width < 1 || width > limit {
			return fmt.Errorf("the input %.40q is not a matrix of 1 to %d columns", in.name, limit)
		}
		c := column{isNarrow: in.elementType == typeFloat, isInteger: in.elementType == typeInt64 || in.elementType == typeInt32}
		matrix := make(columns, width)
		for i := range matrix {
			c.feature = int32(len(f.spec.Features) + i)
			matrix[i] = c
		}
		f.spec.Features = append(f.spec.Features, make([]boost.Feature, width)...)
		if len(inputs) > 1 && width == 1 {
			f.spec.Features[c.feature].Name = in.name
		}
		if f.values[in.name] = matrix; !c.isNarrow && !c.isInteger && in.elementType != typeDouble {
			f.values[in.name] = struct{}{} // the operator that reads it is refused
		}
	}
	return nil
}

// widthRead counts the columns up to the last that a tree splits on.
func widthRead(m *file) int64 {
	last := int64(0)
	for i := range m.nodes {
		for _, feature := range m.nodes[i].get("nodes_featureids").ints {
			last = max(last, feature)
		}
	}
	return last + 1
}

// onColumns runs the operators that only pick, join or convert columns.
func (f *folder) onColumns(n *node, in columns, rest []any) (columns, error) {
	axis := n.get("axis").int(0)
	alongColumns := axis == 1 || axis == -1
	var constant []int64
	if len(rest) == 1 {
		if l, ok := rest[0].(*list); ok {
			constant = l.ints
		}
	}
	if err := f.spend(columnBytes * len(constant)); err != nil {
		return nil, err
	}
	switch to := n.get("to").int(0); {
	case n.op == "Cast" && (to == typeFloat || to == typeDouble):
		out := make(columns, len(in))
		for i, c := range in {
			out[i] = column{feature: c.feature, isNarrow: c.isNarrow || to == typeFloat}
		}
		return out, f.spend(columnBytes * len(out))
	case n.op == "Reshape" && slices.Equal(constant, []int64{-1, int64(len(in))}):
		return in, nil
	case n.op == "Concat" && alongColumns:
		parts := []columns{in}
		for _, arg := range rest {
			more, ok := arg.(columns)
			if !ok {
				return nil, errCannotFold
			}
			if parts = append(parts, more); f.spend(columnBytes*len(more)) != nil {
				return nil, errTooLarge
			}
		}
		return slices.Concat(parts...), f.spend(columnBytes * len(in))
	case len(constant) > 0 && (n.op == "ArrayFeatureExtractor" || n.op == "Gather" && alongColumns):
		out := make(columns, len(constant))
		for i, index := range constant {
			if index < 0 || index >= int64(len(in)) {
				return nil, fmt.Errorf("it picks column %d of %d", index, len(in))
			}
			out[i] = in[index]
		}
		return out, nil
	}
	return nil, errCannotFold
}

// splitOn returns the feature in a column, and settles the width in which all are compared.
func (f *folder) splitOn(in columns, index int64) (int, error) {
	if index < 0 || index >= int64(len(in)) {
		return 0, fmt.Errorf("it splits on column %d of %d", index, len(in))
	}
	c, precision := in[index], boost.Float64
	if c.isNarrow || c.isInteger { // ONNX Runtime compares an integer as a float32
		precision = boost.Float32
	}
	if f.hasInputs && precision != f.spec.Inputs {
		return 0, fmt.Errorf("it compares both %v and %v inputs: give them one type", boost.Float32, boost.Float64)
	}
	f.hasInputs, f.spec.Inputs = true, precision
	return int(c.feature), nil
}
