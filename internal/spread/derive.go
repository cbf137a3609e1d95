package spread

import (
	"sync"

	"github.com/windrowml/windrow/boost"
)

// deriving scores an ensemble with a scorer for its core.
type deriving struct {
	boost.Scorer
	ensemble *boost.Ensemble
	// step is the number of rows derived at a time.
	step int

	calls sync.RWMutex // as in scorer
	idle  stock[boost.Deriver]
}

func newDeriving(e *boost.Ensemble, core boost.Scorer, mostValues int) *deriving {
	const block = 2 * fewestRows
	return &deriving{Scorer: core, ensemble: e, step: max(1, mostValues/max(1, e.NumDerived())/block) * block}
}

func (s *deriving) Margins(dst []float64, batch boost.Batch) error {
	if err := s.ensemble.Check(dst, batch); err != nil {
		return err
	}
	s.calls.RLock()
	defer s.calls.RUnlock()
	d := s.idle.take()
	if d == nil {
		d = s.ensemble.NewDeriver()
	}
	defer s.idle.put(d)
	defer d.Forget()
	outputs := s.ensemble.NumOutputs()
	for start := 0; start < batch.Rows; start += s.step {
		end := min(start+s.step, batch.Rows)
		if err := s.Scorer.Margins(dst[start*outputs:end*outputs], d.Derive(batch, start, end)); err != nil {
			return err
		}
	}
	s.ensemble.Finish(dst)
	return nil
}

func (s *deriving) Close() error {
	s.calls.Lock()
	defer s.calls.Unlock()
	s.idle.items = nil
	return s.Scorer.Close()
}

// stock holds idle work areas. It is not a sync.Pool, which the collector empties, so that batches never allocate.
type stock[T any] struct {
	mu    sync.Mutex
	items []*T
}

// take returns nil if there is none.
func (s *stock[T]) take() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.items) - 1
	if last < 0 {
		return nil
	}
	item := s.items[last]
	s.items = s.items[:last]
	return item
}

func (s *stock[T]) put(item *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, item)
}
