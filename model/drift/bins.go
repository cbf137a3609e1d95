package drift

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	quantiles     = 10
	leastBinShare = 0.02
	// A category has its own bin if it is among the commonest, and is neither rare nor seen only once.
	mostNames      = 20
	leastNameShare = 0.005
	// A date is plausible from a year before the first in training, until twenty after the last.
	daysBefore, daysAfter = 366, 20 * 366
)

// sample is the values that a column's bins are chosen from: names for categories, and otherwise measures.
type sample struct {
	Name     string
	Kind     Kind
	Measures []float32
	Names    []string
}

func (s *sample) add(in *cells, row int) {
	if s.Kind == Categories {
		s.Names = append(s.Names, string(in.name(row)))
	} else {
		s.Measures = append(s.Measures, in.measure(s.Kind, row))
	}
}

// chooseBins returns a column that still lacks its shares.
func (s *sample) chooseBins(weights []float64, rows float64) *Column {
	stored := storedColumn{Name: s.Name, Kind: s.Kind}
	switch values := distinct(s.Measures, weights); {
	case s.Kind == Categories:
		stored.Names = commonNames(s.Names, weights)
	case len(values) == 0:
	case s.Kind == Dates: // stray dates, such as a default of 1970, must not widen the range
		first, last := values[0].value, values[len(values)-1].value
		for i, below := 0, 0.0; below < 0.99; i++ {
			if last = values[i].value; below <= 0.01 {
				first = last
			}
			below += values[i].share
		}
		stored.Edges = slices.Compact([]float32{first - daysBefore, last + daysAfter})
	default:
		stored.Edges = quantileEdges(values)
	}
	return newColumn(stored, rows)
}

type valueShare struct {
	value float32
	share float64
}

// distinct returns the finite values in order, each once, with its share of their weight.
func distinct(measures []float32, weights []float64) []valueShare {
	// A key has bits that sort as its measure does, above its index. Plain integers sort several times faster.
	keys, total := make([]uint64, 0, len(measures)), 0.0
	for i, x := range measures {
		if math.Abs(float64(x)) <= math.MaxFloat32 {
			bits := math.Float32bits(x)
			bits ^= uint32(int32(bits)>>31) | 1<<31
			keys, total = append(keys, uint64(bits)<<32|uint64(i)), total+weights[i]
		}
	}
	slices.Sort(keys)
	values := make([]valueShare, 0, len(keys))
	for _, key := range keys {
		v := valueShare{measures[uint32(key)], weights[uint32(key)]}
		if len(values) == 0 || values[len(values)-1].value != v.value {
			values = append(values, valueShare{value: v.value})
		}
		values[len(values)-1].share += v.share / total
	}
	return values
}

// quantileEdges marks off each value that fills a decile alone. The others share deciles of their own, so that a column
// of mostly zeros still shows a shift in the rest.
func quantileEdges(values []valueShare) (edges []float32) {
	const rounding = 1e-9
	isAlone := func(v valueShare) bool { return v.share*quantiles+rounding >= 1 }
	rest := 0.0
	for _, v := range values {
		if !isAlone(v) {
			rest += v.share
		}
	}
	bins, passed, below := min(math.Floor(rest/leastBinShare+rounding), quantiles), 0, 0.0
	for i, v := range values {
		if isAlone(v) {
			edges = append(edges, justBelow(v.value), v.value)
			continue
		}
		below += v.share
		if reached := int(below/rest*bins + rounding); reached > passed && i < len(values)-1 {
			edges, passed = append(edges, v.value), reached
		}
	}
	return slices.Compact(edges)
}

func commonNames(names []string, weights []float64) []string {
	type tally struct {
		rows   int
		weight float64
	}
	tallies, total := map[string]tally{}, 0.0
	for i, name := range names {
		if t := tallies[name]; name != "" {
			tallies[name], total = tally{t.rows + 1, t.weight + weights[i]}, total+weights[i]
		}
	}
	maps.DeleteFunc(tallies, func(_ string, t tally) bool { return t.rows < 2 || t.weight < leastNameShare*total })
	common := slices.SortedFunc(maps.Keys(tallies), func(a, b string) int {
		return cmp.Or(cmp.Compare(tallies[b].weight, tallies[a].weight), cmp.Compare(a, b))
	})
	return common[:min(len(common), mostNames)]
}
