package observe

import (
	"math"
	"slices"
	"time"
)

// bounds are in microseconds. Every other one makes a coarser series of round numbers.
var bounds = [...]int64{
	100, 150, 200, 300, 500, 700, 1e3, 15e2, 2e3, 3e3, 5e3, 7e3, 1e4, 15e3, 2e4, 3e4, 5e4, 7e4,
	1e5, 15e4, 2e5, 3e5, 5e5, 7e5, 1e6, 15e5, 2e6, 3e6, 5e6, 7e6, 10e6, 20e6, 30e6, 45e6,
	60e6, 120e6, 300e6, 900e6, 3600e6, 6 * 3600e6, 24 * 3600e6,
}

var boundSeconds = func() (seconds []float64) {
	for _, micros := range bounds {
		seconds = append(seconds, float64(micros)/1e6)
	}
	return seconds
}()

type histogram struct {
	counts [len(bounds) + 1]int64
	micros float64
	// last is the bucket of the latest value, and so most likely that of the next.
	last int
}

func (h *histogram) add(d time.Duration, count int64) { h.addMicros(d.Microseconds(), count) }

func (h *histogram) addMicros(micros, count int64) {
	if h.last == len(bounds) || micros > bounds[h.last] || h.last > 0 && micros <= bounds[h.last-1] {
		h.last, _ = slices.BinarySearch(bounds[:], micros)
	}
	h.counts[h.last] += count
	h.micros += float64(micros) * float64(count)
}

// addAges counts how long before now each time was. One in the future, from a clock that is ahead, has no age.
func (h *histogram) addAges(now int64, times []int64) {
	for len(times) > 0 {
		same := 1
		for same < len(times) && times[same] == times[0] {
			same++
		}
		if times[0] != math.MinInt64 {
			h.addMicros(max(now-times[0], 0), int64(same))
		}
		times = times[same:]
	}
}

func (h *histogram) read() Histogram {
	read := Histogram{Bounds: boundSeconds, Counts: slices.Clone(h.counts[:]), Sum: h.micros / 1e6}
	for _, count := range h.counts {
		read.Count += count
	}
	return read
}
