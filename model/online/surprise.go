package online

// surprises has for each screened row the chance that the model of the time gave to other classes than the row's.
type surprises struct {
	first int64
	// of255 is only ever appended to, so a work can extend what the learner still reads.
	of255 []uint8
	// name is that of its stored form, once it has had one.
	name string
}

// add takes the chance that a row's own class was given.
func (s *surprises) add(at int64, chance float64) {
	if at != s.first+int64(len(s.of255)) {
		s.first, s.of255 = at, nil
	}
	s.of255, s.name = append(s.of255, uint8(255*(1-chance))), ""
}

func (s *surprises) forget(before int64) {
	if old := min(before-s.first, int64(len(s.of255))); old > 0 {
		s.first, s.of255, s.name = s.first+old, s.of255[old:], ""
	}
}

// at is even odds for a row that no model has screened.
func (s *surprises) at(position int64) float64 {
	if i := position - s.first; i >= 0 && i < int64(len(s.of255)) {
		return float64(s.of255[i]) / 255
	}
	return 0.5
}
