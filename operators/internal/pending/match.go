package pending

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// maxMarks bounds the work that one held event can cause. Later corrections are reported, and not applied.
const maxMarks = 100

// hit is a row and an entry of the other side that it has found.
type hit struct {
	entry ref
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

func (a *adding) isLate(row int) bool { return a.rows[row].Time < a.head.Expired.Time }

func (a *adding) matchEvents() error {
	for _, row := range a.round {
		if err := a.matchEvent(row); err != nil {
			return err
		}
	}
	a.paginate()
	slices.SortStableFunc(a.hits, func(x, y hit) int { return x.row - y.row })
	for hits := a.hits; len(hits) > 0; {
		count := 1
		for count < len(hits) && hits[count].row == hits[0].row {
			count++
		}
		if err := a.takeWaitingLabels(hits[0].row, hits[:count]); err != nil {
			return err
		}
		hits = hits[count:]
	}
	return nil
}

func (a *adding) matchEvent(row int) error {
	event := &a.rows[row]
	twins, more, err := a.find(event, eventSide, 1)
	switch {
	case err != nil:
	case len(twins) > 0:
		a.out.add(DuplicateEvent, row, event.Data, nil)
	case a.isLate(row):
		a.out.add(LateEvent, row, event.Data, nil)
	case more:
		var labels []ref
		labels, _, err = a.find(event, labelSide, math.MaxInt)
		for _, label := range labels {
			a.hits = append(a.hits, hit{label, row})
		}
		fallthrough
	default:
		a.stored = append(a.stored, row)
	}
	return err
}

func (a *adding) takeWaitingLabels(row int, hits []hit) error {
	event := entry{Row: a.rows[row]}
	for _, h := range hits {
		label, err := a.load(h.entry)
		if err != nil {
			return err
		}
		if label.marks > 0 {
			continue
		}
		a.mark(h.entry, label.Time, nil)
		if a.apply(label.Row, event, a.refs[row], row) {
			event.marks, event.labelTime, event.Label = event.marks+1, label.Time, bytes.Clone(label.Label)
		}
	}
	if event.marks > 0 && !a.Hold {
		a.rows[row].Data = nil // it has left
	}
	return nil
}

func (a *adding) matchLabels() error {
	for _, row := range a.round {
		// Events of one id are more than the limit apart, so there are two at most. The earlier one has the first claim
		// on a label that falls between them.
		events, _, err := a.find(&a.rows[row], eventSide, 1)
		switch {
		case err != nil:
		case len(events) > 0:
			a.hits = append(a.hits, hit{events[0], row})
		case a.isLate(row):
			a.out.add(UnmatchedLabel, row, a.rows[row].Data, nil)
		default:
			err = a.wait(row)
		}
		if err != nil {
			return err
		}
	}
	a.paginate()
	slices.SortFunc(a.hits, func(x, y hit) int {
		return cmp.Or(x.entry.page.compare(y.entry.page), int(x.entry.slot)-int(y.entry.slot))
	})
	for _, h := range a.hits {
		event, err := a.load(h.entry)
		if err != nil {
			return err
		}
		a.apply(a.rows[h.row], event, h.entry, h.row)
	}
	return nil
}

// wait stores a label, unless an earlier run has.
func (a *adding) wait(row int) error {
	if label := &a.rows[row]; a.Reread {
		found, _, err := a.find(label, labelSide, maxMarks)
		if err != nil {
			return err
		}
		for _, at := range found {
			waiting, err := a.load(at)
			if err != nil {
				return err
			}
			if waiting.Time == label.Time && bytes.Equal(waiting.Label, label.Label) {
				a.out.add(DuplicateLabel, row, label.Data, nil)
				return nil
			}
		}
	}
	a.stored = append(a.stored, row)
	return nil
}

// apply gives a label to its event, and reports whether it is now the one that holds.
func (a *adding) apply(label Row, event entry, at ref, cause int) bool {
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
