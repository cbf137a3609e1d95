// Package spread lets a kernel that reads columns score sparse rows, and ensembles that are not their own core.
//
// Only the features that trees split on become columns, a block of rows at a time. Between blocks
// those columns hold the absent value, so filling and clearing them costs one step for each entry,
// however wide the input is.
package spread

import (
	"sync"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/reuse"
)

const (
	// A model is renumbered, at the cost of a copy, if most of its features, and more than this, are unused.
	mostUnused = 1 << 12
	// fewestRows is a whole block for the vector kernels.
	fewestRows = 256
)

// Compile returns a scorer for dense and sparse batches, around the one that compile gives for dense
// batches. A call spreads out about mostValues at a time. The ensemble that compile gets is its own core:
// it has no derived features, and its margins are plain sums.
func Compile(e *boost.Ensemble, mostValues int, compile func(*boost.Ensemble) (boost.Scorer, error)) (boost.Scorer, error) {
	if private.Of(e).Core() != e {
		core, err := Compile(private.Of(e).Core(), mostValues, compile)
		if err != nil {
			return nil, err
		}
		return newDeriving(e, core, mostValues), nil
	}
	s := &scorer{ensemble: e, narrow: e, mostValues: mostValues, slots: make([]int32, e.NumFeatures())}
	for feature := range s.slots {
		if s.slots[feature] = -1; e.Uses(feature) {
			s.slots[feature], s.used = int32(feature), append(s.used, feature)
		}
	}
	var err error
	if !private.Of(e).NeedsWalk() && e.NumFeatures()-len(s.used) > max(mostUnused, len(s.used)) {
		for slot, feature := range s.used {
			s.slots[feature] = int32(slot)
		}
		if s.narrow, err = s.renumbered(); err != nil {
			return nil, err
		}
	}
	if s.Scorer, err = compile(s.narrow); err != nil {
		return nil, err
	}
	return s, nil
}

type scorer struct {
	boost.Scorer
	ensemble, narrow *boost.Ensemble
	used             []int   // features, ascending
	slots            []int32 // by feature: its index in narrow, or -1 if it is unused
	mostValues       int

	// calls is held for reading by a call, so that Close cannot come between two of its blocks.
	calls sync.RWMutex
	idle  reuse.Stock[*area]
}

func (s *scorer) renumbered() (*boost.Ensemble, error) {
	spec := s.ensemble.Spec()
	spec.Features = make([]boost.Feature, len(s.used))
	for _, tree := range spec.Trees {
		for i := range tree.Nodes {
			if n := &tree.Nodes[i]; len(n.Values) == 0 {
				n.Feature = int(s.slots[n.Feature])
			}
		}
	}
	return boost.New(spec)
}

func (s *scorer) Margins(dst []float64, batch boost.Batch) error {
	if len(batch.Sparse) == 0 && s.narrow == s.ensemble {
		return s.Scorer.Margins(dst, batch)
	}
	if err := s.ensemble.Check(dst, batch); err != nil {
		return err
	}
	s.calls.RLock()
	defer s.calls.RUnlock()
	a := s.borrow()
	defer s.idle.Put(a)
	step, outputs := a.prepare(batch), s.ensemble.NumOutputs()
	for start := 0; start < batch.Rows; start += step {
		end := min(start+step, batch.Rows)
		err := s.Scorer.Margins(dst[start*outputs:end*outputs], a.fill(batch, start, end))
		if a.empty(batch, start, end); err != nil {
			return err
		}
	}
	return nil
}

func (s *scorer) Close() error {
	s.calls.Lock()
	defer s.calls.Unlock()
	s.idle.Clear()
	return s.Scorer.Close()
}

func (s *scorer) borrow() *area {
	if a := s.idle.Take(); a != nil {
		return a
	}
	return &area{scorer: s, columns: make([]boost.Column, s.narrow.NumFeatures())}
}
