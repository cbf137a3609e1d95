package pipeline

import "time"

// Job is a graph of nodes, not yet checked. Write one in Go, or get one from [LoadJob] or [ParseJob].
type Job struct {
	Name string
	// Dir is where relative paths start. Empty means the working directory.
	Dir string
	// Workers is the number of batches processed side by side. Zero means one for each CPU, but at most 4 if a source
	// resumes or never ends, so that the memory of a stream job does not grow with the machine.
	Workers int
	// CheckpointInterval is the time between checkpoints, and so about how much a crash repeats. Zero means 1s.
	CheckpointInterval time.Duration
	// StateDir, if set, keeps node state and source positions between runs.
	StateDir string
	Delivery Delivery
	State    StateHome
	// SkipKeyCheck trusts that the rows of a key all come from one partition; see [OperatorPlan.Keys].
	SkipKeyCheck bool
	Nodes        []Node

	origin *origin
}

// Node is one node of a [Job].
type Node struct {
	Name string
	// Kind is the name of a [Kind] in the registry.
	Kind string
	// From names the inputs: "NODE", or "NODE.OUTPUT" for a named output. Several must have the same schema.
	From []string
	// Discard names those of the node's outputs whose rows are to be dropped.
	Discard []string
	// Delivery may be [AtLeastOnce], for a sink that is to stay out of the job's transactions.
	Delivery Delivery
	// Settings hold what a job file would: strings, or Go's own numbers, booleans and durations; slices for lists;
	// [Map] or maps with string keys for mappings; an *arrow.Schema for a schema. Nil means not set.
	// "${NAME}" has no special meaning here.
	Settings map[string]any
}

// Map is a mapping that keeps its order.
type Map []Entry

// Entry is one key of a [Map] and its value.
type Entry struct {
	Key   string
	Value any
}
