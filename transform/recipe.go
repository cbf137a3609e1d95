package transform

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/transform/internal/recipe"
	"github.com/windrowml/windrow/transform/internal/step"
)

// Recipe says which featurizers each column goes through. It is immutable. docs/features.md describes its YAML form.
type Recipe struct{ parsed *recipe.Recipe }

// ParseRecipe reads a recipe. The error has a line of text for each problem, which starts "line N: " if it has a place.
func ParseRecipe(yaml []byte) (*Recipe, error) {
	parsed, err := recipe.Parse(yaml, kinds)
	if err != nil {
		return nil, err
	}
	return &Recipe{parsed}, nil
}

// String returns the YAML form. A recipe from [Suggest] gives the reason for each choice in a comment.
func (r *Recipe) String() string { return r.parsed.String() }

// WithDates returns a recipe with a date order and a time zone for the steps that state none. Either may be empty.
// It is for a table that was read with them, so that text is later read in the same way.
func (r *Recipe) WithDates(order, zone string) (*Recipe, error) {
	parsed, err := r.parsed.WithDates(order, zone)
	if err != nil {
		return nil, err
	}
	return &Recipe{parsed}, nil
}

// Columns lists the columns that features are made from, which leaves out the dropped ones.
func (r *Recipe) Columns() (names []string) {
	for _, column := range r.parsed.Columns {
		if len(column.Chains) > 0 {
			names = append(names, column.Name)
		}
	}
	return names
}

// Listed returns the columns that the recipe names, in its order, with the dropped ones.
func (r *Recipe) Listed() (names []string) {
	for _, column := range r.parsed.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Inputs returns [Recipe.Columns], each with the type to ask a reader for. That is string for dates, so that the recipe's
// own order and zone apply to them, and for text, which may look like numbers. Otherwise it is the null type, as any will do.
func (r *Recipe) Inputs() (inputs []arrow.Field) {
	for _, column := range r.parsed.Columns {
		input := arrow.Field{Name: column.Name, Type: arrow.Null, Nullable: true}
		if slices.ContainsFunc(column.Chains, func(c recipe.Chain) bool { return c.Reads() == step.Times || c.Reads() == step.Text }) {
			input.Type = arrow.BinaryTypes.String
		}
		if len(column.Chains) > 0 {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// NeedsLabels reports whether [Fit] needs [FitOptions.Labels].
func (r *Recipe) NeedsLabels() bool {
	for _, column := range r.parsed.Columns {
		if slices.ContainsFunc(slices.Concat(column.Chains...), func(s recipe.Step) bool { return s.Kind.NeedsLabels }) {
			return true
		}
	}
	return false
}
