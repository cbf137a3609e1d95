package online

import "slices"

// screen tells a burst of bad labels from drift. Drift leaves a model wrong by chance at worst; only flipped labels
// make it wrong just where it is surest. A cumulative sum of that evidence finds both ends of such a run. Its rows
// are set aside, unless it outlasts the limit, after which it is believed to be the new truth.
type screen struct {
	// Sum is the evidence, from 0 to alarm. It was last 0 before Run.From, and last at the top before Run.To.
	Sum float64 `json:"sum"`
	Run span    `json:"run"`
	// Burst says that the run has raised the alarm, and Believed that it has outlasted the limit.
	Burst    bool `json:"burst,omitempty"`
	Believed bool `json:"believed,omitempty"`
	// Heard is the run's length at its last appeal.
	Heard int64 `json:"heard,omitempty"`
	// Aside lists the bursts that have ended, and SetAside counts their rows.
	Aside    []span `json:"aside,omitempty"`
	SetAside int64  `json:"set_aside,omitempty"`
}

// alarm takes 20 sure mistakes in a row. By chance, a model that is wrong half the time gets there once in 1e5 rows or more.
const alarm = 4

// flipEvidence is above 0 on average only where a model is wrong nearly as often as it expects to be right.
func flipEvidence(confidence float64, wrong bool) float64 {
	edge := max(confidence-0.5, 0)
	expected := 0.5 + float64(0.6*edge)
	if wrong {
		return 2 * edge * (1 - expected)
	}
	return 2 * edge * -expected
}

func (s *screen) holding() bool { return s.Burst && !s.Believed }

// add takes the evidence of the row at a position.
func (s *screen) add(at int64, evidence float64, limit int64) {
	switch s.Sum = min(max(s.Sum+evidence, 0), alarm); s.Sum {
	case alarm:
		s.Burst, s.Run.To = true, at+1
		s.Believed = s.Believed || s.Run.To-s.Run.From > limit+limit/8 // the ends are only estimates
	case 0:
		if s.holding() {
			s.Aside, s.SetAside = append(slices.Clip(s.Aside), s.Run), s.SetAside+s.Run.To-s.Run.From
		}
		s.Burst, s.Believed, s.Heard, s.Run = false, false, 0, span{at + 1, at + 1}
	}
}

// trusted returns the position up to which no run is in doubt.
func (s *screen) trusted(screened int64) int64 {
	if !s.Believed && (s.Burst || s.Sum > alarm/4) {
		return s.Run.From
	}
	return screened
}

// back returns the position from which so many rows up to the end are not set aside.
func (s *screen) back(end, rows int64) int64 {
	from := end - rows
	for _, gap := range slices.Backward(s.Aside) {
		if gap.To > from && gap.From < end {
			from -= min(gap.To, end) - gap.From
		}
	}
	return from
}

func (s *screen) forget(before int64) {
	for len(s.Aside) > 0 && s.Aside[0].To <= before {
		s.Aside = s.Aside[1:]
	}
}
