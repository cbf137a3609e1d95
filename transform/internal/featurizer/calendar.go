package featurizer

import (
	"time"

	"github.com/windrowml/windrow/internal/scalar"
)

// part is something that a calendar or a clock tells.
type part struct {
	name string
	of   func(time.Time) float64
	// period is nil for a part that has no cyclic form.
	period func(time.Time) int
}

var parts = []part{
	{"year", whole(time.Time.Year), nil},
	{"quarter", func(t time.Time) float64 { return float64((t.Month() + 2) / 3) }, every(4)},
	{"month", func(t time.Time) float64 { return float64(t.Month()) }, every(12)},
	{"week", whole(func(t time.Time) int { _, week := t.ISOWeek(); return week }), nil},
	{"day", whole(time.Time.Day), func(t time.Time) int { return t.AddDate(0, 1, 1-t.Day()).AddDate(0, 0, -1).Day() }},
	{"day_of_year", whole(time.Time.YearDay), func(t time.Time) int { return time.Date(t.Year(), 12, 31, 0, 0, 0, 0, time.UTC).YearDay() }},
	{"weekday", whole(weekday), every(7)},
	{"weekend", whole(func(t time.Time) int { return weekday(t) / 6 }), nil},
	{"hour", whole(time.Time.Hour), every(24)},
	{"minute", whole(time.Time.Minute), every(60)},
	{"second", whole(time.Time.Second), every(60)},
	{"time_of_day", func(t time.Time) float64 { return t.Sub(t.Truncate(24 * time.Hour)).Hours() }, every(24)},
	{"hour_of_week", whole(func(t time.Time) int { return 24*(weekday(t)-1) + t.Hour() }), every(7 * 24)},
	{"days", func(t time.Time) float64 { return float64(t.Unix()) / scalar.SecondsPerDay }, nil},
}

// weekday counts from Monday, 1, to Sunday, 7.
func weekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func whole(of func(time.Time) int) func(time.Time) float64 {
	return func(t time.Time) float64 { return float64(of(t)) }
}

func every(period int) func(time.Time) int { return func(time.Time) int { return period } }

func partNames(cyclic bool) (names []string) {
	for _, p := range parts {
		if !cyclic || p.period != nil {
			names = append(names, p.name)
		}
	}
	return names
}
