package scalar

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for containers and Windows, which have no zone files
)

// Order says how to read a date like 03/04/2020.
type Order uint8

// The orders.
const (
	Unstated Order = iota
	DayFirst
	MonthFirst
)

// ParseOrder reads the value of date_order: dmy, mdy or nothing.
func ParseOrder(name string) (Order, error) {
	for _, order := range []Order{Unstated, DayFirst, MonthFirst} {
		if strings.EqualFold(name, order.String()) {
			return order, nil
		}
	}
	return Unstated, fmt.Errorf("unknown date order %q; use dmy if 03/04/2020 is in April, or mdy if it is in March", name)
}

func (o Order) String() string {
	switch o {
	case DayFirst:
		return "dmy"
	case MonthFirst:
		return "mdy"
	}
	return ""
}

// LoadZone reads the value of time_zone: a name like Europe/Paris, an offset like +05:30, or UTC, as nothing is too.
// It refuses Local, with which a result would depend on the machine.
func LoadZone(name string) (*time.Location, error) {
	if s := (spelling{rest: []byte(name)}); s.readZone() && len(s.rest) == 0 && s.zoneName == nil {
		if s.offset == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, s.offset), nil
	}
	if zone, err := time.LoadLocation(name); err == nil && name != "Local" && name != "localtime" {
		return zone, nil
	}
	return nil, fmt.Errorf("unknown time zone %q; use a name like Europe/Paris, an offset like +05:30, or UTC", name)
}

func zoneAt(seconds int64, zone *time.Location) (name string, offset int) {
	return time.Unix(seconds, 0).In(zone).Zone()
}

// WallOffset returns the zone's offset when its clocks show wall. time.Date leaves its choice open where they change.
func WallOffset(wall int64, zone *time.Location) int {
	_, before := zoneAt(wall-SecondsPerDay, zone)
	_, after := zoneAt(wall-int64(before), zone)
	if after != before {
		if _, actual := zoneAt(wall-int64(after), zone); actual == after {
			return after
		}
	}
	return before
}

// abbreviations leaves out the likes of CST, IST and BST, which are in wide use for several zones.
var abbreviations = []struct {
	name  string
	hours int
}{
	{"EST", -5}, {"EDT", -4}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7},
	{"CET", 1}, {"CEST", 2}, {"EET", 2}, {"EEST", 3}, {"JST", 9},
}

// namedOffset returns what an abbreviation means in the zone around that time, or else what it means everywhere.
func namedOffset(abbreviation []byte, wall int64, zone *time.Location) (offset int, known bool) {
	if zone != nil {
		for _, near := range [2]int64{wall - SecondsPerDay, wall + SecondsPerDay} {
			if name, offset := zoneAt(near, zone); isWord(abbreviation, name) {
				return offset, true
			}
		}
	}
	for _, a := range abbreviations {
		if isWord(abbreviation, a.name) {
			return a.hours * 3600, true
		}
	}
	return 0, false
}
