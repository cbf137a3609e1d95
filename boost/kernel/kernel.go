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
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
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

// New compiles an ensemble for a kernel: "go" is the plain walk, "avx2" always runs vector code,
// and "auto" picks the faster for the model, and walks batches too small to repay a vector pass.
// The scorer's Name is that of the kernel picked. A linear model has only the plain Go loop.
func New(name string, e *boost.Ensemble) (boost.Scorer, error) {
	if e == nil {
		return nil, errors.New("there is no ensemble to compile")
	}
	if e.IsLinear() {
		if name != "auto" && name != "go" {
			return nil, fmt.Errorf("kernel %q scores trees, but the model is linear; choose auto or go", name)
		}
		return walk{e}, nil
	}
	const cacheValues = 1 << 18
	return spread.Compile(e, cacheValues, func(narrow *boost.Ensemble) (boost.Scorer, error) { return compile(name, narrow) })
}

func compile(name string, e *boost.Ensemble) (boost.Scorer, error) {
	switch name {
	case "auto":
		return newAuto(e), nil
	case "go":
		return walk{e}, nil
	}
	for _, set := range sets {
		if set.Name != name {
			continue
		}
		if set.Unavailable != nil {
			return nil, unavailable(name, set.Unavailable)
		}
		p, err := plan.Compile(e)
		if err != nil {
			return nil, fmt.Errorf("kernel %q: %w", name, err)
		}
		return masks.New(name, set.Masks, e, p), nil
	}
	if name == "avx512" || name == "neon" {
		return nil, unavailable(name, errors.New("this build has no such code"))
	}
	return nil, fmt.Errorf("unknown kernel %q; %s", name, choices())
}

func unavailable(name string, cause error) error {
	return fmt.Errorf("kernel %q is not available: %w; %s", name, cause, choices())
}

func choices() string { return "choose from auto, " + strings.Join(Available(), ", ") }

// walk is the plain Go walk as a Scorer.
type walk struct{ *boost.Ensemble }

func (walk) Name() string { return "go" }
func (walk) Close() error { return nil }
