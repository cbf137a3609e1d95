package bins

import "math"

// sketch finds a column's cuts in one pass and little memory. It sorts a bufferful of values at a
// time, and combines their summaries as a binary counter carries. One sketch serves column after column.
type sketch struct {
	bins, size, count int
	pending, spare    []item
	// levels[i] is empty, or stands for about 2^i bufferfuls.
	levels         []summary
	carry, scratch summary
}

// reset prepares for a column of about so many values.
func (s *sketch) reset(values, bins int) {
	s.bins, s.size, s.count, s.pending = bins, summarySize(values, bins), 0, s.pending[:0]
	for i := range s.levels {
		s.levels[i] = s.levels[i][:0]
	}
}

// summarySize is the number of points with which the errors of all levels stay within half a bin.
func summarySize(values, bins int) int {
	halfBin := 1 / float64(max(1, min(bins, values))) / 2
	for levels := 1; ; levels++ {
		if size := min(values, int(math.Ceil(float64(levels)/halfBin))+1); size<<levels >= values {
			return max(size, 1)
		}
	}
}

// add takes a value that is not NaN.
func (s *sketch) add(value, weight float32) {
	if weight == 0 {
		return
	}
	s.count++
	next := newItem(keyOf(value), weight)
	if last := len(s.pending) - 1; last >= 0 && s.pending[last].key() == next.key() {
		s.pending[last] = newItem(next.key(), s.pending[last].weight()+weight)
		return
	}
	if len(s.pending) == 2*s.size {
		s.flush()
	}
	s.pending = append(s.pending, next)
}

func (s *sketch) flush() {
	s.pending, s.spare = sortItems(s.pending, s.spare)
	s.carry, s.pending = summarise(s.carry[:0], s.pending), s.pending[:0]
	for level := 0; ; level++ {
		if level == len(s.levels) {
			s.levels = append(s.levels, nil)
		}
		s.carry = s.carry.thin(s.size)
		if s.absorb(s.levels[level]); len(s.carry) <= s.size {
			s.levels[level] = append(s.levels[level][:0], s.carry...)
			return
		}
		s.levels[level] = s.levels[level][:0]
	}
}

func (s *sketch) absorb(other summary) {
	if len(other) > 0 {
		s.carry, s.scratch = merge(s.scratch, s.carry, other), s.carry
	}
}

// cuts ends the column.
func (s *sketch) cuts() []float32 {
	s.flush()
	final := summarySize(s.count, s.bins)
	s.carry = s.carry[:0]
	for _, level := range s.levels {
		s.absorb(level)
		s.carry = s.carry.thin(max(final, s.size))
	}
	return s.carry.thin(final).cuts(s.bins)
}
