// Package kernel compiles an ensemble for the code that scores it fastest on this CPU.
//
//	scorer, err := kernel.New("auto", ensemble)
//	...
//	err = scorer.Margins(margins, batch)
//
// Every kernel returns the same bits as [boost.Ensemble.Margins], so the choice affects only
// speed. A scorer is safe for concurrent use. It keeps one work area for each call that has run at
// the same time as others, and once it has those it allocates nothing.
//
// The noasm build tag leaves all assembly out. docs/kernels.md explains how the kernels work.
package kernel

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/schedule"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/spread"
)

// Available lists the kernels that this CPU and this build can run, slowest first. [New] also
// takes "auto", which is not listed.
func Available() []string {
	names := []string{"go"}
	for _, set := range sets {
		if set.Unavailable == nil {
			names = append(names, set.Name)
		}
	}
	return names
}

// New compiles an ensemble for a kernel. "go" is the plain walk, and "auto" is the last of [Available].
// The others are instruction sets, which choose their strategies by tree and by batch size.
// The scorer's Name is that of the kernel picked, which is "go" if the model or its leaves are linear.
func New(name string, e *boost.Ensemble) (boost.Scorer, error) {
	set, err := find(name)
	if err != nil {
		return nil, err
	}
	return assemble(e, func(core *boost.Ensemble) boost.Scorer {
		if set == nil {
			return walk{core}
		}
		s := newScorer(core, set, schedule.Choose(core, set, math.Inf(1)))
		s.compileAll()
		return s
	})
}

// ForRows is [New] with "auto" for a scorer that will see about so many rows in all. It weighs the time
// to compile against the time saved, and compiles nothing before a batch needs it.
func ForRows(rows int, e *boost.Ensemble) (boost.Scorer, error) {
	const rowsPerLeaf = 3 // the cheapest layout of a leaf takes as long as so many plain walks of its tree
	return assemble(e, func(core *boost.Ensemble) boost.Scorer {
		if float64(rows)*float64(core.NumTrees()) <= rowsPerLeaf*float64(leafValues(core)) {
			return walk{core}
		}
		s := newScorer(core, fastest(), schedule.Choose(core, fastest(), float64(rows)))
		s.frugal = true
		return s
	})
}

// Describe returns a scorer's name and, if it comes from this package, the strategies that it has chosen,
// such as "avx2 (scan below 40 rows, else masks)". The text is for people, and may change.
func Describe(s boost.Scorer) string {
	if a, ok := s.(assembled); ok {
		if core, ok := a.core.(*scorer); ok {
			return fmt.Sprintf("%s (%s)", s.Name(), core.strategies())
		}
	}
	return s.Name()
}

// assembled is a scorer for any batch, around one for the dense columns of an ensemble's core.
type assembled struct {
	boost.Scorer
	core boost.Scorer
}

func assemble(e *boost.Ensemble, compile func(core *boost.Ensemble) boost.Scorer) (boost.Scorer, error) {
	const cacheValues = 1 << 18
	switch {
	case e == nil:
		return nil, errors.New("there is no ensemble to compile")
	case private.Of(e).NeedsWalk() || leafValues(e) > math.MaxUint32: // more than a layout can index
		return walk{e}, nil
	}
	var a assembled
	var err error
	a.Scorer, err = spread.Compile(e, cacheValues, func(core *boost.Ensemble) (boost.Scorer, error) {
		a.core = compile(core)
		return a.core, nil
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func leafValues(e *boost.Ensemble) (n uint64) {
	for i := range e.NumTrees() {
		n += uint64(e.Tree(i).NumLeaves()) * uint64(e.Tree(i).Width())
	}
	return n
}

// find returns nil for the plain walk.
func find(name string) (*isa.Set, error) {
	switch name {
	case "auto":
		return fastest(), nil
	case "go":
		return nil, nil
	}
	choices := "choose from auto, " + strings.Join(Available(), ", ")
	for i, set := range sets {
		if set.Name == name && set.Unavailable != nil {
			return nil, fmt.Errorf("kernel %q is not available: %w; %s", name, set.Unavailable, choices)
		} else if set.Name == name {
			return &sets[i], nil
		}
	}
	return nil, fmt.Errorf("unknown kernel %q; %s", name, choices)
}

func fastest() *isa.Set {
	last := len(sets) - 1
	for sets[last].Unavailable != nil {
		last--
	}
	return &sets[last]
}

// walk is the plain Go walk as a Scorer.
type walk struct{ *boost.Ensemble }

func (walk) Name() string { return "go" }
func (walk) Close() error { return nil }
