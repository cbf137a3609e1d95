package pipeline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
)

// NoTime stands for a time that is not known.
const NoTime int64 = math.MinInt64

// Joiner is the [Processor] of an operator that has a [TypeInput] setting.
type Joiner interface {
	// Join is called in place of Process, on the same terms. The parts of a [Splitter] must hold their records.
	Join(ctx context.Context, in Arrival) (arrow.Record, error)
}

// Arrival is all that one chunk brings to a [Joiner]. It is borrowed.
type Arrival struct {
	// Source is the name of the node that made the chunk: a source, or else an [Emitter].
	Source    string
	Partition Partition
	// Inputs are the main input, and then one for each [TypeInput] setting, in the order of [Kind.Fields].
	Inputs []Batch
}

// Batch is the rows of one input.
type Batch struct {
	// Record is nil if there are none.
	Record arrow.Record
	// Times is as in [Dater], for an input that is [Input.Timed]. Otherwise it is empty.
	Times []int64
}

// Input reads a [TypeInput], in a plan function or later. One that is not set has no Schema.
func (c *Config) Input(name string) Input {
	setting[[]string](c, name, TypeInput)
	return c.scope.inputs[name]
}

// Upstream returns the settings of each node of a kind through which the rows may have come.
func (in Input) Upstream(kind string) (settings []*Config) {
	for _, n := range in.upstream {
		if n.Kind == kind {
			settings = append(settings, n.cfg)
		}
	}
	return settings
}

func (f Field) isInput() bool { return f.Type == TypeInput }

func (n *planNode) inputSettings() (names []string) {
	if n.kind == nil {
		return nil
	}
	for _, f := range n.kind.Fields {
		if f.isInput() {
			names = append(names, f.Name)
		}
	}
	return names
}

func (n *planNode) inputPlace(setting string) place {
	if setting == "" {
		return n.place().in(keyFrom)
	}
	return n.place().in(n.Kind, setting)
}

// planInputs settles every input, and returns the main one.
func (n *planNode) planInputs(found *problems) (main Input, ok bool) {
	main, ok = n.input("", found)
	inputs, resumes := map[string]Input{"": main}, main.Resumes
	for _, setting := range n.inputSettings() {
		in, planned := n.input(setting, found)
		inputs[setting], ok, resumes = in, ok && planned, resumes || in.Resumes
	}
	if !ok || n.broken {
		return main, false
	}
	s := n.cfg.scope
	s.inputs, s.sources, s.keepsState = inputs, map[string][]*planNode{}, resumes && s.stateDir != ""
	for _, e := range n.inputs {
		e.schema = inputs[e.setting].Schema
		s.sources[e.setting] = union(s.sources[e.setting], e.from.sources())
	}
	return main, true
}

// sources returns the sources whose rows can reach the node.
func (n *planNode) sources() (sources []*planNode) {
	if n.isSource() {
		return []*planNode{n}
	}
	for _, e := range n.inputs {
		sources = union(sources, n.cfg.scope.sources[e.setting])
	}
	return sources
}

func union(a, b []*planNode) []*planNode {
	a = slices.Concat(a, b)
	slices.SortFunc(a, func(x, y *planNode) int { return x.index - y.index })
	return slices.Compact(a)
}

// outflow returns what leaves an operator that has been planned.
func (n *planNode) outflow(main Input) Input {
	out := main
	out.Schema = n.operator.Schema
	out.Timed = main.Timed && len(n.cfg.scope.inputs) == 1 && n.operator.EmitEvery == 0
	for _, in := range n.cfg.scope.inputs {
		out.Unbounded, out.Resumes = out.Unbounded || in.Unbounded, out.Resumes || in.Resumes
	}
	return out
}

// input merges what the edges of one input give. It is false if one of them could not be planned, or they disagree.
func (n *planNode) input(setting string, found *problems) (Input, bool) {
	in, at := Input{Timed: true}, n.inputPlace(setting)
	var first string
	for _, e := range n.inputs {
		if e.setting != setting {
			continue
		}
		up := e.from
		schema, name := up.schemaOf(e.output), "node "+quote(e.name())
		switch {
		case e.deadLetters:
			schema, name = deadLetterSchema, "the dead letters of "+quote(up.Name)
		case !up.planned:
			return in, false
		case schema == nil:
			found.addf(at.in(e.name()), "%s: %w", cmp.Or(setting, keyFrom), up.noSuchOutput(e.output))
			return in, false
		case in.Unread == nil:
			in.Unread = up.flow.Unread
		}
		if in.Schema == nil {
			in.Schema, first = schema, name
		} else if difference := schemaDifference(in.Schema, schema); difference != "" {
			found.addf(at, "%s and %s must have the same columns to be merged: %s", first, name, difference)
			return in, false
		}
		in.Schema = nullableInEither(in.Schema, schema)
		in.Unbounded = in.Unbounded || up.flow.Unbounded
		in.Resumes = in.Resumes || up.flow.Resumes
		if up.isSource() && !up.flow.Resumes && !up.flow.Unbounded {
			in.Reread = cmp.Or(in.Reread, up.Name)
		} else if len(up.inputSettings()) == 0 {
			in.Reread = cmp.Or(in.Reread, up.flow.Reread)
		}
		in.upstream = union(in.upstream, append([]*planNode{up}, up.flow.upstream...))
		in.Timed = in.Timed && up.flow.Timed && !e.deadLetters
	}
	return in, in.Schema != nil || n.isSource() || setting != ""
}

// join is visit for a node with several inputs.
func (w *worker) join(t *task, n *runNode) error {
	s := &w.stages[n.index]
	defer s.clearInbox()
	var count int64
	for i, setting := range n.settings {
		var inbox []batch
		for _, e := range n.inputs {
			if e.setting == setting {
				inbox = append(inbox, s.inbox[e.slot])
			}
		}
		in, err := w.order.merge(w.run.plan.env.Allocator, inbox)
		if err != nil {
			return n.wrap(t.locate(err))
		}
		s.joined[i] = Batch{Record: in.rec, Times: s.joined[i].Times[:0]}
		if in.rec == nil {
			continue
		}
		defer in.rec.Release()
		if count += in.rec.NumRows(); n.cfg.scope.inputs[setting].Timed {
			s.joined[i].Times = w.timesAt(t, in.places, s.joined[i].Times)
		}
	}
	if count == 0 {
		return nil
	}
	if err := w.admit(t, n, count); err != nil {
		return err
	}
	defer w.meter.Charge(n.index)
	if err := w.enter(t, n, nil, s.joined...); err != nil {
		return n.wrap(t.locate(err))
	}
	out, err := s.processor.(Joiner).Join(w.run.ctx, Arrival{Source: t.source.Name, Partition: t.chunk.Partition, Inputs: s.joined})
	if err != nil {
		return n.wrap(t.locate(err))
	}
	return w.emitAll(n, batch{}, Part{Record: out})
}

// timesAt appends the times of the rows at some places. A row that an operator did not trace gets the chunk's last.
func (w *worker) timesAt(t *task, places []int32, to []int64) []int64 {
	w.times = w.times[:0]
	if dater, ok := w.stages[t.source.index].decoder.(Dater); ok {
		w.times = dater.Times(w.times)
	}
	if len(w.times) == 0 {
		w.times = append(w.times, NoTime)
	}
	for _, place := range places {
		to = append(to, w.times[min(int(place), len(w.times)-1)])
	}
	return to
}
