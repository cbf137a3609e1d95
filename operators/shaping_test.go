package operators_test

import (
	"testing"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/internal/nodetest"
)

func TestSelect(t *testing.T) {
	nodetest.Run(t, "testdata/select.txtar", file.SourceKind(), file.SinkKind(), operators.SelectKind())
}

func TestSample(t *testing.T) {
	nodetest.Run(t, "testdata/sample.txtar", file.SourceKind(), file.SinkKind(), operators.SampleKind())
}

func TestRoute(t *testing.T) {
	nodetest.Run(t, "testdata/route.txtar", file.SourceKind(), file.SinkKind(), operators.RouteKind())
}
