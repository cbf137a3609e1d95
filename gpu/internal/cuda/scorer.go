//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"gorgonia.org/cu"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/layout"
	"github.com/windrowml/windrow/gpu/internal/queue"
)

const (
	// A lane's time goes mostly on packing rows, which takes a core.
	fewestLanes, mostLanes = 2, 8
	// laneBytes bounds a lane's device memory, so a model with many features gets shorter launches.
	laneBytes = 64 << 20
	// fewestRows is where a launch stops shrinking to fit the memory that is free.
	fewestRows = 64
)

// Scorer is a [boost.Scorer] on one device.
type Scorer struct {
	ensemble *boost.Ensemble
	device   device
	context  cu.CUContext
	program  *program
	lanes    []*lane
	maxRows  int
	queue    *queue.Queue
	serving  sync.WaitGroup
	close    func() error
}

// Open loads an ensemble onto a device. A launch takes up to maxRows rows, or fewer if memory is
// short, and waits for them no longer than mergeWait.
func Open(e *boost.Ensemble, deviceIndex, maxRows int, mergeWait time.Duration) (*Scorer, error) {
	device, err := findDevice(deviceIndex)
	if err != nil {
		return nil, err
	}
	model, err := layout.Compile(e, device.sharedBytes)
	if err != nil {
		return nil, err
	}
	s := &Scorer{ensemble: e, device: device}
	// The primary context is shared by the whole process, so two models run side by side in a swap.
	if s.context, err = device.handle.RetainPrimaryCtx(); err != nil {
		return nil, s.device.named(failed("opening the device", err))
	}
	err = withContext(s.context, func() error {
		if s.program = loadProgram(e, model); s.program.err != nil {
			return s.program.err
		}
		return s.addLanes(maxRows)
	})
	if err != nil {
		_ = s.release() // its failure would only repeat err
		return nil, s.device.named(err)
	}

	s.queue = queue.New(s.maxRows, mergeWait)
	for _, l := range s.lanes {
		s.serving.Go(func() {
			s.queue.Serve(func(pieces []queue.Piece, rows int) error {
				return s.device.named(l.score(s.context, pieces, rows))
			})
		})
	}
	s.close = sync.OnceValue(func() error {
		s.queue.Close()
		s.serving.Wait()
		return s.device.named(s.release())
	})
	return s, nil
}

// addLanes halves the size of a launch until the lanes' buffers fit.
func (s *Scorer) addLanes(maxRows int) error {
	p, laneCount := s.program, min(max(runtime.GOMAXPROCS(0), fewestLanes), mostLanes)
	rowBytes := p.inputBytes() + p.keyBytes() + p.marginBytes()
	for s.maxRows = min(maxRows, max(1, laneBytes/rowBytes)); ; s.maxRows /= 2 {
		var err error
		for err == nil && len(s.lanes) < laneCount {
			l := newLane(p, s.maxRows)
			s.lanes, err = append(s.lanes, l), l.err
		}
		if !errors.Is(err, cu.OutOfMemory) {
			return err
		}
		if s.maxRows <= fewestRows {
			return fmt.Errorf("no room for batches of even %d rows: %w", s.maxRows, err)
		}
		if err := s.releaseLanes(); err != nil {
			return err
		}
	}
}

func (s *Scorer) releaseLanes() (first error) {
	for _, l := range s.lanes {
		first = cmp.Or(first, l.release())
	}
	s.lanes = nil
	return first
}

func (s *Scorer) release() error {
	var err error
	if s.program != nil {
		err = withContext(s.context, func() error { return cmp.Or(s.releaseLanes(), s.program.release()) })
	}
	return cmp.Or(err, releaseContext(s.device, s.context))
}

// Name implements [boost.Scorer].
func (s *Scorer) Name() string { return "cuda" }

// Device names the GPU, such as "GPU 0 (Tesla T4)".
func (s *Scorer) Device() string { return s.device.label }

// Margins implements [boost.Scorer].
func (s *Scorer) Margins(dst []float64, batch boost.Batch) error {
	if err := s.ensemble.Check(dst, batch); err != nil {
		return err
	}
	return s.queue.Score(dst, batch)
}

// Close implements [boost.Scorer].
func (s *Scorer) Close() error { return s.close() }
