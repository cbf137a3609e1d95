package masks

import (
	"sync"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

type scorer struct {
	name           string
	ensemble       *boost.Ensemble
	masks, windows int
	fillMasks      func(batch boost.Batch, start, rows int, s *scratch)
	scoreTrees     func(dst []float64, rows int, s *scratch)

	// idle is not a sync.Pool, which the collector empties, so that batches never allocate.
	mu   sync.Mutex
	idle []*scratch
}

// scratch is the memory that one call works in.
type scratch struct {
	masks    []plan.Mask
	numbers  []LeafNumbers
	ranks    Ranks
	sums32   []float32
	sums64   []float64
	column32 *[plan.BlockRows]float32
	column64 *[plan.BlockRows]float64
}

// New returns the scorer for an ensemble and its plan.
func New(name string, r *Routines, e *boost.Ensemble, p *plan.Plan) boost.Scorer {
	return &scorer{
		name: name, ensemble: e, masks: p.Masks, windows: p.Windows,
		fillMasks: newLadders(r, e.Inputs(), p.Ladders), scoreTrees: newTrees(r, e, p),
	}
}

func (k *scorer) Name() string { return k.name }

func (k *scorer) Margins(dst []float64, batch boost.Batch) error {
	if err := k.ensemble.Check(dst, batch); err != nil {
		return err
	}
	s := k.borrow()
	for start := 0; start < batch.Rows; start += plan.BlockRows {
		rows := min(plan.BlockRows, batch.Rows-start)
		k.fillMasks(batch, start, rows, s)
		k.scoreTrees(dst[start*k.ensemble.NumOutputs():], rows, s)
	}
	k.mu.Lock()
	k.idle = append(k.idle, s)
	k.mu.Unlock()
	return nil
}

// Close has nothing to wait for: a call in progress owns its scratch area.
func (k *scorer) Close() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.idle = nil
	return nil
}

func (k *scorer) borrow() *scratch {
	k.mu.Lock()
	last := len(k.idle) - 1
	if last < 0 {
		k.mu.Unlock()
		return k.newScratch()
	}
	s := k.idle[last]
	k.idle = k.idle[:last]
	k.mu.Unlock()
	return s
}

func (k *scorer) newScratch() *scratch {
	s := &scratch{masks: make([]plan.Mask, k.masks), numbers: make([]LeafNumbers, k.windows)}
	fill(s.masks[plan.All.Index()][:], 0xff)
	if k.ensemble.Inputs() == boost.Float32 {
		s.column32 = new([plan.BlockRows]float32)
	} else {
		s.column64 = new([plan.BlockRows]float64)
	}
	if sums := k.ensemble.NumOutputs() * sumsStride; k.ensemble.Sums() == boost.Float32 {
		s.sums32 = make([]float32, sums)
	} else {
		s.sums64 = make([]float64, sums)
	}
	return s
}
