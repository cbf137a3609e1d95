package online

import (
	"slices"

	"github.com/windrowml/windrow/internal/keyhash"
)

// thinner keeps a sample of a class that far outnumbers all the others together. A row that had one chance
// in n weighs n, and that chance depends only on earlier rows, so weighted sums stay unbiased.
type thinner struct {
	// Counts has each class's recent rows, and Total their sum.
	Counts []float64 `json:"counts,omitempty"`
	Total  float64   `json:"total,omitempty"`
}

const (
	// unseenRare is added to the count of the other classes, so that thinning starts gently.
	unseenRare = 100
	heaviest   = 1000
)

// weigh returns the weight of the stream's next row, or 0 if it is left out.
func (t *thinner) weigh(class int32, ratio float64, hasher *keyhash.Hasher, row int64) float64 {
	if class == noClass || ratio == 0 {
		return 1
	}
	if missing := int(class) + 1 - len(t.Counts); missing > 0 {
		t.Counts = append(t.Counts, make([]float64, missing)...)
	}
	count, weight := t.Counts[class], 1.0
	if most := max(ratio, 1) * (t.Total - count + unseenRare); count > most {
		weight = min(count/most, heaviest)
	}
	t.Counts[class]++
	// Forgetting waits for enough rare rows to give a steady share.
	if t.Total++; int64(t.Total)%1024 == 0 && (t.Total-slices.Max(t.Counts) > 20*unseenRare || t.Total > 1e8) {
		t.halve()
	}
	if weight > 1 && hasher.Row(int(row))*weight >= 1 {
		return 0
	}
	return weight
}

func (t *thinner) halve() {
	for i := range t.Counts {
		t.Counts[i] /= 2
	}
	t.Total /= 2
}
