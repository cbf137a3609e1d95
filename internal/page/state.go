package page

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/windrowml/windrow/internal/observe"
)

// state is the answer of page/state. Only the page of the same binary reads it, so it has no version.
type state struct {
	observe.Snapshot
	Concerns []concern `json:"concerns"`
	Rates    rates     `json:"rates"`
	// ErrorRises are the times at which a monitor found that the error had risen.
	ErrorRises []time.Time `json:"error_rises"`
	Spans      []string    `json:"spans"`
	History    charts      `json:"history"`
}

// rates are those of the last few seconds. The lists match the snapshot's.
type rates struct {
	Nodes []nodeRates `json:"nodes"`
	Edges []float64   `json:"edges"`
	// Latency is the 99th percentile in seconds, or nil if no row has passed.
	Latency *float64 `json:"latency"`
}

type nodeRates struct {
	In       float64 `json:"in"`
	Rejected float64 `json:"rejected"`
	// Busy is the node's share of all the workers' time.
	Busy float64 `json:"busy"`
}

// charts is one span of the history. Each series has a value or nil for each time.
type charts struct {
	From   time.Time   `json:"from"`
	Times  []time.Time `json:"times"`
	Series []series    `json:"series"`
}

type series struct {
	line
	Values []*float64 `json:"values"`
}

// state takes the name of a span, or nothing for the shortest, and reports whether there is such a span.
func (h *history) state(spanName string) (state, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.latest()
	s := state{Snapshot: withoutReports(now), Rates: ratesBetween(h.recent[0], now), ErrorRises: slices.Clone(h.incidents[errorRise])}
	s.Concerns = h.concerns(s.Rates)
	for _, sp := range h.spans {
		s.Spans = append(s.Spans, sp.name)
	}
	chosen := slices.Index(s.Spans, cmp.Or(spanName, s.Spans[0]))
	if chosen < 0 {
		return state{}, false
	}
	s.History = h.spans[chosen].charts(now)
	return s, true
}

// withoutReports leaves out the monitors' own history, which would be most of the answer.
func withoutReports(job observe.Snapshot) observe.Snapshot {
	job.Nodes = slices.Clone(job.Nodes)
	for i, n := range job.Nodes {
		if n.Monitoring != nil {
			brief := *n.Monitoring
			brief.History = nil
			job.Nodes[i].Monitoring = &brief
		}
	}
	return job
}

func ratesBetween(then, now observe.Snapshot) (r rates) {
	for i, n := range now.Nodes {
		was := itemAt(then.Nodes, i)
		r.Nodes = append(r.Nodes, nodeRates{
			In:       perSecond(float64(n.RowsIn-was.RowsIn), then, now),
			Rejected: perSecond(float64(n.Rejected-was.Rejected), then, now),
			Busy:     perSecond(n.BusySeconds-was.BusySeconds, then, now) / float64(max(now.Workers, 1)),
		})
	}
	for i, e := range now.Edges {
		r.Edges = append(r.Edges, perSecond(float64(e.Rows-itemAt(then.Edges, i).Rows), then, now))
	}
	if p99, measured := measure(then, now)[line{Chart: latencyChart, Name: "p99"}]; measured {
		r.Latency = &p99
	}
	return r
}

func (s *span) charts(now observe.Snapshot) charts {
	c := charts{From: now.Time.Add(-s.length)}
	if c.From.Before(now.Started) {
		c.From = now.Started
	}
	points := s.since(c.From)
	values := map[line][]*float64{}
	for i, p := range points {
		c.Times = append(c.Times, p.time)
		for l, value := range p.values {
			if values[l] == nil {
				values[l] = make([]*float64, len(points))
			}
			values[l][i] = &value
		}
	}
	byName := func(a, b line) int {
		return slices.Compare([]string{a.Chart, a.Node, a.Metric, a.Name}, []string{b.Chart, b.Node, b.Metric, b.Name})
	}
	for _, l := range slices.SortedFunc(maps.Keys(values), byName) {
		c.Series = append(c.Series, series{l, values[l]})
	}
	return c
}

func (s *span) since(from time.Time) []point {
	first, _ := slices.BinarySearchFunc(s.points, from, func(p point, t time.Time) int { return p.time.Compare(t) })
	return s.points[first:]
}
