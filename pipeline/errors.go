package pipeline

import (
	"errors"
	"fmt"
	"strings"
)

// ErrIncomplete is in the error of a run that was drained before the end of an input that it cannot resume.
var ErrIncomplete = errors.New("stopped before the end of the input")

// JobError says that the job itself is wrong and that nothing has run. Loading and planning return it.
type JobError struct {
	Problems []Problem
}

// Error lists the problems, one on each line.
func (e *JobError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the problems.
func (e *JobError) Unwrap() []error {
	errs := make([]error, len(e.Problems))
	for i, p := range e.Problems {
		errs[i] = p
	}
	return errs
}

// Problem is one fault in a job. File, Line and Node are zero where they are not known.
type Problem struct {
	File string
	Line int
	Node string
	Err  error
}

// Error reads like `job.yaml:9: node "score": no column "amout"; did you mean "amount"?`.
func (p Problem) Error() string {
	var b strings.Builder
	switch {
	case p.File != "" && p.Line > 0:
		fmt.Fprintf(&b, "%s:%d: ", p.File, p.Line)
	case p.File != "":
		fmt.Fprintf(&b, "%s: ", p.File)
	case p.Line > 0:
		fmt.Fprintf(&b, "line %d: ", p.Line)
	}
	if p.Node != "" {
		fmt.Fprintf(&b, "node %q: ", p.Node)
	}
	fmt.Fprint(&b, p.Err)
	return b.String()
}

// Unwrap returns the cause.
func (p Problem) Unwrap() error { return p.Err }

// NodeError is the failure of a run at one node.
type NodeError struct {
	Node string
	Err  error
}

func (e *NodeError) Error() string { return fmt.Sprintf("node %q: %v", e.Node, e.Err) }

// Unwrap returns the cause.
func (e *NodeError) Unwrap() error { return e.Err }

// BadRecordError is in the [NodeError] of a source that met a bad record under on_error: fail. The fields are those
// of [Rejected].
type BadRecordError struct {
	Partition    Partition
	Offset, Line int64
	Cause        error
}

// Position reads like "in.csv:12" or "payments partition 3 offset 42".
func (e *BadRecordError) Position() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d", e.Partition.Stream, e.Line)
	}
	return fmt.Sprintf("%s partition %d offset %d", e.Partition.Stream, e.Partition.Index, e.Offset)
}

func (e *BadRecordError) Error() string {
	return fmt.Sprintf("%s: %v (set on_error to go past bad records)", e.Position(), e.Cause)
}

// Unwrap returns the cause.
func (e *BadRecordError) Unwrap() error { return e.Cause }

// RowError is an error of Process about one row of its input, from 0. The engine says where that row came from.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }
