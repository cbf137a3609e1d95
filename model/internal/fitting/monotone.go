package fitting

import (
	"maps"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/transform"
)

// MonotoneKey is the setting that holds the constraints.
const MonotoneKey = "monotone_constraints"

// Named turns positions among the columns, of which there must be enough, into names. A recipe may drop one column
// and expand another.
func Named(m train.Monotone, columns []string) train.Monotone {
	byName := map[string]train.Direction{}
	for i, direction := range m.InOrder {
		if direction != train.Free {
			byName[columns[i]] = direction
		}
	}
	maps.Copy(byName, m.ByName)
	return train.Monotone{ByName: byName}
}

// ReadBy leaves out the constraints on columns that some featurizers, which may be nil, do not read. Those hold by themselves.
func ReadBy(m train.Monotone, columns []string, featurizers *transform.Transform) train.Monotone {
	if featurizers == nil || len(m.ByName) == 0 {
		return m
	}
	inputs := featurizers.Inputs()
	m.ByName = maps.Clone(m.ByName)
	maps.DeleteFunc(m.ByName, func(name string, _ train.Direction) bool {
		return slices.Contains(columns, name) && !slices.ContainsFunc(inputs, func(input arrow.Field) bool { return input.Name == name })
	})
	return m
}
