package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
)

// ErrClosed is the error of a [Step] that is used after Close or Finish.
var ErrClosed = errors.New("the step is closed")

// StepOptions describe a [Step]. One of Schema and Infer is required.
type StepOptions struct {
	// Name names the node in errors, logs and saved state. Empty means the name of its kind.
	Name string
	// Settings are as in [Node].
	Settings map[string]any
	// Schema is that of every batch.
	Schema *arrow.Schema
	// Infer gives the schema if Schema is nil. It gets the columns that the operator will read; see [Config.Wanted].
	Infer func(wanted []arrow.Field) (*arrow.Schema, error)
	// Dir is where relative paths start. Empty means the working directory.
	Dir string
	// StateDir, if set, is where [Step.Checkpoint] saves the operator's state, and [OpenStep] finds it again.
	// It serves one step, and is locked while that is open.
	StateDir string
	// Workers is the most calls of Process that run side by side. Zero means one for each CPU.
	Workers int
	Env     Env
}

// Step is one operator that runs in its caller's loop, with no job around it. Its background work, such as following a
// model store or training, goes on until it is closed.
//
// All methods may be called from any goroutine. An operator with state takes one batch at a time, so a caller that cares
// for their order sends them one after the other.
type Step struct {
	run     *attempt
	node    *runNode
	workers []*worker
	idle    chan *worker

	saving sync.Mutex // keeps checkpoints and closing apart; it is taken before using
	// using is held to read by batches that may overlap, and to write by all else that touches the operator.
	using sync.RWMutex
	// refusal is ErrClosed, or the failure that has left the state in doubt.
	refusal error
}

// OpenStep checks the settings against the schema, opens the operator and restores its state. The context lasts only
// for the call. Wrong settings give a [*JobError]. An operator that has several inputs, or gives rows by the clock,
// needs a [Job].
func OpenStep(ctx context.Context, kind Kind, options StepOptions) (*Step, error) {
	plan, err := planStep(ctx, kind, options)
	if err != nil {
		return nil, err
	}
	s := &Step{run: newAttempt(context.WithoutCancel(ctx), plan), idle: make(chan *worker, plan.workers)}
	s.node = s.run.nodes[len(s.run.nodes)-1]
	s.run.recorder.Begin(plan.graph(func() Stats { return s.run.stats(Stats{}) }))
	opened := context.AfterFunc(ctx, s.run.drain)
	s.workers, err = s.run.open()
	if !opened() { // its background work has been told to stop
		err = cmp.Or(err, ctx.Err())
	}
	if err != nil {
		return nil, errors.Join(err, s.release())
	}
	for _, w := range s.workers {
		s.idle <- w
	}
	return s, nil
}

// callerName is that of the source that stands for a step's caller. No node of a job file is likely to have it.
const callerName = "(caller)"

// planStep plans a job of two nodes, so that a step is checked, opened and saved by the same code as a job.
func planStep(ctx context.Context, kind Kind, o StepOptions) (*Plan, error) {
	planOperator := kind.PlanOperator
	if planOperator == nil {
		return nil, fmt.Errorf("node kind %q is not an operator", kind.Name)
	}
	if slices.ContainsFunc(kind.Fields, Field.isInput) {
		return nil, fmt.Errorf("a %s has several inputs, so it runs only in a job", kind.Name)
	}
	if o.Schema == nil && o.Infer == nil {
		return nil, errors.New("a step needs a Schema, or else Infer")
	}
	kind.Terminal = true
	kind.PlanOperator = func(ctx context.Context, cfg *Config, in Input) (OperatorPlan, error) {
		cfg.scope.allRead = true
		planned, err := planOperator(ctx, cfg, in)
		if err == nil && planned.EmitEvery > 0 {
			err = fmt.Errorf("a %s gives rows by the clock, so it runs only in a job", kind.Name)
		}
		outputs := planned.Outputs
		planned.Outputs = nil
		for _, output := range outputs {
			output.Optional = true
			planned.Outputs = append(planned.Outputs, output)
		}
		return planned, err
	}
	registry := NewRegistry()
	if err := registry.Add(kind, o.callerKind()); err != nil {
		return nil, err
	}
	name := cmp.Or(o.Name, kind.Name)
	job := Job{Name: name, Dir: o.Dir, StateDir: o.StateDir, Workers: cmp.Or(o.Workers, min(runtime.GOMAXPROCS(0), maxWorkers)), Nodes: []Node{
		{Name: callerName, Kind: callerName},
		{Name: name, Kind: kind.Name, From: []string{callerName}, Settings: o.Settings},
	}}
	return job.Plan(ctx, registry, o.Env)
}

func (o StepOptions) callerKind() Kind {
	return Kind{Name: callerName, PlanSource: func(_ context.Context, cfg *Config) (plan SourcePlan, err error) {
		plan = SourcePlan{Schema: o.Schema, Unbounded: true, Resumes: o.StateDir != "",
			Open: func(context.Context) (Source, error) { return funcSource{}, nil }} // it is never read
		if plan.Schema == nil {
			plan.Schema, err = o.Infer(cfg.Wanted())
		}
		return plan, err
	}}
}

// InputSchema returns the schema that batches must have.
func (s *Step) InputSchema() *arrow.Schema { return s.run.nodes[0].flow.Schema }

// Schema returns that of [Result.Record], or nil if the operator has no main output.
func (s *Step) Schema() *arrow.Schema { return s.node.flow.Schema }

// Stats returns the counts so far.
func (s *Step) Stats() NodeStats { return s.run.stats(Stats{}).Nodes[s.node.index] }

// Checkpoint returns once the state after every finished call of Process is safe in [StepOptions.StateDir]. Call it
// before you acknowledge those batches. It does nothing without that directory, or for an operator without state.
func (s *Step) Checkpoint(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	s.using.Lock()
	c, err := s.takeCut()
	s.using.Unlock()
	if err != nil {
		return err
	}
	if err = s.store(c); err != nil {
		s.using.Lock()
		defer s.using.Unlock()
		s.refusal = err // the cut's changes would be missing from the next
	}
	return err
}

func (s *Step) takeCut() (c cut, err error) {
	if s.refusal == nil {
		c, s.refusal = s.run.takeCut()
	}
	return c, s.refusal
}

func (s *Step) store(c cut) error {
	if err := s.run.commit(c); err != nil {
		return err
	}
	return s.run.onDisk(c, DiskState.DropOldState)
}

// Close waits for the batches under way, stops the background work, takes a last checkpoint and frees the operator.
// Closing again does nothing.
func (s *Step) Close() error { return s.end(context.Background(), Stop) }

// Finish is Close for an input that has ended for good, so that train, for one, first learns from the last rows.
func (s *Step) Finish(ctx context.Context) error { return s.end(ctx, End) }

func (s *Step) end(ctx context.Context, at Moment) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.using.Lock()
	defer s.using.Unlock()
	if errors.Is(s.refusal, ErrClosed) {
		return nil
	}
	if s.refusal == nil && s.node.emits {
		s.run.nodes[0].reached.ended.Store(at == End)
		s.refusal = s.node.wrap(s.emitLast(ctx, at))
	}
	c, err := s.takeCut()
	if err == nil {
		err = s.store(c)
	}
	s.run.committed, s.refusal = err == nil, ErrClosed
	return errors.Join(err, s.release())
}

func (s *Step) emitLast(ctx context.Context, at Moment) error {
	s.run.emitted.Store(true)
	for more := true; more; {
		processor, err := s.enter(s.workers[0])
		if err != nil {
			return err
		}
		var rec arrow.Record
		if rec, more, err = processor.(Emitter).Emit(ctx, at); err != nil {
			return err
		}
		result, err := s.collect(processor, nil, Part{Record: rec})
		left := result.Record != nil || len(result.Outputs) > 0
		if result.Release(); left || err != nil {
			return cmp.Or(err, errors.New("it gives rows when its input ends, so it runs only in a job"))
		}
	}
	return nil
}

func (s *Step) release() error {
	s.run.cancel(errEnded)
	s.run.close(s.workers)
	return s.run.err()
}
