package train

// schedule is the momentum of a run. With X the model and Y the look-ahead, round k of a stretch sets
//
//	X(k) = Y(k-1) + tree
//	Y(k) = X(k) + (k-1)/(k+2) × (X(k) - X(k-1))
//
// and a restart ends the stretch with Y = X. Unrolled, X is a sum of the trees with multipliers of
// at least 1, so it keeps their monotone constraints.
type schedule struct {
	Acceleration
	restart int
}

// stretch returns where the stretch that a round is in starts, and ends if the run ends first.
// Rounds count from 0.
func (s schedule) stretch(round, rounds int) (start, end int) {
	if s.restart == 0 {
		return 0, rounds
	}
	start = round - round%s.restart
	return start, min(start+s.restart, rounds)
}

// momentum is the factor on the look-ahead after a round.
func (s schedule) momentum(round int) float64 {
	start, end := s.stretch(round, round+2)
	if s.Acceleration == Plain || end == round+1 {
		return 0
	}
	k := float64(round - start + 1)
	return (k - 1) / (k + 2)
}

// multiplier is the factor on a round's trees in the model after so many rounds. It depends on
// that number, so a prefix of the trees is not an earlier model.
func (s schedule) multiplier(round, rounds int) float64 {
	if s.Acceleration == Plain {
		return 1
	}
	start, end := s.stretch(round, rounds)
	t, k := float64(round-start), float64(end-start)
	return 1 + t*(k-t-1)*(k+t+2)/(2*k*(k+1))
}
