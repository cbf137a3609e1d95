// Package inspect describes a model, for people and as JSON.
package inspect

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

// Summary is what `model inspect` prints. Scripts read its JSON keys.
type Summary struct {
	ModelVersion   string `json:"model_version"`
	Library        string `json:"library"`
	LibraryVersion string `json:"library_version"`
	Objective      string `json:"objective"`
	Link           string `json:"link"`
	Classifier     bool   `json:"classifier"`
	Linear         bool   `json:"linear"`
	LinearLeaves   bool   `json:"linear_leaves,omitempty"`
	// Classes has the labels that the file was trained on, and Derived counts features such as CatBoost's counters.
	Classes     []string  `json:"classes,omitempty"`
	Derived     int       `json:"derived_features,omitempty"`
	Outputs     int       `json:"outputs"`
	Rounds      int       `json:"rounds"`
	SavedRounds int       `json:"saved_rounds"`
	Trees       int       `json:"trees"`
	Leaves      int       `json:"leaves"`
	MaxDepth    int       `json:"max_depth"`
	Precision   string    `json:"precision"`
	Kernel      string    `json:"kernel"`
	Bundle      *Bundle   `json:"bundle,omitempty"`
	Features    []Feature `json:"features"`
}

// Feature is one input of the ensemble. Of a transform's sparse features, only those that are used are listed.
type Feature struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
	// Takes is "number", "category name" or "category code".
	Takes  string `json:"takes"`
	Splits int    `json:"splits"`
	// Weights has one for each output of a linear model.
	Weights    []float64 `json:"weights,omitempty"`
	Categories []string  `json:"categories,omitempty"`
}

// Bundle is what a bundle has beside its ensemble.
type Bundle struct {
	// Inputs is empty if there is no transform.
	Inputs  []Input       `json:"inputs,omitempty"`
	Zeros   model.Zeros   `json:"zeros"`
	Labels  model.Labels  `json:"labels,omitzero"`
	Lineage model.Lineage `json:"lineage"`
}

// Input is a raw column.
type Input struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Steps has an entry for each chain of steps on the column.
	Steps []string `json:"steps"`
	// Features counts those that are made from the column, and Used those of them that the model uses.
	Features int `json:"features"`
	Used     int `json:"used"`
}

// Summarize walks every tree once.
func Summarize(file *modelfile.File) (Summary, error) {
	e := file.Ensemble()
	scorer, err := kernel.New("auto", e)
	if err != nil {
		return Summary{}, err
	}
	info := e.Info()
	s := Summary{
		ModelVersion: file.Version, Library: info.Library, LibraryVersion: info.Version, Objective: info.Objective,
		Link: e.Link().Kind.String(), Classifier: info.Classifier, Linear: e.IsLinear(), Outputs: e.NumOutputs(),
		Rounds: info.Rounds, SavedRounds: info.SavedRounds, Trees: e.NumTrees(),
		LinearLeaves: e.HasLinearLeaves(), Classes: e.Classes().Names, Derived: e.NumDerived(),
		Precision: e.Inputs().String(), Kernel: scorer.Name(), Features: describeFeatures(e),
	}
	for t := range e.NumTrees() {
		s.Leaves, s.MaxDepth = s.Leaves+e.Tree(t).NumLeaves(), max(s.MaxDepth, e.Tree(t).Depth())
	}
	if parts, isBundle := file.Bundle(); isBundle {
		s.Bundle = &Bundle{Zeros: parts.Zeros, Labels: parts.Labels, Lineage: parts.Lineage}
		if parts.Transform != nil {
			s.addTransform(parts.Transform, e)
		}
	}
	return s, scorer.Close()
}

func describeFeatures(e *boost.Ensemble) []Feature {
	features := make([]Feature, e.NumFeatures())
	for i := range features {
		f := e.Feature(i)
		features[i] = Feature{Index: i, Name: cmp.Or(f.Name, match.StandIn(i)), Takes: "number", Categories: f.Categories}
		for output := 0; e.IsLinear() && output < e.NumOutputs(); output++ {
			features[i].Weights = append(features[i].Weights, e.Weight(i, output))
		}
	}
	splits := make([]int, e.NumFeatures()+e.NumDerived())
	for t := range e.NumTrees() {
		tree := e.Tree(t)
		for i := range tree.NumNodes() {
			if node := tree.Node(i); !node.IsLeaf() {
				if splits[node.Feature]++; node.Categorical && int(node.Feature) < len(features) {
					features[node.Feature].Takes = "category code"
				}
			}
		}
	}
	for feature, count := range splits { // a split on a counter counts for each input that it is made from
		for _, source := range e.Sources(feature) {
			features[source].Splits += count
		}
	}
	for i, f := range features {
		if len(f.Categories) > 0 || e.Feature(i).Hashed {
			features[i].Takes = "category name"
		}
	}
	return features
}

// addTransform lists the raw columns, and gives the features the transform's names.
func (s *Summary) addTransform(t *transform.Transform, e *boost.Ensemble) {
	for _, field := range t.Inputs() {
		s.Bundle.Inputs = append(s.Bundle.Inputs, Input{Name: field.Name, Type: arrowio.TypeName(field), Steps: []string{}})
	}
	listed := s.Features[:0]
	for _, group := range t.Groups() {
		var last *Input
		for i := group.First; i < group.First+group.Width; i++ {
			made := t.Feature(i)
			input := &s.Bundle.Inputs[made.Input]
			if input.Features++; input != last {
				input.Steps, last = append(input.Steps, group.Kind), input
			}
			if e.Uses(i) {
				input.Used++
			}
			if e.Uses(i) || !group.Sparse {
				s.Features[i].Name = made.Name
				listed = append(listed, s.Features[i])
			}
		}
	}
	s.Features = listed
}

// WriteJSON writes one object.
func (s Summary) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(s)
}
