package kafka_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/pipeline"
)

// dotGatherer hands over a dot for each row.
type dotGatherer struct{ rowCounter }

func (g dotGatherer) Hand(put func([]byte) error) error {
	for range g.rows.Swap(0) {
		if err := put([]byte(".")); err != nil {
			return err
		}
	}
	return nil
}

func TestGatheredRowsOutlastAChangeOfLeaderAndRetention(t *testing.T) {
	w := newWorld(t, 1)
	j, g := w.job(nil), dotGatherer{rowCounter{rows: new(atomic.Int64)}}
	var node *membership.Seat
	kind := g.kind()
	kind.PlanOperator = func(_ context.Context, cfg *pipeline.Config, _ pipeline.Input) (pipeline.OperatorPlan, error) {
		node = private.Of(cfg)
		node.Gathers = true
		return pipeline.OperatorPlan{Open: func(context.Context) (pipeline.Operator, error) { return g, nil }}, nil
	}
	j.kinds, j.spec.Nodes[1].Kind = []pipeline.Kind{kind}, kind.Name
	j.start()
	w.sendRows(0, 3)
	w.awaitNoLag()

	for refusal, want := range map[*kerr.Error]string{kerr.NotLeaderForPartition: "...", kerr.OffsetOutOfRange: ""} {
		w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "g-out-rows", Err: refusal})
		var got string
		whole, err := node.Transactor.ReadGathered(w.ctx(), "out", membership.Cursor{}, func(value []byte, _ membership.Cursor) error {
			got += string(value)
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, want != "", whole)
	}
	j.drain()
}
