package oneshot

import (
	"errors"
	"fmt"

	"github.com/windrowml/windrow/internal/fileclash"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/pipeline"
)

// Explain tells the error of a run, or one problem of a plan, to a user who wrote no nodes.
func Explain(err error) error {
	if bad, ok := errors.AsType[*pipeline.BadRecordError](err); ok {
		return fmt.Errorf("%s: %w (%s)", bad.Position(), bad.Cause, remedy(bad.Cause))
	}
	if conflict, ok := errors.AsType[*fileclash.Error](err); ok && conflict.Writes {
		return explainConflict(conflict)
	}
	if failure, ok := errors.AsType[*pipeline.NodeError](err); ok {
		return failure.Err
	}
	if problem, ok := errors.AsType[pipeline.Problem](err); ok {
		return problem.Err
	}
	return err
}

func remedy(cause error) string {
	switch {
	case errors.Is(cause, scalar.ErrNeedsOrder) || errors.Is(cause, scalar.ErrOtherOrder):
		return "the flag is --date-order"
	case errors.Is(cause, scalar.ErrZoneName):
		return "the flag is --time-zone"
	}
	return "use --on-error skip or --dead-letter to go past bad records"
}

func explainConflict(c *fileclash.Error) error {
	name := c.Path
	if name == "-" {
		name = "standard output"
	}
	switch {
	case c.OtherWrites:
		return fmt.Errorf("the results already go to %s; give --dead-letter another file", name)
	case c.Other == InputNode:
		return fmt.Errorf("would overwrite %s, which is the input", name)
	}
	return fmt.Errorf("would overwrite %s, which the model is read from", name)
}
