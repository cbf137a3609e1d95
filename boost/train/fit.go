package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/offload"
	"github.com/windrowml/windrow/internal/trees/team"
)

// Options are the inputs of [Fit] that are not settings.
type Options struct {
	Loss loss.Loss
	// Validation, if not nil, is scored after each round.
	Validation *boost.Dataset
	// From, if not nil, is an ensemble to add trees to, from any library. The result keeps its trees,
	// base, link and precisions.
	From *boost.Ensemble
	// Margins, if not nil, are those of From for the training rows, which then need not be scored.
	Margins []float64
	// Progress, if not nil, is called after each round.
	Progress func(Progress)
	// Device is where the trees are grown. It never changes the model.
	Device Device
}

// Device is the CPU, if it is zero, or comes from package gpu.
type Device = offload.Device

// Progress is the state of a run after a round.
type Progress struct {
	// Round counts from 1.
	Round, MaxRounds int
	// ValidationScore is by [Config.Metric], and NaN if there is no validation set.
	ValidationScore float64
}

// Result is a trained model, with how its run went.
type Result struct {
	Ensemble *boost.Ensemble
	// Importance is each feature's share of the gain of the splits that were added.
	Importance []float64
	// Rounds were run, and the model is that after BestRound. They differ only if
	// [Config.NeedsValidation]. Neither counts the rounds of [Options.From].
	Rounds, BestRound int
	Stop              Stop
	// ValidationScore is the model's, as in [Progress].
	ValidationScore float64
	// Device names what grew the last tree: "cpu", or such as "cuda on GPU 0 (Tesla T4)".
	Device string
	// Warnings are sentences for the user about a model that may not be what they meant.
	Warnings []string
}

// Stop says why training ended.
type Stop uint8

// The ends of a run that gives a model.
const (
	MaxRounds Stop = iota // the rounds ran out
	EarlyStop             // the validation score has stopped improving
	NoSplit               // no tree can be grown
	Diverged              // the margins grew without bound after the best round
)

func (s Stop) String() string {
	names := [...]string{"the rounds ran out", "the validation score stopped improving", "no tree can be grown", "the loss diverged"}
	if int(s) >= len(names) {
		return fmt.Sprintf("Stop(%d)", s)
	}
	return names[s]
}

// ErrDiverged is wrapped by the error of a run whose loss grew, and which has no earlier round to fall back on.
var ErrDiverged = errors.New("training diverged")

// Fit trains an ensemble. It returns finite leaves or an error, and changes none of its arguments.
// If ctx ends first, the error is that of ctx.
func Fit(ctx context.Context, c Config, data boost.Dataset, o Options) (*Result, error) {
	p, err := newProblem(c, data, o)
	if err != nil {
		return nil, err
	}
	t := team.New(threadsFor(c.Threads, &data))
	defer t.Close()
	r, err := newRun(ctx, t, p)
	if err != nil {
		return nil, err
	}
	defer r.builder.Close() // for a panic
	stop, err := r.boost(ctx)
	if err := cmp.Or(err, r.builder.Close()); err != nil {
		return nil, err
	}
	return r.finish(stop)
}

func threadsFor(wanted int, data *boost.Dataset) int {
	if wanted > 0 {
		return wanted
	}
	// With fewer values than this for each thread, a step is shorter than handing it over.
	const leastValues = 50_000
	values := data.Rows * len(data.Columns)
	for _, s := range data.Sparse {
		values += int(s.Starts[data.Rows] - s.Starts[0])
	}
	return min(max(values/leastValues, 1), runtime.GOMAXPROCS(0))
}
