package expression

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/suggest"
)

// The times that functions make lie in the years 0 to 9999, as others cannot be written and are surely mistakes.
const (
	firstSecond = -62167219200
	lastSecond  = 253402300799
)

func timeFunctions() table {
	add := try2(func(s *step, t time.Time, d time.Duration) time.Time { return plausible(s, t.Add(d)) })
	t := table{
		"+": {add, try2(func(s *step, d time.Duration, t time.Time) time.Time { return plausible(s, t.Add(d)) })},
		"-": {try2(between), try2(func(s *step, t time.Time, d time.Duration) time.Time { return plausible(s, t.Add(negate(s, d))) })},
		"*": {
			try2(scaleExactly), try2(func(s *step, n int64, d time.Duration) time.Duration { return scaleExactly(s, d, n) }),
			try2(scale), try2(func(s *step, x float64, d time.Duration) time.Duration { return scale(s, d, x) }),
		},
		"/": {dividing(func(a time.Duration, b time.Duration) float64 { return float64(a) / float64(b) })},

		"duration": {try1(parseDuration)}, "timezone": {try1(loadZone)},
		"fromUnix": {
			try1(func(s *step, n int64) time.Time { return fromUnix(s, n, "s") }), try2(fromUnix),
			try1(func(s *step, x float64) time.Time { return fromUnixFloat(s, x, "s") }), try2(fromUnixFloat),
		},
		"days": {pure1(func(d time.Duration) float64 { return d.Hours() / 24 })},

		".Add": {add}, ".Sub": {try2(between)}, ".AddDate": {try4(addDate)},
		".Before": {pure2(time.Time.Before)}, ".After": {pure2(time.Time.After)}, ".Equal": {pure2(time.Time.Equal)},
		".In": {pure2(time.Time.In)}, ".UTC": {pure1(time.Time.UTC)},
		".Truncate": {pure2(time.Time.Truncate), pure2(time.Duration.Truncate)},
		".Round":    {pure2(time.Time.Round), pure2(time.Duration.Round)},
		".Format":   {try2(func(s *step, t time.Time, layout string) string { return s.keep(t.AppendFormat(s.text, layout)) })},
	}
	both := func(method string, o overload) {
		t["."+method], t[strings.ToLower(method[:1])+method[1:]] = []overload{o}, []overload{o}
	}
	both("Unix", pure1(time.Time.Unix))
	both("UnixMilli", pure1(time.Time.UnixMilli))
	both("UnixMicro", pure1(time.Time.UnixMicro))
	both("Hours", pure1(time.Duration.Hours))
	both("Minutes", pure1(time.Duration.Minutes))
	both("Seconds", pure1(time.Duration.Seconds))
	both("Milliseconds", pure1(time.Duration.Milliseconds))
	for method, part := range map[string]func(time.Time) int{
		"Year": time.Time.Year, "Day": time.Time.Day, "YearDay": time.Time.YearDay,
		"Hour": time.Time.Hour, "Minute": time.Time.Minute, "Second": time.Time.Second,
		"Month":   func(t time.Time) int { return int(t.Month()) },
		"Weekday": func(t time.Time) int { return int(t.Weekday()) },
	} {
		overloads := inAnyZone(func(t time.Time) int64 { return int64(part(t)) })
		t["."+method], t[strings.ToLower(method[:1])+method[1:]] = overloads[:1], overloads
	}
	t["week"] = inAnyZone(func(t time.Time) int64 { _, week := t.ISOWeek(); return int64(week) })
	t["quarter"] = inAnyZone(func(t time.Time) int64 { return int64(t.Month()+2) / 3 })
	t["dateOf"] = inAnyZone(func(t time.Time) time.Time { return startOf(t, "day") })
	for i := range t["dateOf"] {
		t["dateOf"][i].result.form = dateForm
	}
	return t
}

func inAnyZone[R any](f func(time.Time) R) []overload {
	return []overload{pure1(f), pure2(func(t time.Time, zone *time.Location) R { return f(t.In(zone)) })}
}

func plausible(s *step, t time.Time) time.Time {
	if t.Unix() < firstSecond || t.Unix() > lastSecond {
		return fail[time.Time](s, outOfRange)
	}
	return t
}

func fitsTimestamp(f form) func(*step, time.Time) time.Time {
	first, last := time.UnixMicro(math.MinInt64), time.UnixMicro(math.MaxInt64)
	if f == nanosForm {
		first, last = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)
	}
	return func(s *step, t time.Time) time.Time {
		if t.Before(first) || t.After(last) {
			return fail[time.Time](s, outOfRange)
		}
		return t
	}
}

func between(s *step, later, earlier time.Time) time.Duration {
	d := later.Sub(earlier)
	if d == math.MaxInt64 || d == math.MinInt64 { // where Sub stops, at 292 years
		return fail[time.Duration](s, outOfRange)
	}
	return d
}

func scaleExactly(s *step, d time.Duration, n int64) time.Duration {
	if productOverflows(int64(d), n) {
		return fail[time.Duration](s, outOfRange)
	}
	return d * time.Duration(n)
}

func scale(s *step, d time.Duration, x float64) time.Duration {
	return time.Duration(truncateToInt(s, math.Round(float64(d)*x)))
}

func addDate(s *step, t time.Time, years, months, days int64) time.Time {
	if max(magnitude(years), magnitude(months), magnitude(days)) > math.MaxInt32 {
		return fail[time.Time](s, outOfRange)
	}
	return plausible(s, t.AddDate(int(years), int(months), int(days)))
}

var (
	epochUnits     = []string{"s", "ms", "us", "ns"}
	ticksPerSecond = map[string]int64{"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
	calendarUnits  = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}
)

// checkUnit checks the second argument, if there is one.
func (c *compiler) checkUnit(args []*node, units []string) {
	if len(args) > 1 {
		if unit, _ := known[string](args[1]); !slices.Contains(units, unit) {
			c.fail("the unit must be one of %s, in quotes%s", strings.Join(units, ", "), suggest.Hint(unit, units))
		}
	}
}

func fromUnix(s *step, ticks int64, unit string) time.Time {
	perSecond := ticksPerSecond[unit]
	return plausible(s, time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond)))
}

// fromUnixFloat rounds a fraction to microseconds, beyond which a float's digits mean nothing.
func fromUnixFloat(s *step, ticks float64, unit string) time.Time {
	whole, fraction := math.Modf(ticks)
	t := fromUnix(s, truncateToInt(s, whole), unit)
	if s.out.isNull(s.row) {
		return t
	}
	return t.Add(time.Duration(math.Round(fraction*1e6/float64(ticksPerSecond[unit]))) * time.Microsecond)
}

// sameClockIn returns when a zone's clocks show what t shows. As in text, a time that comes twice is the first, and one
// that is skipped keeps the offset from before; time.Date leaves both open.
func sameClockIn(t time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return t
	}
	return t.Add(-time.Duration(scalar.WallOffset(t.Unix(), zone)) * time.Second).In(zone)
}

func (c *compiler) truncate(args []*node) *node {
	c.checkUnit(args, calendarUnits)
	inZone := try3(func(_ *step, t time.Time, unit string, zone *time.Location) time.Time {
		return startOf(t.In(zone), unit)
	})
	return c.callAmong("truncate", []overload{pure2(startOf), inZone}, args)
}

// startOf goes by the calendar and clocks of t's zone. Weeks start on Monday.
func startOf(t time.Time, unit string) time.Time {
	year, month, day := t.Date()
	_, minute, second := t.Clock()
	switch fraction := time.Duration(t.Nanosecond()); unit {
	case "second":
		return t.Add(-fraction)
	case "minute":
		return t.Add(-fraction - time.Duration(second)*time.Second)
	case "hour":
		return t.Add(-fraction - time.Duration(minute*60+second)*time.Second)
	case "week":
		day -= (int(t.Weekday()) + 6) % 7
	case "month":
		day = 1
	case "quarter":
		month, day = month-(month-1)%3, 1
	case "year":
		month, day = time.January, 1
	}
	return sameClockIn(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
}
