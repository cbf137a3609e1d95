package pipeline

import (
	"context"
	"io"
	"log/slog"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Kind declares one kind of node. Exactly one of its plan functions is set.
//
// A plan function runs only on settings that satisfy Fields. It points at a setting with [Config.Errorf], and reports
// several problems with [errors.Join].
type Kind struct {
	// Name is the key in a job file, such as "file_source".
	Name string
	// Doc is Markdown for the reference page.
	Doc string
	// Fields are the settings. Every source also has on_error, which the engine declares and applies.
	Fields []Field
	// Examples are YAML for the reference page, each one node's body such as "file_sink: {path: out.csv}".
	// [Registry.Add] checks them against Fields.
	Examples []string
	// Terminal lets a branch end at an operator whose work is its effect. Its main output need not be read, or exist.
	Terminal bool

	// Prepare, which is optional, runs before any node is planned. It is for work that needs no schema and that tells
	// which columns the node wants, such as loading a model. Like a plan function, it dials and creates nothing.
	Prepare func(ctx context.Context, cfg *Config) (Preparation, error)

	PlanSource   func(ctx context.Context, cfg *Config) (SourcePlan, error)
	PlanOperator func(ctx context.Context, cfg *Config, in Input) (OperatorPlan, error)
	PlanSink     func(ctx context.Context, cfg *Config, in Input) (SinkPlan, error)
}

// Role is the place that a kind of node has in a graph.
type Role string

// The roles, one for each of a [Kind]'s plan functions.
const (
	RoleSource   Role = "source"
	RoleOperator Role = "operator"
	RoleSink     Role = "sink"
)

func (k *Kind) role() Role {
	switch {
	case k.PlanSource != nil:
		return RoleSource
	case k.PlanSink != nil:
		return RoleSink
	}
	return RoleOperator
}

// Input describes what flows into a node.
type Input struct {
	Schema *arrow.Schema
	// Unbounded and Resumes are true if they are for any source upstream; see [SourcePlan].
	Unbounded, Resumes bool
	// Reread names a source upstream whose rows all come again in each run, as a file's do, unless they pass a [Joiner].
	Reread string
	// Timed says that every row can be traced to a message with a time; see [Batch.Times].
	Timed bool
	// Unread is [SourcePlan.Unread] of the sources upstream. [Config.Column] takes it into account.
	Unread []string
	// Prepared is the node's own [Preparation.Value].
	Prepared any

	upstream []*planNode // through main inputs
}

// Field declares one setting.
type Field struct {
	Name string
	Type Type
	// Doc is a sentence or two of Markdown on one line.
	Doc      string
	Required bool
	// Default, Min and Max are written as values of [Node.Settings] are: "30s" and 30*time.Second are alike.
	// Min and Max are inclusive and apply to numbers, durations and sizes.
	Default, Min, Max any
	// Choices, if any, are the values allowed in a string or a list of strings. Letter case is forgiven.
	Choices []string
	// Secret keeps the value out of errors and printed plans.
	Secret bool
	// Fields are the settings inside a [TypeObject].
	Fields []Field
}

// Type is the type of a setting.
type Type string

// The types of settings, each with the method of [Config] that reads it.
const (
	TypeString    Type = "string"          // String
	TypeBool      Type = "boolean"         // Bool
	TypeInt       Type = "integer"         // Int
	TypeFloat     Type = "number"          // Float
	TypeDuration  Type = "duration"        // Duration; "250ms", "1h30m", "30d"
	TypeSize      Type = "size"            // Int, in bytes; "4096", "64KiB", "1MB"
	TypeStrings   Type = "list of strings" // Strings; one string is a list of one
	TypeStringMap Type = "map of strings"  // StringMap
	TypeSchema    Type = "schema"          // Schema; column names to type names, in order
	TypeObject    Type = "object"          // Object

	// TypeInputFile and TypeOutputFile are read with String, which resolves them against the job's directory and
	// leaves "-", a standard stream, as it is. Planning refuses to write a file that the job also reads or writes.
	TypeInputFile  Type = "input file"
	TypeOutputFile Type = "output file"

	// TypeInput names a further input of an operator, as from does, with a schema of its own. It is read with
	// [Config.Input], cannot be inside an object, and makes the operator's processors [Joiner]s.
	TypeInput Type = "node"
)

// Env is what a job gets from the process around it. The zero value stands for the process's own.
type Env struct {
	// Stdin and Stdout are what the path "-" means.
	Stdin  io.Reader
	Stdout io.Writer
	Logger *slog.Logger
	// Allocator is for every Arrow buffer.
	Allocator memory.Allocator
}
