// Package trainer is the work of the train node: it runs a learner beside a job, and keeps it in step with a store.
//
// Workers only call [Trainer.Add], which copies rows into the window. One goroutine does the rest, a pass at a time:
// it follows the store, runs the learner's work, and publishes the decision. The lock is held only for the learner's
// quick methods, never during training or I/O. Whatever fails in a pass is logged and tried again later.
//
// There is no queue to fill up. Work always takes the window as it is then, so a trainer that falls behind learns
// from a sample of the stream. Which rows it misses does not depend on their labels, so the weights stay sound.
//
// Where a job has several copies, workers fill an [Outbox] instead, and each pass of the copy that leads begins by
// reading what all have [Gathered].
package trainer

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

const (
	// rest between passes keeps a stream of tiny batches from waking the goroutine for each.
	rest                    = 10 * time.Millisecond
	firstRetry, latestRetry = time.Second, time.Minute
	warnEvery               = time.Minute
)

// Settings are the node's, checked.
type Settings struct {
	Store *store.Store
	Poll  time.Duration
	Keep  int
	// Manual leaves promotion to a person.
	Manual bool
	// Interval is the longest time between checkpoints, or 0.
	Interval time.Duration
	// Imported, if set, becomes the first version of a store in which none serves. ImportedName is for its reason.
	Imported     *model.Model
	ImportedName string
	// Offsets says how far the sources have been read.
	Offsets func() []store.Offset
	// Resuming lists their partitions, unless each run reads them from the start.
	Resuming func() []pipeline.Position
	// Gathered, if set, takes the place of those two and of [Trainer.Add].
	Gathered *Gathered
	// Directory is where state is saved.
	Directory string
	Log       *slog.Logger
	Report    *observe.Reporter
}

// Trainer is safe for concurrent use.
type Trainer struct {
	Settings
	run func(*online.Work, context.Context) error

	mu      sync.Mutex
	learner *online.Learner
	// pending is a decision that the store has yet to take.
	pending *proposal
	// cursor is how far the learner has had the gathered rows. Only the background goroutine changes it.
	cursor membership.Cursor

	packs        packs
	wake         chan struct{}
	storeChanged atomic.Bool
	cancel       context.CancelFunc
	tasks        sync.WaitGroup

	// The rest is the background goroutine's while that runs.
	serving    store.Version
	checkedAt  time.Time
	startedAt  time.Time
	restored   bool
	replay     replay
	skipped    int64
	warnedAt   time.Time
	inputEnded bool
	led        bool
	leftOutAt  time.Time
}

// New returns a trainer that does nothing until [Trainer.Start].
func New(learner *online.Learner, s Settings) *Trainer {
	t := &Trainer{Settings: s, run: (*online.Work).Run, learner: learner, packs: packs{dir: s.Directory}, wake: make(chan struct{}, 1), cancel: func() {}}
	t.startedAt = time.Now()
	t.storeChanged.Store(true)
	return t
}

// Add hands rows to the learner, and returns those whose label it cannot use.
func (t *Trainer) Add(record arrow.Record) ([]online.Unusable, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nudge()
	return t.learner.Add(record)
}

// Stats returns the learner's counts.
func (t *Trainer) Stats() online.Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.learner.Stats()
}

func (t *Trainer) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

func (t *Trainer) nudge() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// Start begins to learn in the background. It looks at the store first, as rows that reach the learner before the
// serving model does count as seen by it, and may suggest another task.
func (t *Trainer) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	t.cancel, t.checkedAt = cancel, time.Now()
	t.Report.Learn(t.describe)
	if t.Gathered == nil {
		first, done := context.WithTimeout(ctx, startTimeout)
		_, _ = t.follow(first) // the first pass tries again, and logs the error
		done()
	}
	t.tasks.Go(func() { t.learn(ctx) })
	t.tasks.Go(func() {
		t.Store.Watch(ctx, t.Poll, func(state store.State, _ error) bool {
			t.reportVersions(state.Versions...)
			t.storeChanged.Store(true) // the state itself may be older than what the trainer has just published
			t.nudge()
			return true
		})
	})
}

// Stop abandons the work under way, which is due again after a restart.
func (t *Trainer) Stop() {
	t.cancel()
	t.tasks.Wait()
	last := t.describe()
	t.Report.Learn(func() observe.Learner { return last }) // which does not keep the window in memory
}

// End runs and publishes a last checkpoint, as no more rows will come. It follows [Trainer.Stop].
func (t *Trainer) End(ctx context.Context) error {
	t.inputEnded = true
	t.storeChanged.Store(true)
	err := t.pass(ctx)
	if err == nil && t.serving.Number == 0 && !t.Manual && t.leads() {
		t.Log.Warn("the input has ended, and the store has no model to serve", "rows", t.Stats().Rows)
	}
	return err
}

func (t *Trainer) learn(ctx context.Context) {
	clock := time.NewTicker(t.Poll)
	defer clock.Stop()
	for retry := firstRetry; ; {
		pause := rest
		if err := t.pass(ctx); err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			t.Report.HeldUp()
			t.Log.Error("learning is held up, and the serving model stays", "error", err, "retry_in", retry)
			pause, retry = retry, min(2*retry, latestRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		select {
		case <-ctx.Done():
			return
		case <-t.wake:
		case <-clock.C:
		}
	}
}

// pass does all that is due.
func (t *Trainer) pass(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("training panicked: %v", cause)
			t.Log.Debug("the panic's stack", "stack", string(debug.Stack()))
		}
	}()
	if !t.leads() {
		return nil
	}
	if inStep, err := t.follow(ctx); !inStep {
		return err
	}
	if t.Gathered != nil {
		if err := t.gather(ctx); err != nil {
			return err
		}
	} else if waits, err := t.awaitsReplay(); waits || err != nil {
		return err
	}
	// A decision that the store keeps failing on must not stop the next from taking its place. The error comes again below.
	_ = t.publish(ctx)
	if err := t.work(ctx); err != nil {
		return err
	}
	return t.publish(ctx)
}

// work runs what the learner has to do, and leaves its decision pending.
func (t *Trainer) work(ctx context.Context) error {
	var work *online.Work
	t.locked(func() {
		if t.inputEnded || t.Interval > 0 && time.Since(t.checkedAt) >= t.Interval {
			t.learner.RequestCheckpoint()
		}
		work = t.learner.Next()
	})
	if work == nil {
		return nil
	}
	offsets, began := t.offsets(), time.Now()
	defer t.warnIfBehind()
	defer t.locked(func() { // after a panic too, or no work would ever be due again
		if decision := t.learner.Finish(work); decision != nil {
			t.checkedAt = time.Now()
			t.pending = t.propose(decision, offsets, t.checkedAt.Sub(began))
		}
	})
	return t.run(work, ctx)
}

func (t *Trainer) warnIfBehind() {
	if stats := t.Stats(); stats.Skipped > t.skipped && (t.inputEnded || time.Since(t.warnedAt) >= warnEvery) {
		t.skipped, t.warnedAt = stats.Skipped, time.Now()
		t.Log.Warn("rows come faster than they are learnt from, so the learner samples the stream", "skipped", stats.Skipped, "of", stats.Kept)
	}
}
