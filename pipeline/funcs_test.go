package pipeline_test

import (
	"context"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// startFuncs starts a job that sends the numbers from 0 up to a limit, one to a record.
func startFuncs(t *testing.T, limit int64, unbounded bool, sent *int, write func(context.Context, arrow.Record) error) *pipeline.Run {
	all := numberRecord(t, upTo(int(limit))...)
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(numberKind(pipeline.Stateless(refuseNegatives)), pipeline.SinkFunc("out", write),
		pipeline.SourceFunc("in", numberSchema, func(_ context.Context, send func(arrow.Record) error) error {
			for i := int64(0); unbounded || i < limit; i++ {
				one := all.NewSlice(i%limit, i%limit+1)
				err := send(one)
				if one.Release(); err != nil {
					return err
				}
				*sent++
			}
			return nil
		})))
	job := pipeline.Job{Workers: 4, Nodes: []pipeline.Node{
		{Name: "in", Kind: "in", Settings: map[string]any{"unbounded": unbounded}},
		{Name: "numbers", Kind: "numbers", From: []string{"in"}},
		{Name: "out", Kind: "out", From: []string{"numbers"}},
	}}
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{})
	require.NoError(t, err)
	return plan.Start(t.Context())
}

func TestFunctionsAsNodesKeepTheOrder(t *testing.T) {
	var got []int64
	require.NoError(t, startFuncs(t, 300, false, new(int), func(_ context.Context, rec arrow.Record) error {
		got = append(got, numbersOf(rec)...)
		return nil
	}).Wait())
	require.Equal(t, upTo(300), got)
}

func TestADrainWritesAllThatAFunctionHasSent(t *testing.T) {
	var sent, written int
	began := make(chan struct{})
	run := startFuncs(t, 10, true, &sent, func(context.Context, arrow.Record) error {
		if written++; written == 1 {
			close(began)
		}
		return nil
	})
	<-began
	run.Drain()
	require.NoError(t, run.Wait())
	require.Equal(t, sent, written)
}

func TestASinkFunctionsErrorEndsTheJob(t *testing.T) {
	err := startFuncs(t, 10, true, new(int), func(context.Context, arrow.Record) error { return errNegative }).Wait()
	require.EqualError(t, err, `node "out": is negative`)
}
