// Package eventtime works out how far time has come in a node's inputs: the moment before which no more rows are due.
//
// Each partition of each input has a time of its own, and the earliest of them all counts. So a partition that lags
// holds time still, however far the others run ahead.
//
//   - A partition's time is the median of its last five rows, so one or two wild values move nothing.
//   - A partition that has been silent for a while takes the latest time known from all inputs, but only on its
//     source's word that it held nothing unread after that time was noted. A broker that is down gives no such word.
//   - Times that are those of messages go on with the wall clock after the last one. Others stand still.
//   - Time never passes the wall clock.
//
// Times are microseconds since 1970. The package reads no clock itself.
package eventtime

import (
	"slices"
	"time"

	"github.com/windrowml/windrow/pipeline"
)

const (
	// remembered is the number of rows whose times a partition keeps, and quorum how many must agree.
	remembered, quorum = 5, 3
	none               = pipeline.NoTime
)

// Input says what the times of one input mean.
type Input struct {
	// Ticks says that they keep pace with the wall clock, as those of messages do.
	Ticks bool
	// Unordered says that they promise nothing about later rows, so that time stands still until the input has ended.
	Unordered bool
	// Follows keeps them from telling the latest time, which quiet partitions take.
	Follows bool
}

// Stamp is the time of one row.
type Stamp struct {
	Time int64 `json:"time"`
	// Seen is when the row arrived, if its time ticks.
	Seen int64 `json:"seen,omitempty"`
}

func (s Stamp) at(now int64) int64 {
	if s.Seen == 0 {
		return s.Time
	}
	return s.Time + max(now-s.Seen, 0)
}

// Clock follows the partitions of some inputs. It is for one goroutine at a time.
type Clock struct {
	inputs     []Input
	quietAfter time.Duration
	began      time.Time
	lanes      map[laneKey]*lane
	restored   []Stamp
}

type laneKey struct {
	input     int
	source    string
	partition pipeline.Partition
}

// lane is one partition of one input.
type lane struct {
	recent  []Stamp
	heardAt time.Time
	// noted is the latest time as of notedAt. It becomes vouched once the partition is known to be quiet after that.
	noted, vouched int64
	notedAt        time.Time
}

// New returns a clock. restored is the last run's [Clock.Latest], if there was one.
func New(inputs []Input, quietAfter time.Duration, restored []Stamp, now time.Time) *Clock {
	return &Clock{inputs: inputs, quietAfter: quietAfter, began: now, lanes: map[laneKey]*lane{}, restored: restored}
}

func (c *Clock) lane(key laneKey) *lane {
	if c.lanes[key] == nil {
		c.lanes[key] = &lane{heardAt: c.began, noted: none, vouched: none}
	}
	return c.lanes[key]
}

// Observe takes the times of a partition's next rows. Those that are [pipeline.NoTime] count for nothing.
func (c *Clock) Observe(input int, source string, partition pipeline.Partition, times []int64, now time.Time) {
	l := c.lane(laneKey{input, source, partition})
	first := len(times)
	for known := 0; first > 0 && known < remembered; {
		if first--; times[first] != none {
			known++
		}
	}
	for _, t := range times[first:] {
		if t == none {
			continue
		}
		stamp := Stamp{Time: t}
		if c.inputs[input].Ticks {
			stamp.Seen = now.UnixMicro()
		}
		l.recent = append(slices.Delete(l.recent, 0, max(len(l.recent)+1-remembered, 0)), stamp)
		l.heardAt, l.vouched = now, min(l.vouched, t)
	}
}

// Latest returns the few rows that tell the latest time, latest first.
func (c *Clock) Latest() []Stamp {
	var stamps []Stamp
	var now int64
	for key, l := range c.lanes {
		if !c.inputs[key.input].Follows {
			stamps, now = append(stamps, l.recent...), max(now, l.heardAt.UnixMicro())
		}
	}
	if len(stamps) < quorum {
		stamps = append(stamps, c.restored...)
	}
	now = max(now, c.began.UnixMicro())
	slices.SortFunc(stamps, func(a, b Stamp) int {
		return slices.Compare([]int64{b.at(now), b.Time}, []int64{a.at(now), a.Time})
	})
	return stamps[:min(len(stamps), quorum)]
}

// Advance takes each input's positions, and returns the time and the partition that holds it back. The time is
// [pipeline.NoTime] while that partition has told nothing.
func (c *Clock) Advance(positions [][]pipeline.Position, now time.Time) (reached int64, slowest pipeline.Position) {
	latest := none
	if stamps := c.Latest(); len(stamps) > 0 {
		latest = min(stamps[len(stamps)-1].at(now.UnixMicro()), now.UnixMicro())
	}
	reached = now.UnixMicro()
	for input, partitions := range positions {
		for _, p := range partitions {
			l := c.lane(laneKey{input, p.Source, p.Partition})
			l.vouch(p, latest, c.quietAfter, now)
			t := l.vouched
			if !c.inputs[input].Unordered {
				t = max(t, l.median())
			}
			if t < reached {
				reached, slowest = t, p
			}
		}
	}
	return reached, slowest
}

func (l *lane) vouch(p pipeline.Position, latest int64, quietAfter time.Duration, now time.Time) {
	switch {
	case p.Ended && !p.CaughtUp.IsZero():
		l.vouched = min(latest, p.CaughtUp.UnixMicro())
	case !p.CaughtUp.Before(l.notedAt):
		if p.CaughtUp.Sub(l.heardAt) >= quietAfter {
			l.vouched = l.noted
		}
		l.noted, l.notedAt = latest, now
	}
}

func (l *lane) median() int64 {
	if len(l.recent) < quorum {
		return none
	}
	times := make([]int64, 0, remembered)
	for _, s := range l.recent {
		times = append(times, s.Time)
	}
	slices.Sort(times)
	return times[len(times)-quorum]
}
