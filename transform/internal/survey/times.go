package survey

import (
	"fmt"
	"time"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/featurizer"
	"github.com/windrowml/windrow/transform/internal/step"
)

// calendar is what varies among a column's times.
type calendar struct {
	days           float64
	hours, minutes bool
	epochUnit      string
}

func examineTimes(in *step.Column, order scalar.Order, unit int) (finding, error) {
	f, clock := finding{role: moment}, featurizer.Clock{Order: order, Zone: time.UTC, Unit: unit}
	var first, earliest, latest time.Time
	for row := range in.Rows() {
		t, err := clock.Read(in, row)
		switch {
		case featurizer.LacksOrder(err):
			return f, fmt.Errorf("row %d: %w%s", row+1, err, provenOrder(in))
		case err != nil:
			f.missing++
			continue
		case f.distinct == 0:
			f.distinct, first, earliest, latest = 1, t, t, t
		case t.Before(earliest):
			f.distinct, earliest = 2, t
		case t.After(latest):
			f.distinct, latest = 2, t
		}
		f.calendar.hours = f.calendar.hours || t.Hour() != first.Hour()
		f.calendar.minutes = f.calendar.minutes || t.Minute() != first.Minute()
	}
	f.calendar.days = float64(latest.Unix()-earliest.Unix()) / scalar.SecondsPerDay
	if f.reason = "dates"; f.calendar.hours || f.calendar.minutes {
		f.reason = "times"
	}
	if unit >= 0 {
		f.reason, f.calendar.epochUnit = "epoch "+f.reason, featurizer.EpochUnits[unit]
	}
	f.reason += " over " + phrase.Counted(int(f.calendar.days)+1, "day")
	return f, nil
}

// provenOrder helps a person to state the order. It is not taken for stated, since tomorrow's file may have the other.
func provenOrder(in *step.Column) string {
	var fitting []scalar.Order
	for _, order := range []scalar.Order{scalar.DayFirst, scalar.MonthFirst} {
		clock, fits := featurizer.Clock{Order: order, Zone: time.UTC, Unit: -1}, true
		for row := 0; fits && row < in.Rows(); row++ {
			_, err := clock.Read(in, row)
			fits = !featurizer.LacksOrder(err)
		}
		if fits {
			fitting = append(fitting, order)
		}
	}
	switch len(fitting) {
	case 0:
		return " (the column has dates in both orders)"
	case 1:
		return fmt.Sprintf(" (only %s fits every row)", fitting[0])
	}
	return ""
}
