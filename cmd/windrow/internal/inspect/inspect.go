// Package inspect describes a model, for people and as JSON.
package inspect

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/modelfile"
)

// Summary is what `model inspect` prints. Scripts read its JSON keys.
type Summary struct {
	ModelVersion   string    `json:"model_version"`
	Library        string    `json:"library"`
	LibraryVersion string    `json:"library_version"`
	Objective      string    `json:"objective"`
	Link           string    `json:"link"`
	Classifier     bool      `json:"classifier"`
	Outputs        int       `json:"outputs"`
	Rounds         int       `json:"rounds"`
	SavedRounds    int       `json:"saved_rounds"`
	Trees          int       `json:"trees"`
	Leaves         int       `json:"leaves"`
	MaxDepth       int       `json:"max_depth"`
	Precision      string    `json:"precision"`
	Kernel         string    `json:"kernel"`
	Features       []Feature `json:"features"`
}

// Feature is one input of the model.
type Feature struct {
	Name string `json:"name"`
	// Takes is "number", "category name" or "category code".
	Takes      string   `json:"takes"`
	Splits     int      `json:"splits"`
	Categories []string `json:"categories,omitempty"`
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
		Link: e.Link().Kind.String(), Classifier: info.Classifier, Outputs: e.NumOutputs(),
		Rounds: info.Rounds, SavedRounds: info.SavedRounds, Trees: e.NumTrees(),
		Precision: e.Inputs().String(), Kernel: scorer.Name(), Features: []Feature{},
	}
	for i, input := range file.Inputs() {
		s.Features = append(s.Features, Feature{Name: input.Name, Takes: "number", Categories: e.Feature(i).Categories})
	}
	for t := range e.NumTrees() {
		tree := e.Tree(t)
		s.Leaves, s.MaxDepth = s.Leaves+tree.NumLeaves(), max(s.MaxDepth, tree.Depth())
		for i := range tree.NumNodes() {
			if node := tree.Node(i); !node.IsLeaf() {
				if s.Features[node.Feature].Splits++; node.Categorical {
					s.Features[node.Feature].Takes = "category code"
				}
			}
		}
	}
	for i, f := range s.Features {
		if len(f.Categories) > 0 {
			s.Features[i].Takes = "category name"
		}
	}
	return s, scorer.Close()
}

// WriteJSON writes one object.
func (s Summary) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(s)
}

// WriteText writes the model's facts, and then a table of its features.
func (s Summary) WriteText(w io.Writer) error {
	rounds := console.Count(s.Rounds)
	if s.Rounds != s.SavedRounds {
		rounds += fmt.Sprintf(" of the %s in the file (--rounds chooses)", console.Count(s.SavedRounds))
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "library\t%s\n", console.Text(strings.TrimSpace(s.Library+" "+s.LibraryVersion)))
	fmt.Fprintf(table, "objective\t%s\n", console.Text(s.Objective))
	fmt.Fprintf(table, "outputs\t%d, through the %s link\n", s.Outputs, s.Link)
	fmt.Fprintf(table, "rounds\t%s\n", rounds)
	fmt.Fprintf(table, "trees\t%s, with %s leaves, up to %d deep\n", console.Count(s.Trees), console.Count(s.Leaves), s.MaxDepth)
	fmt.Fprintf(table, "precision\t%s\nkernel\t%s\nmodel_version\t%s\n", s.Precision, s.Kernel, s.ModelVersion)
	fmt.Fprint(table, "\nfeature\tsplits\ttakes\n")
	for _, f := range s.Features {
		fmt.Fprintf(table, "%s\t%s\t%s%s\n", console.Text(f.Name), console.Count(f.Splits), f.Takes, listFew(f.Categories))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func listFew(names []string) string {
	const few = 4
	text, separator := "", ": "
	for _, name := range names[:min(len(names), few)] {
		text, separator = text+separator+console.Text(name), ", "
	}
	if len(names) > few {
		text += fmt.Sprintf(" and %s more", console.Count(len(names)-few))
	}
	return text
}
