package page

import (
	"sync"
	"time"

	"github.com/windrowml/windrow/internal/observe"
)

const (
	sampleEvery = time.Second
	// pointsPerSpan is about one for each pixel of a small chart.
	pointsPerSpan = 300
	// rateSamples is the number of steps over which the present rates are taken, so that batches do not make them jump.
	rateSamples = 10
	// mostIncidents is the number kept of each kind.
	mostIncidents = 100
)

// history is what the page knows of a job. It is safe for concurrent use.
type history struct {
	mu sync.Mutex
	// recent ends with the latest snapshot.
	recent []observe.Snapshot
	// spans run from the shortest to the longest.
	spans []*span
	// incidents has the times at which each kind happened, oldest first.
	incidents [incidentKinds][]time.Time
}

// span is the history over one length of time. Its last point is worked out anew with each sample, until its step is over.
type span struct {
	name   string
	length time.Duration
	points []point
	// opened is the job at the start of the last point's step, and closed says that the step is over.
	opened observe.Snapshot
	closed bool
}

// point has the values of one step, which ended at its time.
type point struct {
	time   time.Time
	values map[line]float64
}

func newHistory(first observe.Snapshot) *history {
	h := &history{recent: []observe.Snapshot{first}, spans: []*span{
		{name: "5 minutes", length: pointsPerSpan * sampleEvery},
		{name: "1 hour", length: time.Hour},
		{name: "24 hours", length: 24 * time.Hour},
	}}
	for _, s := range h.spans {
		s.opened, s.closed = first, true
	}
	return h
}

func (h *history) latest() observe.Snapshot { return h.recent[len(h.recent)-1] }

func (h *history) add(now observe.Snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := countIncidents(h.latest())
	for kind, count := range countIncidents(now) {
		if count > before[kind] {
			h.incidents[kind] = appendWithin(h.incidents[kind], now.Time, mostIncidents)
		}
	}
	h.recent = appendWithin(h.recent, now, rateSamples+1)
	for _, s := range h.spans {
		s.add(now)
	}
}

func (s *span) add(now observe.Snapshot) {
	if s.closed {
		s.points = appendWithin(s.points, point{}, pointsPerSpan)
	}
	last := &s.points[len(s.points)-1]
	values := measure(s.opened, now)
	for l, peak := range last.values {
		if l.Chart == lagChart { // a long step must not hide a short backlog
			values[l] = max(values[l], peak)
		}
	}
	*last = point{now.Time, values}
	if s.closed = now.Time.Sub(s.opened.Time) > s.length/pointsPerSpan-sampleEvery/2; s.closed {
		s.opened = now
	}
}

// appendWithin drops the oldest item of a list that would grow past the limit.
func appendWithin[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = list[:copy(list, list[1:])]
	}
	return append(list, item)
}
