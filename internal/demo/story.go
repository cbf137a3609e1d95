package demo

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/windrowml/windrow/model/store"
)

// leastRows leaves out a new version's first reports, which rest on a handful of frauds.
const leastRows = 3000

// report is one message of the monitor's stream.
type report struct {
	Seen     int64    `json:"seen"`
	Version  string   `json:"model_version"`
	Metric   string   `json:"metric"`
	Feature  string   `json:"feature"`
	Trigger  string   `json:"trigger"`
	Detail   string   `json:"detail"`
	Value    *float64 `json:"value"`
	Baseline float64  `json:"baseline"`
	Rows     int64    `json:"rows"`
	Drifted  bool     `json:"drifted"`
}

type happening int

const (
	shifted happening = iota
	alarmed
	promoted
	refused
)

// event is something that happened, at a time since the start.
type event struct {
	at   time.Duration
	what happening
	text string
}

// reading is the share of frauds that a version catches, after a number of labelled payments.
type reading struct {
	at      time.Duration
	seen    int64
	caught  float64
	version int
}

// chronicle is what has happened so far. Its lists only grow.
type chronicle struct {
	start    time.Time
	events   []event
	readings []reading
	// beforeShift is the number of payments before the fraud changed, or 0.
	beforeShift int64
	// promotions leave out the model that the job came with.
	promotions, refusals int
}

// story gathers what the producer, the monitor and the store have to tell. It is safe for concurrent use.
type story struct {
	mu sync.Mutex
	chronicle
	// numbers maps each model_version to its number. The first is also scored with as a file, under another name.
	numbers     map[string]int
	lastVersion int
	lastAlarm   string // the version that it was about
}

func (s *story) begin() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.start, s.numbers = time.Now(), map[string]int{}
	return s.start
}

func (s *story) snapshot() chronicle {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chronicle
}

func (s *story) add(what happening, format string, args ...any) {
	s.events = append(s.events, event{time.Since(s.start), what, fmt.Sprintf(format, args...)})
}

func (s *story) seeShift(payments int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beforeShift = payments
	s.add(shifted, "the fraud changes: from large purchases far away to small ones nearby")
}

func (s *story) seeGarbling() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(shifted, "a producer's bug adds a batch number to the channel, as in chip-31")
}

func (s *story) seeReport(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Value == nil:
	case strings.HasPrefix(r.Metric, "recall") && r.Rows >= leastRows:
		s.readings = append(s.readings, reading{time.Since(s.start), r.Seen, *r.Value, max(s.numbers[r.Version], 1)})
	case r.Metric == "error_change" && r.Drifted && r.Version != s.lastAlarm:
		s.lastAlarm = r.Version
		s.add(alarmed, "the monitor finds drift: log loss rose from %.3f to %.3f", r.Baseline, *r.Value)
	case r.Metric == "psi" && r.Trigger == "drift":
		s.add(alarmed, "the monitor finds drift in %s: %s", r.Feature, r.Detail)
	}
}

func (s *story) seeStore(state store.State, _ error) (done bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range state.Versions {
		switch {
		case v.Number <= s.lastVersion:
			continue
		case v.Status != store.Promoted:
			s.refusals++
			s.add(refused, "version %d is refused: %s", v.Number, v.Reason)
		case v.Number == 1:
			s.add(promoted, "version %d serves: an XGBoost model, trained beforehand", v.Number)
		default:
			s.promotions++
			s.add(promoted, "version %d is promoted: %s", v.Number, v.Reason)
		}
		s.lastVersion, s.numbers[v.ID] = v.Number, v.Number
	}
	return true
}

// arc returns the last reading before the shift, the worst after it and the last of all, if there are such.
func (c chronicle) arc() (before, worst, last reading, ok bool) {
	after := slices.IndexFunc(c.readings, func(r reading) bool { return r.seen > c.beforeShift })
	if c.beforeShift == 0 || after < 1 {
		return before, worst, last, false
	}
	worst = c.readings[after]
	for _, r := range c.readings[after:] {
		if r.caught < worst.caught {
			worst = r
		}
	}
	return c.readings[after-1], worst, c.readings[len(c.readings)-1], true
}
