package window_test

import (
	"testing"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/operators/internal/nodetest"
	"github.com/windrowml/windrow/operators/window"
)

func TestRules(t *testing.T) {
	nodetest.Run(t, "testdata/window.txtar", file.SourceKind(), file.SinkKind(), window.Kind())
}
