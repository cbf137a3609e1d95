package online

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/perrow"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/model/crossval"
)

// lesson is rows to grow trees on, weighted to stand for a whole span of the window.
type lesson struct {
	crossval.Table
	// evidence is what the span is worth, in rows.
	evidence int
	end      int64
}

// evidenceOf counts the rows, but where one class has nearly all of them the others set the limit.
func (t *trainer) evidenceOf(labels []float64) int {
	if len(t.names) == 0 {
		return len(labels)
	}
	counts := make([]int, len(t.names))
	for _, class := range labels {
		counts[int(class)]++
	}
	return min(len(labels), 1+5*(len(labels)-slices.Max(counts)))
}

// lesson returns the rows of a span, of which the newer weigh more. A tree learns next to nothing from a row whose
// class was plain to see, so of many rows it takes a sample that favours the surprising ones. A row that had one chance
// in n weighs n times more, which leaves every sum unbiased.
func (t *trial) lesson(within span) (l lesson, err error) {
	pieces := t.window.pieces(within, t.Screen.Aside)
	if len(pieces) == 0 {
		return l, errors.New("there are no rows to learn from")
	}
	size := min(within.To-within.From, t.window.end-t.window.start)
	labels, weights := make([]float64, 0, size), make([]float64, 0, size)
	for _, p := range pieces {
		labels, weights = t.appendLabels(labels, p), append(weights, p.weights...)
	}
	weighByRecency(weights, t.oldestWeight)
	l.end, l.evidence = within.To, t.evidenceOf(labels)
	if t.isLinear || t.classes.Task == Regression || len(labels) <= leastSample {
		l.Table, err = t.tableOf(pieces)
		l.Weights = weights
		return l, err
	}
	shares := labels[:0]
	for _, p := range pieces {
		for at := p.first; at < p.end(); at++ {
			shares = append(shares, weights[len(shares)]*(t.surprises.at(at)+leastSurprise))
		}
	}
	random := rand.New(rand.NewPCG(t.settings.trainer.Seed(), uint64(within.To)))
	l.Table, err = t.tableOf(sample(pieces, weights, shares, scaleFor(shares), random))
	return l, err
}

const (
	// A sample has every row whose surprise is 1/sampleFactor or more, if that suits its size. That is at least
	// leastSample, and at most mostSample times the mean surprise: the plainer the classes, the fewer rows tell them apart.
	leastSample, mostSample, sampleFactor = 2000, 50_000, 10.0
	// leastSurprise bounds the weight of a row.
	leastSurprise = 0.02
)

// scaleFor returns the factor that turns each row's share into its chance of being in the sample.
func scaleFor(shares []float64) float64 {
	expected := func(factor float64) (rows float64) {
		for _, share := range shares {
			x := float64(share * factor)
			rows += (x + 1 - math.Abs(x-1)) / 2 // the less of x and 1, with no branch
		}
		return rows
	}
	factor := sampleFactor
	rows := expected(factor)
	total := 0.0
	for _, share := range shares {
		total += share
	}
	wanted := max(min(rows, mostSample*min(total/float64(len(shares)), 0.25)), leastSample)
	for step := 0; step < 8 && math.Abs(rows/wanted-1) > 0.05; step++ {
		factor *= wanted / rows
		rows = expected(factor)
	}
	return factor
}

// sample returns the chosen rows of each piece. They no longer have their positions, but keep their order.
func sample(pieces []*segment, weights, shares []float64, factor float64, random *rand.Rand) (kept []*segment) {
	var chosen []int32
	for _, p := range pieces {
		chosen = draw(chosen, shares[:p.rows()], factor, random)
		s := &segment{first: p.first, weights: make([]float64, len(chosen))}
		for i, row := range chosen {
			s.weights[i] = weights[row] / min(shares[row]*factor, 1)
		}
		if weights, shares = weights[p.rows():], shares[p.rows():]; len(chosen) > 0 {
			s.record, s.numbers, s.classes = rows.Gather(memory.DefaultAllocator, p.record, chosen), perrow.Pick(p.numbers, chosen), perrow.Pick(p.classes, chosen)
			kept = append(kept, s)
		}
	}
	return kept
}

// draw overwrites a list with the rows that chance picks. Each is written before it is known to stay, to spare a branch.
func draw(chosen []int32, shares []float64, factor float64, random *rand.Rand) []int32 {
	chosen = reuse.Resize(chosen, len(shares))
	count := 0
	for row, share := range shares {
		step := 0
		if chosen[count] = int32(row); random.Float64() < share*factor {
			step = 1
		}
		count += step
	}
	return chosen[:count]
}

// weighByRecency multiplies weights by factors that grow evenly on a log scale from the oldest row, and average 1.
func weighByRecency(weights []float64, oldest float64) {
	step, factor := math.Pow(oldest, -1/float64(len(weights))), 1.0
	if oldest < 1 {
		factor = oldest * -math.Log(oldest) / (1 - oldest)
	}
	for row := range weights {
		weights[row], factor = weights[row]*factor, factor*step
	}
}
