package pending

import (
	"bytes"
	"math"
	"slices"
)

// maxMarks bounds the work that one held event can cause. Later corrections are reported, and not applied.
const maxMarks = 100

// hit is a label that has found its event.
type hit struct {
	event Place
	row   int
}

// AddEvents adds events in order, and may change the rows.
func (s *Store) AddEvents(rows []Row, out *Outcomes) error {
	return s.add(eventSide, rows, out, (*adding).matchEvents)
}

// AddLabels adds labels in order, and may change the rows.
func (s *Store) AddLabels(rows []Row, out *Outcomes) error {
	return s.add(labelSide, rows, out, (*adding).matchLabels)
}

func (a *adding) isLate(row int) bool { return a.placeOf(row).compare(a.head.Expired) < 0 }

func (a *adding) matchEvents() error {
	for _, row := range a.round {
		twins, more, err := a.find(a.rows[row], eventSide, 1)
		switch {
		case err != nil:
		case len(twins) > 0:
			a.out.add(DuplicateEvent, row, a.rows[row].Data, nil)
		case a.isLate(row):
			a.out.add(LateEvent, row, a.rows[row].Data, nil)
		default:
			if a.store(row); more {
				err = a.takeWaitingLabels(row)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *adding) takeWaitingLabels(row int) error {
	places, _, err := a.find(a.rows[row], labelSide, math.MaxInt)
	if err != nil {
		return err
	}
	event := entry{Row: a.rows[row]}
	for _, p := range places {
		label, err := a.load(p)
		if err != nil {
			return err
		}
		if label.marks > 0 {
			continue
		}
		label.Time = p.Time
		a.mark(p, p.Time, nil)
		if a.apply(label.Row, event, a.placeOf(row), row) {
			event.marks, event.labelTime, event.Label = event.marks+1, p.Time, bytes.Clone(label.Label)
		}
	}
	if event.marks > 0 && !a.Hold {
		a.rows[row].Data = nil // it has left
	}
	return nil
}

func (a *adding) matchLabels() error {
	a.hits = a.hits[:0]
	for _, row := range a.round {
		label := a.rows[row]
		// Events of one id are more than the limit apart, so there are two at most. The earlier one has the first claim
		// on a label that falls between them.
		events, _, err := a.find(label, eventSide, 1)
		switch {
		case err != nil:
		case len(events) > 0:
			a.hits = append(a.hits, hit{events[0], row})
		case a.isLate(row):
			a.out.add(UnmatchedLabel, row, label.Data, nil)
		default:
			err = a.wait(row)
		}
		if err != nil {
			return err
		}
	}
	slices.SortFunc(a.hits, func(x, y hit) int { return x.event.compare(y.event) })
	for _, h := range a.hits {
		event, err := a.load(h.event)
		if err != nil {
			return err
		}
		a.apply(a.rows[h.row], event, h.event, h.row)
	}
	return nil
}

// wait stores a label, unless an earlier run has.
func (a *adding) wait(row int) error {
	if label := a.rows[row]; a.Reread {
		places, _, err := a.find(label, labelSide, maxMarks)
		if err != nil {
			return err
		}
		for _, p := range places {
			waiting, err := a.load(p)
			if err != nil {
				return err
			}
			if p.Time == label.Time && bytes.Equal(waiting.Label, label.Label) {
				a.out.add(DuplicateLabel, row, label.Data, nil)
				return nil
			}
		}
	}
	a.store(row)
	return nil
}

// apply gives a label to its event, and reports whether it is now the one that holds.
func (a *adding) apply(label Row, event entry, at Place, cause int) bool {
	switch {
	case event.marks == 0:
		if !a.Hold {
			a.out.add(Joined, cause, event.Data, label.Label)
		}
	case bytes.Equal(label.Label, event.Label):
		a.out.add(DuplicateLabel, cause, label.Data, nil)
		return false
	default:
		a.out.add(CorrectedLabel, cause, label.Data, nil)
		if !a.Hold || label.Time < event.labelTime || event.marks >= maxMarks {
			return false
		}
	}
	a.mark(at, label.Time, label.Label)
	return true
}
