package linear

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Stop says why training ended.
type Stop uint8

// The ends of a run that gives a model.
const (
	MaxEpochs Stop = iota // the epochs ran out first
	Solved                // the slope, or the objective itself, is next to nothing
	Stalled               // the objective has stopped changing
	EarlyStop             // the validation loss has stopped falling
)

var stopNames = [...]string{"reached max_epochs", "solved", "stalled", "stopped early"}

func (s Stop) String() string {
	if int(s) >= len(stopNames) {
		return fmt.Sprintf("Stop(%d)", s)
	}
	return stopNames[s]
}

// ErrDiverged is wrapped by the error of a run whose loss grew without bound.
var ErrDiverged = errors.New("training diverged")

const (
	// negligible is the size of an objective that has nothing left to gain.
	negligible = 1e-12
	// onCorner is the size of a coordinate that counts as 0 under L1.
	onCorner = 1e-6
	// stallChanges is how many small changes in a row make a stall.
	stallChanges = 5
	// widest caps the count of coordinates that excuses a longer slope. Without it, a model of
	// many thousand words would count as solved before it had learnt anything.
	widest = 100
)

// convergence decides when a run has nothing left to gain.
type convergence struct {
	tolerance float64
	recorded  []float64
	slope     []float64
}

func (c *convergence) record(objective float64) { c.recorded = append(c.recorded, objective) }

// test returns MaxEpochs if the run should go on.
func (c *convergence) test(p *problem, at *point) Stop {
	p.measure(at)
	p.slope(resize(&c.slope, p.size()), at, onCorner)
	last := len(c.recorded) - 1
	if floats.Norm(c.slope, 2)/float64(min(p.size(), widest)) < c.tolerance || last >= 0 && math.Abs(c.recorded[last]) < negligible {
		return Solved
	}
	if last < stallChanges {
		return MaxEpochs
	}
	for i := last - stallChanges + 1; i <= last; i++ {
		if !(math.Abs(c.recorded[i-1]-c.recorded[i]) < c.tolerance*math.Abs(c.recorded[i-1])) {
			return MaxEpochs
		}
	}
	return Stalled
}
