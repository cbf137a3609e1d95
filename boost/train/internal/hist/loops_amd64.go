//go:build !noasm

package hist

import (
	"golang.org/x/sys/cpu"

	"github.com/windrowml/windrow/boost/train/internal/bins"
)

//go:generate go run -C ../../_generate . -out ../internal/hist/loops_amd64.s

func addPass[C bins.Code](dst histogram, starts []int, codes []C, stride int, entries []entry) {
	if !cpu.X86.HasAVX2 {
		addPassGo(dst, starts, codes, stride, entries)
		return
	}
	switch codes := any(codes).(type) {
	case []uint8:
		addPass8(dst, starts, codes, stride, entries)
	case []uint16:
		addPass16(dst, starts, codes, stride, entries)
	}
}

func subtract(dst, src histogram) {
	pairs := 0
	if cpu.X86.HasAVX2 && len(dst) >= 2 {
		pairs = len(dst) &^ 1
		subtractPairs(dst[:pairs], src[:pairs])
	}
	subtractGo(dst[pairs:], src[pairs:])
}

// addPass8 and addPass16 check no bounds. They need 1 to passFeatures starts, and at least one entry.

//go:noescape
func addPass8(dst histogram, starts []int, codes []uint8, stride int, entries []entry)

//go:noescape
func addPass16(dst histogram, starts []int, codes []uint16, stride int, entries []entry)

// subtractPairs needs an even number of slots, and not none.
//
//go:noescape
func subtractPairs(dst, src histogram)
