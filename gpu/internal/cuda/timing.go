//go:build cuda

package cuda

import (
	"cmp"
	"time"

	"gorgonia.org/cu"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/queue"
)

// TimeKernels returns the mean time, by the device's clock, that both kernels take for a batch
// that is already on the device. It repeats them for at least a given time. The scorer must be open.
func (s *Scorer) TimeKernels(batch boost.Batch, atLeast time.Duration) (time.Duration, error) {
	var total time.Duration
	repeats := 1
	err := withContext(s.context, func() error {
		l := newLane(s.program, batch.Rows)
		start, end := l.event(cu.DefaultEvent), l.event(cu.DefaultEvent)
		step := func(f func() error) { l.acquire("timing the kernels", f, nil) }
		step(func() error { return l.copyIn([]queue.Piece{{Columns: batch.Columns, Rows: batch.Rows}}, batch.Rows) })
		for ; l.err == nil; repeats *= 2 {
			step(func() error { return start.Record(l.stream) })
			for range repeats {
				step(func() error { return l.launch(batch.Rows) })
			}
			step(func() error { return end.Record(l.stream) })
			step(end.Synchronize)
			step(func() error {
				milliseconds, err := start.Elapsed(end)
				total = time.Duration(milliseconds * float64(time.Millisecond))
				return err
			})
			if total >= atLeast {
				break
			}
		}
		return cmp.Or(l.err, l.release())
	})
	return total / time.Duration(repeats), s.device.named(err)
}
