package demo

import (
	"math"
	"time"
)

// bucketGrowth makes each bucket 2% wider than the last, from a microsecond to over five minutes.
const bucketGrowth, buckets = 1.02, 1000

// histogram gives quantiles of any number of latencies in fixed memory.
type histogram struct {
	counts [buckets]int64
	total  int64
}

func (h *histogram) add(latency time.Duration) {
	micros := max(float64(latency)/float64(time.Microsecond), 1)
	h.counts[min(int(math.Log(micros)/math.Log(bucketGrowth)), buckets-1)]++
	h.total++
}

// quantile rounds up to the end of a bucket. It is zero for an empty histogram.
func (h *histogram) quantile(q float64) time.Duration {
	left := int64(math.Ceil(q * float64(h.total)))
	for bucket, count := range h.counts {
		if left -= count; count > 0 && left <= 0 {
			return time.Duration(math.Pow(bucketGrowth, float64(bucket+1)) * float64(time.Microsecond))
		}
	}
	return 0
}
