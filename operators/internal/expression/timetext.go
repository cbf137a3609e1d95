package expression

import (
	"errors"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/scalar"
)

// dateOverloads are the forms of date(), which depend on the node's settings.
func dateOverloads(o Options) []overload {
	anySpelling := func(s *step, text string, zone *time.Location) time.Time {
		t, err := scalar.ParseTime(trimmed(text), o.DateOrder, zone)
		if s.reason = err; errors.Is(err, scalar.ErrNeedsOrder) {
			return fail[time.Time](s, needsOrder)
		} else if err != nil {
			return failToParse[time.Time](s, trimmed(text))
		}
		return time.Unix(t.Seconds, t.Nanos).In(o.Zone)
	}
	byLayout := func(s *step, text, layout string, zone *time.Location) time.Time {
		t, err := time.ParseInLocation(layout, text, zone)
		if s.reason = err; err != nil {
			return failToParse[time.Time](s, trimmed(text))
		}
		return t.In(zone)
	}
	return []overload{
		try1(func(s *step, text string) time.Time { return anySpelling(s, text, o.Zone) }),
		identity[time.Time]().keepingForm(),
		try2(func(s *step, text, layout string) time.Time { return byLayout(s, text, layout, o.Zone) }),
		try2(func(s *step, text string, zone *time.Location) time.Time { return anySpelling(s, text, zone).In(zone) }),
		try3(byLayout),
	}
}

func looksLikeTime(text string) bool {
	_, err := scalar.ParseTime(trimmed(text), scalar.Unstated, nil)
	return !errors.Is(err, scalar.ErrNotTime) && strings.Trim(text, "0123456789") != ""
}

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil && text != "0"
}

var errNotDuration = errors.New(`not a duration like "90s", "15m" or "1h30m"; a week is 7 * duration("24h")`)

func parseDuration(s *step, text string) time.Duration {
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		s.reason = errNotDuration
		return failToParse[time.Duration](s, trimmed(text))
	}
	return d
}

// loadZone remembers names, wrong ones too, as looking one up reads a file.
func loadZone(s *step, name string) *time.Location {
	const mostRemembered, longestName = 1024, 64
	if name == "" || len(name) > longestName {
		return failToParse[*time.Location](s, bytesIn(name))
	}
	zone, seen := s.zones[name]
	if !seen {
		if s.zones == nil || len(s.zones) == mostRemembered {
			s.zones = map[string]*time.Location{}
		}
		name = strings.Clone(name)
		zone, s.reason = scalar.LoadZone(name)
		s.zones[name] = zone
	}
	if zone == nil {
		return fail[*time.Location](s, unparsable)
	}
	return zone
}
