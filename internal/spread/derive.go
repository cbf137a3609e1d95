package spread

import (
	"sync"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/reuse"
)

// deriving scores an ensemble with a scorer for its core.
type deriving struct {
	boost.Scorer
	ensemble *boost.Ensemble
	// step is the number of rows derived at a time.
	step int

	calls sync.RWMutex // as in scorer
	idle  reuse.Stock[derived.Deriver[boost.Batch]]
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
	d := s.idle.Take()
	if d == nil {
		d = private.Of(s.ensemble).NewDeriver()
	}
	defer s.idle.Put(d)
	defer d.Forget()
	outputs := s.ensemble.NumOutputs()
	for start := 0; start < batch.Rows; start += s.step {
		end := min(start+s.step, batch.Rows)
		if err := s.Scorer.Margins(dst[start*outputs:end*outputs], d.Derive(batch, start, end)); err != nil {
			return err
		}
	}
	private.Of(s.ensemble).Finish(dst)
	return nil
}

func (s *deriving) Close() error {
	s.calls.Lock()
	defer s.calls.Unlock()
	s.idle.Clear()
	return s.Scorer.Close()
}
