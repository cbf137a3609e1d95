package observe

import (
	"math"
	"slices"
	"strconv"
	"sync"
)

const (
	recentScores = 10_000
	scoreBins    = 40
	mostClasses  = 50
	otherClasses = "(other)"
	// wildShare is left out at each end of a Value's range, so that one outlier does not put all else in one bin.
	wildShare = 0.005
)

var quantileShares = []float64{0.01, 0.1, 0.5, 0.9, 0.99}

// Shape describes a model's scores. It must not change once it has been reported.
type Shape struct {
	Measure Measure
	// Outputs is the number of values in a row.
	Outputs int
	// Classes names the outputs under Confidence. Without names they are numbered.
	Classes []string
}

// scores has a lock of its own, as it is held for a whole batch.
type scores struct {
	mu      sync.Mutex
	shape   *Shape
	count   int64
	sum     float64
	recent  []sortKey // a ring, once it is full
	next    int
	classes []Class
	// places has the index in classes of each of the shape's outputs.
	places []int
}

func (s *scores) add(shape *Shape, values []float64) {
	s.mu.Lock()
	if s.shape != shape {
		s.reshape(shape)
	}
	for ; len(values) >= shape.Outputs; values = values[shape.Outputs:] {
		score, class := values[0], 0
		if shape.Measure == Confidence {
			for i, value := range values[:shape.Outputs] {
				if value > score {
					score, class = value, i
				}
			}
		}
		if !(math.Abs(score) <= math.MaxFloat32) { // so that sums and ranges stay finite
			continue
		}
		if shape.Measure == Confidence {
			s.classes[s.places[class]].Rows++
		}
		s.count++
		s.sum += score
		if len(s.recent) < recentScores {
			s.recent = append(s.recent, keyOf(score))
		} else if s.recent[s.next], s.next = keyOf(score), s.next+1; s.next == recentScores {
			s.next = 0
		}
	}
	s.mu.Unlock()
}

// reshape goes by the names of classes, as a new model may have them in another order.
func (s *scores) reshape(shape *Shape) {
	if s.shape != nil && s.shape.Measure != shape.Measure {
		s.recent, s.next = s.recent[:0], 0
	}
	if s.shape, s.places = shape, s.places[:0]; shape.Measure != Confidence {
		return
	}
	for i := range shape.Outputs {
		name := strconv.Itoa(i)
		if i < len(shape.Classes) {
			name = text(shape.Classes[i])
		}
		place := slices.IndexFunc(s.classes, func(c Class) bool { return c.Name == name })
		if place < 0 {
			if place = min(len(s.classes), mostClasses); place == mostClasses {
				name = otherClasses
			}
			if place == len(s.classes) {
				s.classes = append(s.classes, Class{Name: name})
			}
		}
		s.places = append(s.places, place)
	}
}

func (s *scores) read() *Scores {
	s.mu.Lock()
	if len(s.recent) == 0 {
		s.mu.Unlock()
		return nil
	}
	read := &Scores{Measure: s.shape.Measure, Count: s.count, Sum: s.sum, High: 1, Bins: make([]int64, scoreBins), Classes: slices.Clone(s.classes)}
	sorted := slices.Clone(s.recent)
	s.mu.Unlock()

	radixSort(sorted)
	quantile := func(share float64) float64 {
		return sorted[max(int(math.Ceil(share*float64(len(sorted))))-1, 0)].score()
	}
	for _, share := range quantileShares {
		read.Quantiles = append(read.Quantiles, Quantile{share, quantile(share)})
	}
	if read.Measure == Value {
		if read.Low, read.High = quantile(wildShare), quantile(1-wildShare); read.Low == read.High {
			margin := max(math.Abs(read.Low)/2, 0.5)
			read.Low, read.High = read.Low-margin, read.High+margin
		}
	}
	for bin := range scoreBins - 1 {
		count, _ := slices.BinarySearch(sorted, keyOf(read.Low+(read.High-read.Low)*float64(bin+1)/scoreBins))
		read.Bins[bin], sorted = int64(count), sorted[count:]
	}
	read.Bins[scoreBins-1] = int64(len(sorted))
	return read
}
