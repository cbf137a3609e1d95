// Package featurizer holds the steps for numbers, categories and dates. docs/features.md states their results, which
// agree with scikit-learn's where it has a counterpart.
package featurizer

import "github.com/windrowml/windrow/transform/internal/step"

// Kinds lists the package's featurizers.
var Kinds = []*step.Kind{
	numberKind, imputeKind, scaleKind, clipKind, logKind, binsKind,
	ordinalKind, oneHotKind, frequencyKind, hashKind, targetKind, dateKind,
}
