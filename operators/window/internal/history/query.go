package history

import "math"

// gather adds the rows in (after, until] to a summary, from the last to the first.
func (t *tree) gather(s summary, entries []entry, height int, after, until, asOf int64) {
	for i := len(entries) - 1; i >= 0; i-- {
		switch e := entries[i]; {
		case e.time() <= after:
			return
		case height == 0:
			if e.time() <= until {
				t.addRow(s, e, asOf)
			}
		case e.int(innerFirst) > until:
		case e.int(innerFirst) > after && e.time() <= until:
			t.addInner(s, e, asOf)
		default:
			t.gather(s, t.children(e, height), height-1, after, until, asOf)
		}
	}
}

// aggregate fills in the features of the spans that end at a time. Each span goes on from the next shorter one.
func (t *tree) aggregate(values []float64, time int64, later []entry) {
	clear(t.scratch)
	until := time
	for _, r := range t.reaches {
		after := time - r.length
		t.gather(t.scratch, t.root, int(t.height), after, until, time)
		for _, i := range r.features {
			f := t.Features[i]
			if values[i] = t.value(t.scratch, f); f.Function == Distinct {
				values[i] += t.recurring(later, f.Column, after, time)
			}
		}
		until = after
	}
}

// lastUntil returns the last row that is not after a time, or nil.
func (t *tree) lastUntil(time int64) entry {
	entries := t.root
	for height := int(t.height); ; height-- {
		start := innerFirst
		if height == 0 {
			start = entryTime
		}
		at := len(entries) - 1
		for at >= 0 && entries[at].int(start) > time {
			at--
		}
		switch {
		case at < 0:
			return nil
		case height == 0:
			return entries[at]
		}
		entries = t.children(entries[at], height)
	}
}

// lookBack fills in the features of the previous row, and returns what that carries.
func (t *tree) lookBack(values []float64, time int64) (carried []byte) {
	row := t.lastUntil(time)
	for i, f := range t.Features {
		if f.Function != Since && f.Function != Previous {
			continue
		}
		if values[i] = math.NaN(); row != nil && time-row.time() < f.Span {
			values[i] = float64(time-row.time()) / 1e6
		}
	}
	if row == nil || !t.carries {
		return nil
	}
	return t.keep(t.carried(row))
}

// rowAt returns the row at a place, or nil.
func (t *tree) rowAt(p place) entry {
	entries := t.root
	for height := int(t.height); ; height-- {
		at, found := find(entries, p)
		switch {
		case height == 0 && found:
			return entries[at]
		case height == 0 || at == len(entries):
			return nil
		}
		entries = t.children(entries[at], height)
	}
}

// rowsAfter appends the rows after a time, from the last to the first. It stops soon after there are more than most.
func (t *tree) rowsAfter(to, entries []entry, height int, time int64, most int) []entry {
	for i := len(entries) - 1; i >= 0 && entries[i].time() > time && len(to) <= most; i-- {
		if height == 0 {
			to = append(to, t.keep(entries[i]))
		} else {
			to = t.rowsAfter(to, t.children(entries[i], height), height-1, time, most)
		}
	}
	return to
}
