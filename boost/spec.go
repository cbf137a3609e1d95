package boost

import (
	"github.com/go-faster/city"

	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

// Precision is the width of a floating-point number.
type Precision uint8

// The zero Precision is Float64.
const (
	Float64 Precision = iota
	Float32
)

func (p Precision) String() string {
	if p == Float32 {
		return "float32"
	}
	return "float64"
}

func (p Precision) round(x float64) float64 {
	if p == Float32 {
		return float64(float32(x))
	}
	return x
}

// Spec describes an ensemble in its training library's own terms. [New] checks and copies it.
//
// One from [Ensemble.Spec] also carries the tables of any derived features, which its splits name from len(Features) on.
type Spec struct {
	tableHolder //nolint:unused // read through private.Of

	Info     Info
	Features []Feature
	// Base is the margin before any tree. Its length is the number of outputs.
	Base  []float64
	Link  Link
	Trees []TreeSpec
	// Weights, if any, make a linear model, which has no trees: one for each output of feature 0,
	// then those of feature 1, and so on. A missing or infinite value adds nothing.
	Weights []float64
	// Isolation, if not nil, makes the ensemble an isolation forest.
	Isolation *Isolation
	Classes   Classes
	// Inputs is the width in which values are compared, and Sums that in which leaves are added.
	Inputs, Sums Precision
	// StrictLess sends a value left when it is < the threshold, rather than <=.
	StrictLess bool
	// MembersRight sends the members of a category set right, rather than left.
	MembersRight bool
	// TruncateNegativeCodes reads a value between -1 and 0 as category 0, rather than as none.
	TruncateNegativeCodes bool
}

// tableHolder lets only this module's loaders give a [Spec] tables.
type tableHolder = private.Holder[[]derived.Table] //nolint:unused // see Spec

// Info says where an ensemble came from. It has no effect on margins.
type Info struct {
	Library, Version, Objective string
	// Parameter is the objective's own setting, such as a quantile or a Huber slope, or 0.
	Parameter float64
	// Classifier is true when the outputs stand for classes: the second class if there is one
	// output, else one class each.
	Classifier bool
	// Rounds is the number of boosting rounds in use, of the SavedRounds in the file.
	Rounds, SavedRounds int
}

// Classes holds the labels that a classifier was trained on, if its file does.
type Classes struct {
	// Names is empty, or has one for each output, or two if there is one output.
	Names []string
	// Text is true if the labels are strings. Otherwise the names spell numbers or booleans.
	Text bool
	// Cut is the margin above which a model with one output picks the second class.
	Cut float64
}

func (c Classes) clone() Classes {
	c.Names = append([]string(nil), c.Names...)
	return c
}

// Feature is one input of an ensemble.
type Feature struct {
	// Name is empty if the model has no feature names.
	Name string
	// Categories lists the names of the codes 0, 1, ..., if the model stores them. Integer names
	// are written in decimal.
	Categories []string
	// Hashed makes the feature a category whose value is [HashCategory] of its name, in a float64 column.
	Hashed bool
}

// HashCategory returns the value that stands for a name in a [Feature] that is Hashed.
func HashCategory(name []byte) float64 { return float64(int32(city.CH64(name))) }

// TreeSpec is one tree. Nodes[0] is its root, and nodes that cannot be reached are dropped.
type TreeSpec struct {
	// Output is the output that a leaf's first value adds to. Further values add to the next ones.
	Output int
	Nodes  []NodeSpec
	// Oblivious, if not nil, is read in place of Nodes.
	Oblivious *Oblivious
}

// NodeSpec is a leaf if it has Values, and otherwise a split.
type NodeSpec struct {
	// Values has the same length in every leaf of a tree.
	Values []float64
	// LeafID is the training library's index for the leaf.
	LeafID int
	Linear *LinearLeaf

	Feature     int
	Left, Right int
	Threshold   float64
	// Categorical splits by membership of Categories, a set of codes, and ignores Threshold.
	Categorical bool
	Categories  []int32
	MissingLeft bool
	// ZeroMissing makes a numeric split treat values within [ZeroBand] of zero as missing.
	ZeroMissing bool

	// Cover is the weight of the training rows that reached the node.
	Cover float64
}

// ZeroBand is the largest magnitude that a ZeroMissing split takes for zero.
const ZeroBand = float64(float32(1e-35))

// Limits on an ensemble, each well above real use.
const (
	MaxFeatures = 1 << 24
	MaxOutputs  = 1 << 16
	MaxNodes    = 1 << 28 // over all trees
	MaxCode     = 1<<24 - 1
)
