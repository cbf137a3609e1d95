// Package isa describes an instruction set to the code that chooses among kernels.
package isa

import (
	"github.com/windrowml/windrow/boost/kernel/internal/lanes"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
)

// Set is what one instruction set has to offer.
type Set struct {
	// Name is the kernel's name.
	Name string
	// Unavailable says why the set cannot run here, beginning with "this". If so, the rest is empty.
	Unavailable error
	Masks       *masks.Routines
	// MaskCost is the time of a mask pass over a full block, as a multiple of that of AVX2 on the same CPU,
	// or on one whose plain code is as fast.
	MaskCost float64
	// Scan and Lanes may be nil, for the routines in Go.
	Scan  scan.Routine
	Lanes *lanes.Routines
}
