package online

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model"
)

// Learner keeps the window and what has been learnt from it. It is not safe for concurrent use.
type Learner struct{ holder }

type holder = private.Holder[*learner]

// learner is behind a [Learner], so that its fields, which are exported for JSON, stay out of the API. Its exported
// methods are for a backtest, which scores in line and reaches them through [private.Of].
type learner struct {
	config Config
	// columns has the place in the input of each column of schema, which is the window's.
	schema      *arrow.Schema
	columns     []int
	labelColumn int
	readLabel   func(arrow.Array, int) label
	hasher      *keyhash.Hasher

	intake
	window window
	progress
	// requested asks for a checkpoint, and busy is the work under way.
	requested bool
	busy      *work
	// known spares the next work from scoring rows again. It changes no result, and is not saved.
	known []scoredRun
}

// New returns a learner for records of a schema, with nothing serving.
func New(schema *arrow.Schema, c Config) (*Learner, error) {
	l, err := newLearner(schema, c)
	if err != nil {
		return nil, err
	}
	return &Learner{private.Hold(l)}, nil
}

// Add takes rows in the order in which their labels became known. It copies what it keeps, and
// returns the rows that it had to leave out.
func (l *Learner) Add(record arrow.Record) ([]Unusable, error) {
	return private.Of(l).AddScored(record, nil, nil)
}

// Serve says which model is serving: an imported one to start from, one that a [Decision] proposed,
// the result of a rollback, or nil for none. Candidates must beat it, and cheap learning starts again from it.
// Naming the same model again changes nothing, and so does an error.
//
// A model from elsewhere is taken to have seen every row so far.
func (l *Learner) Serve(m *model.Model) error { return private.Of(l).serve(m) }

// RequestCheckpoint makes the next work run a checkpoint, if enough rows have come since the last.
// It is for a caller's clock, or the end of its input.
func (l *Learner) RequestCheckpoint() { private.Of(l).requested = true }

// Work is the slow part of learning from the rows that were in the window when [Learner.Next] made it.
type Work struct{ work *work }

// Next returns the work that is due, or nil if there is none or some is under way. Each must be passed to
// [Learner.Finish]. One work catches up with all the rows so far, however many they are.
func (l *Learner) Next() *Work {
	if w := private.Of(l).next(); w != nil {
		return &Work{w}
	}
	return nil
}

// Run does the work. It touches nothing of the learner's, and may run on any goroutine. A candidate that cannot
// be trained is no error, but a refusal.
func (w *Work) Run(ctx context.Context) error { return w.work.run(ctx) }

// Finish takes in a work's results, and returns its checkpoint's decision, or nil if it had none. If the work
// did not run to its end, or another model has begun to serve meanwhile, it is dropped and is due again.
func (l *Learner) Finish(w *Work) *Decision {
	if w == nil || w.work == nil {
		return nil
	}
	return private.Of(l).finish(w.work)
}

// Step runs the work that is due in line, and returns what [Learner.Finish] does.
func (l *Learner) Step(ctx context.Context) (*Decision, error) {
	w := l.Next()
	if w == nil {
		return nil, nil
	}
	err := w.Run(ctx)
	return l.Finish(w), err
}

// Stats returns the counts as of the last call of [Learner.Add] or [Learner.Finish].
func (l *Learner) Stats() Stats { return private.Of(l).stats() }

// State returns the learner's state. Its time goes with the rows and models that are new since the last call.
func (l *Learner) State() (State, error) { return private.Of(l).state() }

// Restore gives a new learner a [State], of which load returns a part by its name. With the same settings it
// goes on exactly as the one that was saved; they may also differ. An error changes nothing.
func (l *Learner) Restore(saved []byte, load func(name string) ([]byte, error)) error {
	return private.Of(l).restore(saved, load)
}
