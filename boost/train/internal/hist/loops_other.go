//go:build !amd64 || noasm

package hist

import "github.com/windrowml/windrow/boost/train/internal/bins"

func addPass[C bins.Code](dst histogram, starts []int, codes []C, stride int, entries []entry) {
	addPassGo(dst, starts, codes, stride, entries)
}

func subtract(dst, src histogram) { subtractGo(dst, src) }
