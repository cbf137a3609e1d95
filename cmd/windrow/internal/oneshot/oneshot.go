// Package oneshot writes the job behind `windrow score`. The command has no code path of its own: its flags become
// the settings of a file_source, a score node and a file_sink.
package oneshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/windrowml/windrow/cmd/windrow/internal/parity"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/pipeline"
)

// Score holds the flags. An empty one leaves its setting at the default.
type Score struct {
	Input, Format, Separator string
	DecimalComma, NoHeader   bool
	Types                    map[string]string
	OnError, DeadLetter      string

	Model          modelfile.Settings
	Features, Emit []string
	Prefix         string
	Kernel, Device string
	GPU, Workers   int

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

// added returns the prefix and the names of the columns that the score node appends.
func (s Score) added() (prefix string, names []string) {
	for _, name := range s.Emit {
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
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

// Job returns the job. If narrow, it reads only the columns that it uses, so that no other costs time or fails a row.
func (s Score) Job(file *modelfile.File, narrow bool) *pipeline.Job {
	prefix, added := s.added()
	passed := append([]string{}, s.Keep...)
	for _, name := range s.Check {
		if !slices.Contains(passed, name) {
			passed = append(passed, name)
		}
	}
	source := s.source(file, passed, narrow && !s.KeepAll)
	score := map[string]any{
		"model": s.Model.Path, "rounds": s.Model.Rounds, "categories": s.Model.Categories, "category_columns": s.Model.CategoryColumns,
		"features": s.Features, "emit": s.Emit, "prefix": prefix, "kernel": s.Kernel, "device": s.Device, "gpu": s.GPU,
	}
	sink := map[string]any{"path": s.Output, "format": s.OutputFormat}
	if !s.KeepAll {
		score["keep"], sink["columns"] = passed, slices.Concat(s.Keep, added)
	}

	job := &pipeline.Job{Name: "score", Workers: s.Workers, Nodes: []pipeline.Node{
		{Name: "input", Kind: "file_source", Settings: source},
		{Name: "score", Kind: "score", From: []string{"input"}, Settings: score},
	}}
	if s.Output != "" {
		job.Nodes = append(job.Nodes, pipeline.Node{Name: "output", Kind: "file_sink", From: []string{"score"}, Settings: sink})
	}
	if len(s.Check) > 0 {
		job.Nodes = append(job.Nodes, pipeline.Node{Name: "check", Kind: parity.KindName, From: []string{"score"}})
	}
	if s.DeadLetter != "" {
		source["on_error"] = map[string]any{"dead_letter": "rejected"}
		job.Nodes = append(job.Nodes, pipeline.Node{Name: "rejected", Kind: "file_sink", Settings: map[string]any{"path": s.DeadLetter}})
	}
	return job
}

func (s Score) source(file *modelfile.File, passed []string, narrow bool) map[string]any {
	source := map[string]any{"path": s.Input, "format": s.Format, "on_error": cmp.Or(s.OnError, "fail")}
	// Set only when given, as they are errors on input that is not CSV.
	if s.Separator != "" {
		source["separator"] = s.Separator
	}
	if s.DecimalComma {
		source["decimal_comma"] = true
	}
	if s.NoHeader {
		source["header"] = false
	}
	if len(s.Types) > 0 {
		source["types"] = s.Types
	}

	if narrow {
		columns := slices.Concat(s.Features, passed, slices.Collect(maps.Keys(s.Types)))
		if len(s.Features) == 0 {
			for _, field := range file.Inputs() {
				columns = append(columns, field.Name)
			}
		}
		source["columns"] = slices.Compact(slices.Sorted(slices.Values(columns)))
	}
	return source
}
