package gpu

import (
	"log/slog"
	"sync/atomic"

	"github.com/windrowml/windrow/boost"
)

// router sends large batches to a device and the rest to the CPU. Both give the same bits, so the
// route never shows in a score.
type router struct {
	ensemble    *boost.Ensemble
	cpu, device boost.Scorer // device is nil if it was not opened
	fromRows    int
	log         *slog.Logger
	gaveUp      atomic.Bool
}

func (r *router) usesDevice() bool { return r.device != nil && !r.gaveUp.Load() }

func (r *router) Name() string {
	if r.usesDevice() {
		return r.cpu.Name() + "+" + r.device.Name()
	}
	return r.cpu.Name()
}

func (r *router) Margins(dst []float64, batch boost.Batch) error {
	if r.usesDevice() && batch.Rows >= r.fromRows {
		// A bad batch is the caller's fault, and no reason to give up the device.
		if err := r.ensemble.Check(dst, batch); err != nil {
			return err
		}
		err := r.device.Margins(dst, batch)
		if err == nil {
			return nil
		}
		r.giveUpDevice(err)
	}
	return r.cpu.Margins(dst, batch)
}

func (r *router) giveUpDevice(cause error) {
	if r.gaveUp.Swap(true) {
		return
	}
	r.log.Warn("the GPU failed; scoring on the CPU from now on", "kernel", r.cpu.Name(), "cause", cause)
	if r.device != nil {
		_ = r.device.Close() // a lost device fails this too, for the cause just logged
	}
}

func (r *router) Close() error {
	if r.usesDevice() {
		return r.device.Close()
	}
	return nil
}
