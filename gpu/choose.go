package gpu

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/randmodel"
)

// Choice says which batches of one ensemble go to the CPU and which to the GPU.
type Choice struct {
	ensemble *boost.Ensemble
	cpu      boost.Scorer
	opts     Options
	device   string
	// fromRows is the smallest batch that goes to the GPU, or 0 if none does.
	fromRows int
	err      error
}

// Choose times an ensemble on a CPU scorer and on the GPU, at growing batch sizes, to find where
// the GPU starts to win. It picks the CPU if the GPU cannot be used, and holds no device memory
// once it returns.
func Choose(e *boost.Ensemble, cpu boost.Scorer, opts Options) Choice {
	c := Choice{ensemble: e, cpu: cpu, opts: opts}
	if private.Of(e).NeedsWalk() {
		return c
	}
	device, name, err := openNamed(e, opts)
	if err == nil {
		c.device = name
		c.fromRows, err = breakEven(e, func(batch boost.Batch) (bool, error) {
			onCPU, cpuErr := bestTime(cpu, e, batch)
			onGPU, gpuErr := bestTime(device, e, batch)
			return onGPU < onCPU, errors.Join(cpuErr, gpuErr)
		})
		err = errors.Join(err, device.Close())
	}
	if err != nil && !errors.Is(err, ErrNotBuilt) {
		c.fromRows, c.err = 0, err
	}
	return c
}

// breakEven returns the first batch size at which the GPU wins, or 0.
func breakEven(e *boost.Ensemble, gpuWins func(boost.Batch) (bool, error)) (int, error) {
	const fewestRows, mostRows, mostValues = 8, 1 << 16, 1 << 22
	largest := min(mostRows, max(fewestRows, mostValues/(e.NumFeatures()+e.NumOutputs())))
	batch := randmodel.EdgeRows(randmodel.Source(1), e, largest)
	for batch.Rows = fewestRows; batch.Rows <= largest; batch.Rows *= 2 {
		if wins, err := gpuWins(batch); wins || err != nil {
			return batch.Rows, err
		}
	}
	return 0, nil
}

// bestTime takes the best of a few calls, as the first is cold and any may be interrupted.
func bestTime(scorer boost.Scorer, e *boost.Ensemble, batch boost.Batch) (time.Duration, error) {
	const calls = 5
	dst, best := make([]float64, batch.Rows*e.NumOutputs()), time.Duration(1<<63-1)
	for range calls {
		start := time.Now()
		if err := scorer.Margins(dst, batch); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start))
	}
	return best, nil
}

// String describes the choice, such as "avx2 below 256 rows, else cuda on GPU 0 (Tesla T4)".
func (c Choice) String() string {
	switch {
	case c.err != nil:
		return fmt.Sprintf("%s, as the GPU cannot be used: %v", kernel.Describe(c.cpu), c.err)
	case c.fromRows > 0:
		return fmt.Sprintf("%s below %d rows, else cuda on %s", c.cpu.Name(), c.fromRows, c.device)
	case c.device != "":
		return fmt.Sprintf("%s, which was faster than %s", kernel.Describe(c.cpu), c.device)
	}
	return kernel.Describe(c.cpu)
}

// Open returns a scorer that follows the choice. If the GPU fails, now or later, it logs a warning
// and scores that batch and all later ones on the CPU. Closing it leaves the CPU scorer open.
func (c Choice) Open(log *slog.Logger) boost.Scorer {
	r := &router{ensemble: c.ensemble, cpu: c.cpu, fromRows: c.fromRows, log: log}
	err := c.err
	if c.fromRows > 0 {
		r.device, err = New(c.ensemble, c.opts)
	}
	if err != nil {
		r.giveUpDevice(err)
	}
	return r
}
