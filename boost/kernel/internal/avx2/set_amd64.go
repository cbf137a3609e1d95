//go:build !noasm

package avx2

import (
	"errors"

	"golang.org/x/sys/cpu"

	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/lanes"
)

// Set describes the kernel.
func Set() isa.Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasPOPCNT {
		return isa.Set{Name: name, Unavailable: errors.New("this CPU lacks AVX2")}
	}
	return isa.Set{
		Name: name, Masks: &maskRoutines, MaskCost: 1, Scan: scanTrees,
		Lanes: &lanes.Routines{Narrow: passNarrow, Wide: passWide, WithSets: passWithSets},
	}
}
