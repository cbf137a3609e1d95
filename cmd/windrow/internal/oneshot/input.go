// Package oneshot writes the jobs behind the commands that read one file. They have no code path of their own: their
// flags become the settings of nodes, and the engine's errors are told in terms of those flags.
package oneshot

import (
	"maps"
	"slices"

	"github.com/windrowml/windrow/pipeline"
)

// InputNode is the name of the source in every job here.
const InputNode = "input"

const rejectedNode = "rejected"

// Input holds the flags that say how a file is read. An empty one leaves its setting at the default.
type Input struct {
	Path, Format, Separator string
	// DecimalComma is "true" or "false" if it was stated.
	DecimalComma            string
	NoHeader, KeepEmptyRows bool
	InferFrom               string
	Types                   map[string]string
	DateOrder, TimeZone     string
	OnError, DeadLetter     string
}

// Job returns a job of the source and the nodes that follow it. Unless columns is nil, it reads only those and the
// ones given a type, so that no other costs time or fails a row.
func (in Input) Job(name string, columns []string, nodes ...pipeline.Node) *pipeline.Job {
	source := map[string]any{"path": in.Path, "format": in.Format, "decimal_comma": in.DecimalComma, "infer_from": in.InferFrom,
		"date_order": in.DateOrder, "on_error": in.OnError}
	// Set only when given, as they are errors on input that they do not apply to.
	if in.Separator != "" {
		source["separator"] = in.Separator
	}
	if in.KeepEmptyRows {
		source["keep_empty_rows"] = true
	}
	if in.NoHeader {
		source["header"] = false
	}
	if in.TimeZone != "" {
		source["time_zone"] = in.TimeZone
	}
	if len(in.Types) > 0 {
		source["types"] = in.Types
	}
	if columns != nil {
		columns = slices.AppendSeq(slices.Clone(columns), maps.Keys(in.Types))
		source["columns"] = slices.Compact(slices.Sorted(slices.Values(columns)))
	}
	job := &pipeline.Job{Name: name, Nodes: append([]pipeline.Node{{Name: InputNode, Kind: "file_source", Settings: source}}, nodes...)}
	if in.DeadLetter != "" {
		source["on_error"] = map[string]any{"dead_letter": rejectedNode}
		job.Nodes = append(job.Nodes, pipeline.Node{Name: rejectedNode, Kind: "file_sink", Settings: map[string]any{"path": in.DeadLetter}})
	}
	return job
}
