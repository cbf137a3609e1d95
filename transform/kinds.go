package transform

import (
	"slices"

	"github.com/windrowml/windrow/transform/internal/dlr"
	"github.com/windrowml/windrow/transform/internal/featurizer"
	"github.com/windrowml/windrow/transform/internal/ngram"
	"github.com/windrowml/windrow/transform/internal/step"
)

// kinds lists every step that a recipe or a stored transform may name.
var kinds = slices.Concat(
	featurizer.Kinds,
	[]*step.Kind{ngram.Kind},
	dlr.Kinds,
)

func kindNamed(name string) *step.Kind {
	if i := slices.IndexFunc(kinds, func(k *step.Kind) bool { return k.Name == name }); i >= 0 {
		return kinds[i]
	}
	return nil
}
