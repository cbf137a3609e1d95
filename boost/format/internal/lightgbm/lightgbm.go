// Package lightgbm turns a LightGBM text model into a boost.Spec.
//
// LightGBM rewrites some inputs before it compares them: tiny values become 0, and so does NaN at
// some splits. Both rules are folded into each split, so that scorers need not know of them.
package lightgbm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

var firstLine = regexp.MustCompile(`^tree *[\r\n]`)

// Is reports whether the first line of a file is "tree".
func Is(text []byte) bool { return firstLine.Match(text) }

// Parse reads a file that [Is] accepts. Its lines may end in LF, CRLF or CR, with spaces before that. LightGBM itself
// loads only LF with none, but an editor that changes them changes nothing else.
func Parse(text string, options loader.Options) (boost.Spec, error) {
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	file, err := split(text)
	if err != nil {
		return boost.Spec{}, err
	}
	header := readBlock(file.header)
	outputs := header.count("num_tree_per_iteration", 1, boost.MaxOutputs)
	version := strings.Clone(header.values["version"]) // lest the ensemble keep the whole file alive
	if !slices.Contains([]string{"v2", "v3", "v4"}, version) {
		header.fail("format version %.40q is not supported, only v2 to v4", version)
	}
	if listed := header.length("tree_sizes"); header.has("tree_sizes") && listed != len(file.trees) {
		header.fail("the file has %d trees, but tree_sizes lists %d", len(file.trees), listed)
	}
	if len(file.trees)%outputs != 0 {
		header.fail("%d trees are not whole rounds of %d", len(file.trees), outputs)
	}
	if header.err != nil {
		return boost.Spec{}, header.err
	}
	spec := boost.Spec{
		Info: boost.Info{Library: "lightgbm", Version: version, SavedRounds: len(file.trees) / outputs},
		Base: make([]float64, outputs), TruncateNegativeCodes: true,
	}
	if spec.Info.Rounds, err = options.ChooseRounds(spec.Info.SavedRounds, spec.Info.SavedRounds); err != nil {
		return boost.Spec{}, err
	}
	if err := readObjective(&spec, header); err != nil {
		return boost.Spec{}, err
	}
	spec.Trees = make([]boost.TreeSpec, spec.Info.Rounds*outputs)
	for i := range spec.Trees {
		spec.Trees[i].Output = i % outputs
		if spec.Trees[i].Nodes, err = readTree(readBlock(file.trees[i])); err != nil {
			return boost.Spec{}, fmt.Errorf("tree %d: %w", i, err)
		}
	}
	if spec.Features, err = readFeatures(header, file, options); err != nil {
		return boost.Spec{}, err
	}
	return spec, nil
}
