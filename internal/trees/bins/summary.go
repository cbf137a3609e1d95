package bins

import "math"

// point is a value that a summary keeps. The weight of smaller values is at least below, and that
// of values up to and including it at most through. Ranks are float32 because XGBoost's are, and
// their rounding decides which values are kept.
type point struct{ value, weight, below, through float32 }

func (p *point) leastThrough() float32 { return p.below + p.weight }
func (p *point) mostBelow() float32    { return p.through - p.weight }

// summary is a weighted quantile summary (Chen and Guestrin, 2016, appendix A), in ascending order.
type summary []point

// summarise appends the exact summary of sorted items.
func summarise(dst summary, items []item) summary {
	var total float32
	for i := 0; i < len(items); {
		first, weight := items[i], items[i].weight()
		for i++; i < len(items) && items[i].key() == first.key(); i++ {
			weight += items[i].weight()
		}
		dst = append(dst, point{first.value(), weight, total, total + weight})
		total += weight
	}
	return dst
}

// thin keeps, in place, both ends and the points nearest to evenly spaced ranks between them.
func (s summary) thin(size int) summary {
	if len(s) <= size {
		return s
	}
	last := len(s) - 1
	start, span, steps := s[0].through, s[last].below-s[0].through, float32(size-1)
	// No point is written ahead of where it is read, as each step keeps a later point or none.
	kept, at, latest := 1, 1, 0
	for step := 1; step < size-1; step++ {
		twice := 2 * (float32(step)*span/steps + start)
		for at < last && twice >= s[at+1].below+s[at+1].through {
			at++
		}
		if at == last {
			break
		}
		nearest := at
		if twice >= s[at].leastThrough()+s[at+1].mostBelow() {
			nearest++
		}
		if nearest > latest {
			s[kept], latest = s[nearest], nearest
			kept++
		}
	}
	if latest != last {
		s[kept] = s[last]
		kept++
	}
	return s[:kept]
}

// merge writes the summary of both a's values and b's over dst, which overlaps neither.
func merge(dst, a, b summary) summary {
	if dst = dst[:0]; len(a) == 0 || len(b) == 0 {
		return append(append(dst, a...), b...)
	}
	totalA, totalB := a[len(a)-1].through, b[len(b)-1].through
	var passedA, passedB float32
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		switch p, q := &a[i], &b[j]; {
		case p.value < q.value:
			dst = append(dst, point{p.value, p.weight, p.below + passedB, p.through + q.mostBelow()})
			passedA, i = p.leastThrough(), i+1
		case p.value > q.value:
			dst = append(dst, point{q.value, q.weight, q.below + passedA, q.through + p.mostBelow()})
			passedB, j = q.leastThrough(), j+1
		default:
			dst = append(dst, point{p.value, p.weight + q.weight, p.below + q.below, p.through + q.through})
			passedA, passedB, i, j = p.leastThrough(), q.leastThrough(), i+1, j+1
		}
	}
	for _, p := range a[i:] {
		dst = append(dst, point{p.value, p.weight, p.below + passedB, p.through + totalB})
	}
	for _, q := range b[j:] {
		dst = append(dst, point{q.value, q.weight, q.below + passedA, q.through + totalA})
	}
	dst.repair()
	return dst
}

// repair makes ranks ascend again after rounding.
func (s summary) repair() {
	var below, through float32
	for i := range s {
		p := &s[i]
		if p.below > below {
			below = p.below
		}
		if p.through > through {
			through = p.through
		}
		if least := below + p.weight; least > through {
			through = least
		}
		p.below, p.through = below, through
	}
}

// cuts returns the upper ends of at most so many bins of about equal weight. Each is a value of
// the summary, but for the last, which lies above them all.
func (s summary) cuts(bins int) []float32 {
	if len(s) == 0 {
		return nil
	}
	last := len(s) - 1
	cuts := make([]float32, 0, min(bins, len(s)))
	for step, at, latest := 1, 0, 0; step < bins && latest < last; step++ {
		latest++
		if len(s) > bins {
			twice := 2 * (float64(step) * float64(s[last].through) / float64(bins))
			for at < last-1 && twice >= float64(s[at+1].below+s[at+1].through) {
				at++
			}
			latest = max(latest, at)
			if twice >= float64(s[at].leastThrough()+s[at+1].mostBelow()) {
				latest = max(latest, at+1)
			}
		}
		cuts = append(cuts, s[latest].value)
	}
	top := s[last].value
	return append(cuts, top+(float32(math.Abs(float64(top)))+1e-5))
}
