package join

import (
	"context"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/windrowml/windrow/pipeline"
)

// KindOn is LabelsKind with its rows on another file system.
func KindOn(fs vfs.FS) pipeline.Kind {
	kind := LabelsKind()
	kind.PlanOperator = func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
		p, err := newPlan(cfg, in)
		if err != nil {
			return pipeline.OperatorPlan{}, err
		}
		p.fs = fs
		return p.operatorPlan(), nil
	}
	return kind
}
