// Package fileclash holds an error of planning that the one-shot commands tell in their own words.
package fileclash

import "fmt"

// Error is the problem of a node that cannot share a file with another.
type Error struct {
	// Path is as the node has it, with "-" for a standard stream.
	Path string
	// Other is the other node, or empty if the file is the job's own.
	Other string
	// Writes and OtherWrites are both false only if both nodes read standard input.
	Writes, OtherWrites bool
}

func (e *Error) Error() string {
	name := e.Path
	if name == "-" {
		name = "standard output"
	}
	switch {
	case !e.Writes:
		return fmt.Sprintf("node %q already reads standard input", e.Other)
	case e.Other == "":
		return "would overwrite the job file"
	case e.OtherWrites:
		return fmt.Sprintf("node %q already writes %s; give one sink several inputs instead", e.Other, name)
	}
	return fmt.Sprintf("would overwrite %s, which node %q reads", name, e.Other)
}
