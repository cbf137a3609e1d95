package operators_test

import (
	"testing"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/internal/nodetest"
)

func TestTrain(t *testing.T) {
	nodetest.Run(t, "testdata/train.txtar", file.SourceKind(), file.SinkKind(), operators.TrainKind())
}
