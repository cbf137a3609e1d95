package transform

import (
	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/survey"
)

// SuggestOptions says what a recipe is for. The zero value asks for one for trees, with no target encoding.
type SuggestOptions struct {
	// Ignore lists columns to leave out, such as the label and the weights.
	Ignore []string
	// Linear asks for features that suit a linear model: scaled, with no gaps and no codes.
	Linear bool
	// Labelled says that [Fit] will get labels, which allows target encoding. Suggest itself never sees them, so a
	// recipe can serve in cross-validation.
	Labelled bool
	// Classes is as in [FitOptions].
	Classes int
	// DateOrder is "dmy" or "mdy". Without it, a column of dates like 03/04/2020 is an error.
	DateOrder string
	// TimeZone is the zone whose clocks give the parts of dates, by default UTC.
	TimeZone string
}

// Suggest looks at a table, tells its numbers, categories, dates, text and ids apart, and chooses featurizers. Its
// choices may improve from release to release; to keep them, keep [Recipe.String].
func Suggest(table arrow.Record, options SuggestOptions) (*Recipe, error) {
	order, err := scalar.ParseOrder(options.DateOrder)
	if err != nil {
		return nil, err
	}
	if _, err := scalar.LoadZone(options.TimeZone); err != nil {
		return nil, err
	}
	const mostClasses = 10 // target encoding gives a feature for each
	parsed, err := survey.Suggest(table, survey.Options{Kinds: kinds, Ignore: options.Ignore, Linear: options.Linear,
		Target: options.Labelled && options.Classes <= mostClasses, Order: order, TimeZone: options.TimeZone})
	if err != nil {
		return nil, err
	}
	return &Recipe{parsed}, nil
}
