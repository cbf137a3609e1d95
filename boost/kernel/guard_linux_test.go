package kernel_test

import (
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

// guarded returns read-only numbers that have an unreadable page on each side.
func guarded[T float32 | float64](t *testing.T) []T {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 4*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	inner := memory[page : 3*page]
	require.NoError(t, unix.Mprotect(inner, unix.PROT_READ))
	return unsafe.Slice((*T)(unsafe.Pointer(&inner[0])), len(inner)/int(unsafe.Sizeof(T(0))))
}

// A column may be a mapped file, where touching one byte too many ends the process.
func TestColumnsAreOnlyReadAndOnlyWithinBounds(t *testing.T) {
	narrow, wide := guarded[float32](t), guarded[float64](t)
	for _, thresholds := range []int{5, 500} {
		shape := randmodel.Shape{Trees: 4, Depth: 7, Features: 4, Outputs: 1, Thresholds: thresholds, Categorical: thresholds / 125, Codes: 9, Quirks: true}
		eachPrecision(t, shape, func(t *testing.T, shape randmodel.Shape) {
			e := build(t, randmodel.Spec(randmodel.Source(1), shape))
			scorers := compileAll(t, e)
			for rows := 1; rows < 600; rows += 1 + rows/64*75/int(seeds(6)) {
				batch := boost.Batch{Rows: rows, Columns: []boost.Column{
					{Float32: narrow[:rows]}, {Float32: narrow[len(narrow)-rows:]},
					{Float64: wide[:rows]}, {Float64: wide[len(wide)-rows:]},
				}}
				require.NoError(t, randmodel.CompareAll(forRows(scorers, rows), e, batch))
			}
		})
	}
}
