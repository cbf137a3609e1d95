package window_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators/window"
	"github.com/windrowml/windrow/pipeline"
)

const fixture = "testdata/state-1.json.gz"

// stored is a shard's entries after the first rows of a stream, and what the rest of it then gave.
type stored struct {
	Entries [][2][]byte
	Output  []string
}

// tapped is a window whose one shard starts with some entries, and leaves there those that it ends with.
type tapped struct {
	pipeline.Operator
	entries *[][2][]byte
	shard   pipeline.Shard
}

func tappedKind(entries *[][2][]byte) pipeline.Kind {
	kind := window.Kind()
	plan := kind.PlanOperator
	kind.PlanOperator = func(ctx context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
		planned, err := plan(ctx, cfg, in)
		open := planned.Open
		planned.Open = func(ctx context.Context) (pipeline.Operator, error) {
			operator, err := open(ctx)
			return &tapped{Operator: operator, entries: entries}, err
		}
		return planned, err
	}
	return kind
}

func (o *tapped) OpenShard(ctx context.Context, info pipeline.ShardInfo) (_ pipeline.Shard, err error) {
	o.shard, err = o.Operator.(pipeline.Sharded).OpenShard(ctx, info)
	for i := 0; i < len(*o.entries) && err == nil; i++ {
		err = o.shard.Load((*o.entries)[i][0], (*o.entries)[i][1])
	}
	return tappedShard{o.shard, o.entries}, err
}

func (o *tapped) NewProcessor() (pipeline.Processor, error) {
	p, err := o.Operator.NewProcessor()
	return tappedProcessor{p, p.(pipeline.Splitter), o}, err
}

type tappedProcessor struct {
	pipeline.Processor
	pipeline.Splitter
	operator *tapped
}

func (p tappedProcessor) Enter(pipeline.Turn) {
	p.Processor.(pipeline.ShardProcessor).Enter(pipeline.Turn{Shard: p.operator.shard, Partition: pipeline.Partition{Stream: "payments"}})
}

type tappedShard struct {
	pipeline.Shard
	entries *[][2][]byte
}

func (s tappedShard) Close() error {
	defer s.Shard.Close()
	*s.entries = nil
	return s.Changes(true, func(key, value []byte) error {
		*s.entries = append(*s.entries, [2][]byte{bytes.Clone(key), bytes.Clone(value)})
		return nil
	})
}

func TestTheStateOfFormat1GoesOnWithTheSameBits(t *testing.T) {
	rows := payments(900, 25_000)
	rows[799] = payment{"0", `{"id":799,"card":"0","at":1900000000000}`} // which shelves the hot card's rows
	before, after := rows[:800], rows[800:]
	if testenv.FixtureIsWanted(fixture) {
		var s stored
		replay(t, tappedKind(&s.Entries), t.TempDir(), before, 1, 4096)
		whole, _ := replay(t, window.Kind(), t.TempDir(), rows, 1, 4096)
		s.Output = whole[len(before):]
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		require.NoError(t, json.NewEncoder(w).Encode(s))
		require.NoError(t, w.Close())
		require.NoError(t, os.WriteFile(fixture, packed.Bytes(), 0o600))
	}
	packed, err := os.ReadFile(fixture)
	require.NoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	var s stored
	require.NoError(t, json.NewDecoder(r).Decode(&s))
	kinds := map[byte]bool{}
	for _, entry := range s.Entries {
		kinds[entry[0][0]] = true
	}
	require.Len(t, kinds, 6, "the fixture has every kind of entry")
	got, _ := replay(t, tappedKind(&s.Entries), t.TempDir(), after, 1, 4096)
	assertSame(t, s.Output, got)
}
