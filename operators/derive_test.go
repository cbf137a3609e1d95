package operators_test

import (
	"testing"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/internal/nodetest"
)

func TestDerive(t *testing.T) {
	nodetest.Run(t, "testdata/derive.txtar", file.SourceKind(), file.SinkKind(), operators.DeriveKind())
}

func TestFilter(t *testing.T) {
	nodetest.Run(t, "testdata/filter.txtar", file.SourceKind(), file.SinkKind(), operators.FilterKind())
}
