// Package kernel chooses the code that scores an ensemble on this CPU.
package kernel

import (
	"fmt"
	"strings"

	"github.com/windrowml/windrow/boost"
)

// Available lists the kernels that this CPU and this build can run, slowest first. [New] also
// takes "auto", which is not listed.
func Available() []string { return []string{"go"} }

// New compiles an ensemble for the kernel of that name. "auto" is the fastest available one.
func New(name string, e *boost.Ensemble) (boost.Scorer, error) {
	switch name {
	case "auto", "go":
		return walk{e}, nil
	case "avx2", "avx512", "neon":
		return nil, fmt.Errorf("this build has no %s kernel; use auto, %s", name, strings.Join(Available(), ", "))
	}
	return nil, fmt.Errorf("unknown kernel %q; use auto, %s", name, strings.Join(Available(), ", "))
}

// walk is the plain Go walk as a Scorer.
type walk struct{ *boost.Ensemble }

func (walk) Name() string { return "go" }
func (walk) Close() error { return nil }
