package boost

import (
	"slices"

	"github.com/windrowml/windrow/internal/private"
)

// Ensemble is a checked, immutable set of trees, or a linear model. Make one with [New], or load one with package
// boost/format.
type Ensemble struct {
	holder
	info         Info
	features     []Feature
	used         []bool
	base         []float64
	link         Link
	trees        []Tree
	weights      []float64
	inputs, sums Precision
	lowestCode   float64
	classes      Classes
	linearLeaves bool

	// core is nil if the rest are empty.
	core      *Ensemble
	tables    []index
	tableOf   []int32 // by derived feature
	isolation *Isolation
}

// internals is an [Ensemble] with the methods that only this module's kernels and trainers call, through [private.Of].
type internals Ensemble

type holder = private.Holder[*internals]

func (e *Ensemble) holdInternals() { e.holder = private.Hold((*internals)(e)) }

func (e *internals) public() *Ensemble { return (*Ensemble)(e) }

// Info says where the ensemble came from.
func (e *Ensemble) Info() Info { return e.info }

// Classes returns a copy of a classifier's labels.
func (e *Ensemble) Classes() Classes { return e.classes.clone() }

// NumFeatures is the number of columns in a [Batch] for this ensemble.
func (e *Ensemble) NumFeatures() int { return len(e.features) }

// Feature returns a copy of the description of feature i.
func (e *Ensemble) Feature(i int) Feature {
	f := e.features[i]
	f.Categories = slices.Clone(f.Categories)
	return f
}

// Uses reports whether any tree or table reads feature i, or it has a weight other than 0.
func (e *Ensemble) Uses(i int) bool { return e.used[i] }

// NumOutputs is the number of margins for each row.
func (e *Ensemble) NumOutputs() int { return len(e.base) }

// Base returns the margin of an output before any tree is added.
func (e *Ensemble) Base(output int) float64 { return e.base[output] }

// Link turns the ensemble's margins into predictions.
func (e *Ensemble) Link() Link { return e.link }

// NumTrees counts the trees.
func (e *Ensemble) NumTrees() int { return len(e.trees) }

// Tree returns tree i.
func (e *Ensemble) Tree(i int) Tree { return e.trees[i] }

// Inputs is the width to which a value is rounded before it is compared.
func (e *Ensemble) Inputs() Precision { return e.inputs }

// Sums is the width in which leaves are added.
func (e *Ensemble) Sums() Precision { return e.sums }

// LowestCode is the lowest rounded value that names a category. A value from it up to, but not
// including, MaxCode+1 is truncated to its code. Any other number is a member of no set.
func (e *Ensemble) LowestCode() float64 { return e.lowestCode }
