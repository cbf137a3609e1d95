package operators

import (
	"context"

	"github.com/windrowml/windrow/pipeline"
)

// processorFunc is an operator whose workers share nothing that needs closing.
type processorFunc func() pipeline.Processor

func (f processorFunc) NewProcessor() (pipeline.Processor, error) { return f(), nil }

func (processorFunc) Close() error { return nil }

func (f processorFunc) open(context.Context) (pipeline.Operator, error) { return f, nil }
