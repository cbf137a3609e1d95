// Package step is the contract between the transform engine and its featurizers.
//
// A [Kind] declares a featurizer: its name in a recipe, its settings, and how to fit it. Fitting gives a [Step], which
// turns one [Column] into one or more features. Steps form chains: the next step is fitted to each dense output of the
// one before, and sees it as a column of numbers.
//
// A step is a pointer to a struct whose JSON is its stored form, so the names and meanings of its exported fields must
// never change. A bad cell is never an error: the step gives its documented result, and marks the row.
package step

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"
)

// MaxWidth is the most features that a step, or a whole transform, may give.
const MaxWidth = 1 << 24

// Reads says what a step takes a column's values for.
type Reads int

// The ways to read a column. Only Numbers and Names can be read from another step's output.
const (
	Numbers Reads = iota
	Names
	Times
	Text
	Anything // the step looks at the Arrow array itself
)

// Kind declares a featurizer.
type Kind struct {
	Name, Doc string
	// Settings lists what a recipe may set. The first can be given without its name, as in "scale: robust".
	Settings []Setting
	Reads    Reads
	// Last is true if no step can follow, as the output is sparse.
	Last bool
	// NeedsLabels is true if Fit reads [Training.Labels].
	NeedsLabels bool
	// Check, if set, finds settings that conflict. It runs when the recipe is read.
	Check func(Settings) error
	// Fit learns from a whole column, and must copy any text that it keeps. It is nil for a kind that no recipe can name.
	Fit func(*Column, Settings, *Training) (Step, error)
	// New returns an empty step, for the stored form to be decoded into.
	New func() Step
}

// Training is what fitting knows beside the column.
type Training struct {
	// Labels and Weights are empty, or have a checked value for each row.
	Labels, Weights []float64
	// Classes is 0 if the labels are amounts.
	Classes int
	Seed    uint64
	// Context ends when a long fit should give up.
	Context context.Context
	// Next says how the following step, if any, reads this one's output.
	Next Reads
}

// Step is a fitted featurizer. After Prepare it is never changed.
type Step interface {
	// Prepare is called once, after fitting or decoding. It checks the stored fields, which may hold anything, and
	// builds look-up tables.
	Prepare() (Shape, error)
	// NewApply returns the function for one worker, which may own buffers.
	NewApply() Apply
}

// Apply writes the features of each row. It allocates nothing once warm.
type Apply func(in *Column, out *Output)

// Checker is a step that has more to say about a column's type than its kind's Reads does.
type Checker interface {
	// Check gets the type behind any dictionary. Its texts continue "column "x" has type int64, but ".
	Check(arrow.DataType) (warning string, err error)
}

// CrossFitter is a step whose features for the rows that it was fitted on differ from those that Apply gives.
type CrossFitter interface {
	CrossFit(in *Column, training *Training, out *Output)
}

// Shape describes a step's output.
type Shape struct {
	// Width may be 0.
	Width  int
	Sparse bool
	// Name returns the name of feature i, given the name of the input. If nil, the input's name is kept.
	Name func(input string, i int) string
	// Categories, if not nil, says that the step's one feature holds codes for these names.
	Categories []string
	// Aside counts the dense features at the end that skip the rest of the chain, such as a missing indicator.
	Aside int
}

// Output receives a step's features.
type Output struct {
	// Dense has a slice for each feature, with a place for each row, all of which the step must write. Missing is NaN.
	Dense [][]float64
	// A sparse step appends each row's entries to Indexes, ascending, and Values, and then calls EndRow.
	Starts, Indexes []int32
	Values          []float32
	// Fill, if a step sets it, passes the step's input on in place of Dense[0], with this name for missing values.
	Fill string
}

// Add appends an entry to the current sparse row.
func (o *Output) Add(index int32, value float32) {
	o.Indexes, o.Values = append(o.Indexes, index), append(o.Values, value)
}

// EndRow closes the current sparse row.
func (o *Output) EndRow() { o.Starts = append(o.Starts, int32(len(o.Indexes))) }
