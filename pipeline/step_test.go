package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

var (
	numberSchema = arrow.NewSchema([]arrow.Field{int64Field("n")}, nil)
	errNegative  = errors.New("is negative")
)

func numberRecord(t *testing.T, values ...int64) arrow.Record {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	builder := array.NewRecordBuilder(mem, numberSchema)
	defer builder.Release()
	builder.Field(0).(*array.Int64Builder).AppendValues(values, nil)
	rec := builder.NewRecord()
	t.Cleanup(func() {
		rec.Release()
		mem.AssertSize(t, 0)
	})
	return rec
}

func numbersOf(rec arrow.Record) []int64 { return rec.Column(0).(*array.Int64).Int64Values() }

func numberKind(open func(context.Context) (pipeline.Operator, error)) pipeline.Kind {
	return pipeline.Kind{Name: "numbers", PlanOperator: func(_ context.Context, _ *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
		return pipeline.OperatorPlan{Schema: in.Schema, Open: open}, nil
	}}
}

func openNumberStep(t *testing.T, stateDir string, open func(context.Context) (pipeline.Operator, error)) *pipeline.Step {
	step, err := pipeline.OpenStep(t.Context(), numberKind(open), pipeline.StepOptions{Schema: numberSchema, StateDir: stateDir, Workers: 2})
	require.NoError(t, err)
	return step
}

func refuseNegatives(_ context.Context, in arrow.Record) (arrow.Record, error) {
	if row := slices.IndexFunc(numbersOf(in), func(n int64) bool { return n < 0 }); row >= 0 {
		return nil, &pipeline.RowError{Row: row, Err: errNegative}
	}
	in.Retain()
	return in, nil
}

func TestAStepFindsEveryRefusedRowWithoutQuadraticWork(t *testing.T) {
	const count = 1024
	r, seen := rand.New(rand.NewPCG(1, 1)), 0
	step := openNumberStep(t, "", pipeline.Stateless(func(ctx context.Context, in arrow.Record) (arrow.Record, error) {
		seen += int(in.NumRows())
		return refuseNegatives(ctx, in)
	}))
	defer step.Close()
	for _, badShare := range []float64{0, 0.002, 0.5, 1} {
		var values, good []int64
		var origins []int32
		var failed []pipeline.RowError
		for row := range count {
			if r.Float64() < badShare {
				values, failed = append(values, -1), append(failed, pipeline.RowError{Row: row, Err: errNegative})
			} else {
				values, good, origins = append(values, int64(row)), append(good, int64(row)), append(origins, int32(row))
			}
		}
		seen = 0
		result, err := step.Process(t.Context(), numberRecord(t, values...))
		require.NoError(t, err)
		require.Equal(t, failed, result.Failed)
		require.Equal(t, origins, result.Origins)
		if good != nil {
			require.Equal(t, good, numbersOf(result.Record))
		}
		result.Release()
		require.LessOrEqual(t, seen, count*(bits.Len(count)+1))
	}
	stats := step.Stats()
	require.Equal(t, []int64{4 * count, 4*count - stats.Rejected}, []int64{stats.RowsIn, stats.RowsOut})
}

// adder keeps the sum of its rows, with no lock. It fails, or panics, after taking some of a batch.
type adder struct {
	sum     int64
	saveErr error
}

func (a *adder) open(context.Context) (pipeline.Operator, error) { return a, nil }
func (a *adder) NewProcessor() (pipeline.Processor, error) {
	return struct{ pipeline.Processor }{a}, nil
}
func (a *adder) Close() error { return nil }

func (a *adder) SaveState(context.Context) ([]byte, error) {
	return fmt.Append(nil, a.sum), a.saveErr
}

func (a *adder) RestoreState(_ context.Context, state []byte) (err error) {
	a.sum, err = strconv.ParseInt(string(state), 10, 64)
	return err
}

func (a *adder) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	for row, n := range numbersOf(in) {
		if n == 0 {
			panic("zero")
		} else if n < 0 {
			return nil, &pipeline.RowError{Row: row, Err: errNegative}
		}
		a.sum += n
	}
	return nil, nil
}

func restoredSum(t *testing.T, stateDir string) int64 {
	var a adder
	require.NoError(t, openNumberStep(t, stateDir, a.open).Close())
	return a.sum
}

func TestAStepsStateCountsEachBatchOnceWhateverOverlaps(t *testing.T) {
	dir, one := t.TempDir(), numberRecord(t, 1)
	step := openNumberStep(t, dir, new(adder).open)
	_, err := pipeline.OpenStep(t.Context(), numberKind(new(adder).open), pipeline.StepOptions{Schema: numberSchema, StateDir: dir})
	require.ErrorContains(t, err, "state_dir", "the directory is locked")

	var callers sync.WaitGroup
	taken := make(chan struct{}, 400)
	for range 4 {
		callers.Go(func() {
			for range 100 {
				if _, err := step.Process(t.Context(), one); err != nil {
					assert.ErrorIs(t, err, pipeline.ErrClosed)
					return
				}
				taken <- struct{}{}
			}
		})
	}
	<-taken
	require.NoError(t, step.Checkpoint(t.Context()))
	require.NoError(t, step.Close())
	callers.Wait()
	require.EqualValues(t, 1+len(taken), restoredSum(t, dir))
	require.ErrorIs(t, step.Checkpoint(t.Context()), pipeline.ErrClosed)
	require.NoError(t, step.Close())
}

func TestAStepNeverSavesStateThatIsInDoubt(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, *pipeline.Step, *adder){
		"error": func(t *testing.T, step *pipeline.Step, _ *adder) {
			_, err := step.Process(t.Context(), numberRecord(t, 10, -1))
			require.ErrorIs(t, err, errNegative)
		},
		"panic": func(t *testing.T, step *pipeline.Step, _ *adder) {
			require.Panics(t, func() { _, _ = step.Process(t.Context(), numberRecord(t, 10, 0)) })
		},
		"failed save": func(t *testing.T, step *pipeline.Step, a *adder) {
			_, err := step.Process(t.Context(), numberRecord(t, 10))
			require.NoError(t, err)
			a.saveErr = errors.New("the disk is full")
			require.ErrorIs(t, step.Checkpoint(t.Context()), a.saveErr)
			a.saveErr = nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, a := t.TempDir(), new(adder)
			step := openNumberStep(t, dir, a.open)
			_, err := step.Process(t.Context(), numberRecord(t, 1, 2))
			require.NoError(t, err)
			require.NoError(t, step.Checkpoint(t.Context()))
			spoil(t, step, a)
			_, err = step.Process(t.Context(), numberRecord(t, 1))
			require.Error(t, err)
			require.Error(t, step.Checkpoint(t.Context()))
			require.Error(t, step.Close())
			require.EqualValues(t, 3, restoredSum(t, dir))
		})
	}
}

func TestAStepRefusesWhatItCannotRun(t *testing.T) {
	kind := numberKind(pipeline.Stateless(refuseNegatives))
	open := func(kind pipeline.Kind, options pipeline.StepOptions) error {
		_, err := pipeline.OpenStep(t.Context(), kind, options)
		return err
	}
	require.EqualError(t, open(pipeline.SinkFunc("out", nil), pipeline.StepOptions{}), `node kind "out" is not an operator`)
	require.EqualError(t, open(kind, pipeline.StepOptions{}), "a step needs a Schema, or else Infer")
	var jobError *pipeline.JobError
	require.ErrorAs(t, open(kind, pipeline.StepOptions{Name: "mine", Schema: numberSchema, Settings: map[string]any{"typo": 1}}), &jobError)
	require.EqualError(t, jobError, `node "mine": unknown setting "typo"; there are none`)
	failing := numberKind(func(context.Context) (pipeline.Operator, error) { return nil, errNegative })
	require.ErrorIs(t, open(failing, pipeline.StepOptions{Schema: numberSchema}), errNegative)
	cancelled, cancel := context.WithCancel(t.Context())
	_, err := pipeline.OpenStep(cancelled, numberKind(func(context.Context) (pipeline.Operator, error) {
		cancel()
		return new(adder), nil
	}), pipeline.StepOptions{Schema: numberSchema})
	require.ErrorIs(t, err, context.Canceled)

	step, one := openNumberStep(t, "", pipeline.Stateless(refuseNegatives)), numberRecord(t, 1)
	defer step.Close()
	other := array.NewRecord(arrow.NewSchema([]arrow.Field{int64Field("m")}, nil), one.Columns(), 1)
	defer other.Release()
	_, err = step.Process(t.Context(), other)
	require.ErrorContains(t, err, `column 1 is "n" (int64) in one and "m" (int64) in the other`)
	_, err = step.Process(cancelled, one)
	require.ErrorIs(t, err, context.Canceled)
	result, err := step.Process(t.Context(), one)
	require.NoError(t, err, "neither harms the step")
	result.Release()
}
