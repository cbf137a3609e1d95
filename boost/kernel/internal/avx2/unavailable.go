//go:build !amd64 || noasm

package avx2

import (
	"errors"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

// Check says why the kernel cannot run here, or returns nil.
func Check() error { return errors.New("this build has no AVX2 code") }

// New must not be called, as Check fails.
func New(*boost.Ensemble, *plan.Plan) boost.Scorer { panic(Check()) }
