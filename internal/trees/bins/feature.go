package bins

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// MaxBins is the most bins, or categories, that a feature may have.
const MaxBins = 1<<16 - 2

// Feature says how one feature's values become codes. A bin's code is its number, and the code of
// a missing value is the number of bins.
type Feature struct {
	// Index is the feature's place in the data set.
	Index int
	// Cuts holds for each bin of a numeric feature the least value that is too large for it.
	Cuts []float32
	// Categories holds for each bin of a categorical feature its category, in ascending order.
	Categories []int32
	HasMissing bool
}

// Bins counts the bins.
func (f *Feature) Bins() int { return len(f.Cuts) + len(f.Categories) }

// Codes counts the codes that occur.
func (f *Feature) Codes() int {
	if f.HasMissing {
		return f.Bins() + 1
	}
	return f.Bins()
}

func isMissing(value float32) bool { return value != value }

// cut finds the bins of a numeric column.
func (f *Feature) cut(w *worker, column boost.Column, rows int, weights []float64, bins int) {
	present := rows
	for from := 0; from < rows; from += blockRows {
		for _, value := range w.read(column, from, min(rows, from+blockRows)) {
			if isMissing(value) {
				present--
			}
		}
	}
	w.sketch.reset(present, bins)
	for from := 0; from < rows; from += blockRows {
		for i, value := range w.read(column, from, min(rows, from+blockRows)) {
			if !isMissing(value) {
				w.sketch.add(value, weightOf(weights, from+i))
			}
		}
	}
	f.Cuts, f.HasMissing = w.sketch.cuts(), present < rows
}

func weightOf(weights []float64, row int) float32 {
	if len(weights) == 0 {
		return 1
	}
	return float32(weights[row])
}

// collect finds the bins of a categorical column.
func (f *Feature) collect(w *worker, column boost.Column, rows int) error {
	seen := map[int32]struct{}{}
	var seenLow [1024]bool // spares the map
	for from := 0; from < rows; from += blockRows {
		for i, value := range w.read(column, from, min(rows, from+blockRows)) {
			if isMissing(value) {
				f.HasMissing = true
				continue
			}
			if value < 0 || value > boost.MaxCode || value != float32(int32(value)) {
				return fmt.Errorf("row %d: a category must be missing or a whole number from 0 to %d", from+i+1, boost.MaxCode)
			}
			if code := int32(value); code >= int32(len(seenLow)) {
				seen[code] = struct{}{}
			} else if !seenLow[code] {
				seen[code], seenLow[code] = struct{}{}, true
			}
		}
		if len(seen) > MaxBins {
			return fmt.Errorf("it has over %d categories; hash it, or encode it by frequency or target", MaxBins)
		}
	}
	f.Categories = slices.Sorted(maps.Keys(seen))
	return nil
}

// ladder appends the keys at which the bins after the first begin, padded to a power of two.
func (f *Feature) ladder(dst []uint32) []uint32 {
	for bin := 1; bin <= 1<<bits.Len(uint(f.Bins()-1)); bin++ {
		switch {
		case bin >= f.Bins():
			dst = append(dst, math.MaxUint32)
		case f.Categories != nil:
			dst = append(dst, keyOf(float32(f.Categories[bin])))
		default:
			dst = append(dst, keyOf(f.Cuts[bin-1]))
		}
	}
	return dst
}

// encode writes the codes of values. Four searches run side by side, with no branch to mispredict.
func encode[C Code](dst []C, values []float32, ladder []uint32, missing int) {
	climb := func(at, step int, key uint32) int {
		return at + step&^int((int64(key)-int64(ladder[at+step-1]))>>63)
	}
	last := len(values) - 1
	for i := 0; i <= last; i += 4 {
		j, k, l := min(i+1, last), min(i+2, last), min(i+3, last)
		keyI, keyJ, keyK, keyL := keyOf(values[i]), keyOf(values[j]), keyOf(values[k]), keyOf(values[l])
		var a, b, c, d int
		for step := len(ladder) / 2; step > 0; step /= 2 {
			a, b, c, d = climb(a, step, keyI), climb(b, step, keyJ), climb(c, step, keyK), climb(d, step, keyL)
		}
		dst[i], dst[j], dst[k], dst[l] = C(a), C(b), C(c), C(d)
	}
	for i, value := range values {
		if isMissing(value) {
			dst[i] = C(missing)
		}
	}
}
