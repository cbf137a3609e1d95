package oneshot

import (
	"slices"
	"strings"

	"github.com/windrowml/windrow/cmd/windrow/internal/parity"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/pipeline"
)

// Score holds the flags of `windrow score`. An empty one leaves its setting at the default.
type Score struct {
	Input Input

	Model          modelfile.Settings
	Features, Emit []string
	Prefix, Zeros  string
	Kernel, Device string
	GPU, Workers   int
	// Reasons is 0 if it was not given.
	Reasons                 int
	Direction, ExplainWhere string

	Keep    []string
	KeepAll bool
	// Output is empty if the rows are only checked.
	Output, OutputFormat string
	// Check names the user's own results.
	Check      []string
	Rtol, Atol float64
}

// clashPrefix sets our results apart from a checked column of the same name.
const clashPrefix = "windrow_"

// These bound a batch that has contributions, as a model of text may give a million for each row.
const (
	mostExplained       = 1024
	contributionsAtOnce = 1 << 19
)

// added returns the prefix and the names of the columns that the score node appends.
func (s Score) added() (prefix string, names []string) {
	for _, name := range s.Emit {
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
	}
	if s.Reasons != 0 && !slices.Contains(names, "reasons") {
		names = append(names, "reasons")
	}
	if prefix = s.Prefix; prefix == "" && slices.ContainsFunc(s.Check, func(name string) bool { return slices.Contains(names, name) }) {
		prefix = clashPrefix
	}
	for i := range names {
		names[i] = prefix + names[i]
	}
	return prefix, names
}

// NewCheck returns the comparison that the job's check node needs in the registry: of the prediction if that is
// emitted, and otherwise of the first result.
func (s Score) NewCheck() *parity.Check {
	prefix, names := s.added()
	ours := prefix + "prediction"
	if len(names) > 0 && !slices.Contains(names, ours) {
		ours = names[0]
	}
	return &parity.Check{Ours: ours, Theirs: s.Check, Identify: s.Keep, Rtol: s.Rtol, Atol: s.Atol}
}

// Job returns the job.
func (s Score) Job(file *modelfile.File) *pipeline.Job {
	prefix, added := s.added()
	passed := append([]string{}, s.Keep...)
	for _, name := range s.Check {
		if !slices.Contains(passed, name) {
			passed = append(passed, name)
		}
	}
	score := map[string]any{
		"model": s.Model.Path, "rounds": s.Model.Rounds, "categories": s.Model.Categories, "category_columns": s.Model.CategoryColumns,
		"features": s.Features, "emit": s.Emit, "prefix": prefix, "zeros": s.Zeros,
		"kernel": s.Kernel, "device": s.Device, "gpu": s.GPU,
	}
	if s.Reasons != 0 {
		score["reasons"] = s.Reasons
	}
	for name, value := range map[string]string{"reasons_direction": s.Direction, "explain_where": s.ExplainWhere} {
		if value != "" {
			score[name] = value
		}
	}
	sink := map[string]any{"path": s.Output, "format": s.OutputFormat}
	var read []string
	if !s.KeepAll {
		score["keep"], sink["columns"] = passed, slices.Concat(s.Keep, added)
	}
	if !s.KeepAll && s.ExplainWhere == "" { // a condition may read any column
		read = append(s.features(file), passed...)
	}

	nodes := []pipeline.Node{{Name: "score", Kind: "score", From: []string{InputNode}, Settings: score}}
	if s.Output != "" {
		nodes = append(nodes, pipeline.Node{Name: "output", Kind: "file_sink", From: []string{"score"}, Settings: sink})
	}
	if len(s.Check) > 0 {
		nodes = append(nodes, pipeline.Node{Name: "check", Kind: parity.KindName, From: []string{"score"}})
	}
	job := s.Input.Job("score", read, nodes...)
	job.Workers = s.Workers
	if e := file.Ensemble(); slices.Contains(added, prefix+"contributions") {
		job.Nodes[0].Settings["batch_rows"] = min(mostExplained, 1+contributionsAtOnce/e.NumOutputs()/(e.NumFeatures()+1))
	}
	return job
}

// features names the columns that the model reads.
func (s Score) features(file *modelfile.File) []string {
	names := slices.Clone(s.Features)
	if len(names) == 0 {
		for _, field := range file.Inputs() {
			names = append(names, field.Name)
		}
	}
	return names
}
