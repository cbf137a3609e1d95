package page

import (
	"slices"

	"github.com/windrowml/windrow/internal/observe"
)

// The charts of the history.
const (
	throughputChart = "throughput"
	lagChart        = "lag"
	latencyChart    = "latency"
	ageChart        = "age"
	qualityChart    = "quality"
)

// line names one series of a chart. Only those of quality have a node and a metric.
type line struct {
	Chart  string `json:"chart"`
	Name   string `json:"name"`
	Node   string `json:"node"`
	Metric string `json:"metric"`
}

// measure returns the charts' values for the time between two snapshots. What was not measured then is absent, not 0.
func measure(then, now observe.Snapshot) map[line]float64 {
	values := map[line]float64{}
	var latency, age distribution
	for i, n := range now.Nodes {
		was := itemAt(then.Nodes, i)
		if n.Role == "source" {
			values[line{Chart: throughputChart, Name: n.Name}] = perSecond(float64(n.RowsIn-was.RowsIn), then, now)
		}
		if n.Source != nil {
			var earlier observe.Source
			if was.Source != nil {
				earlier = *was.Source
			}
			latency.addGrowth(earlier.Latency, n.Source.Latency)
			age.addGrowth(earlier.Age, n.Source.Age)
			for _, p := range n.Source.Partitions {
				values[line{Chart: lagChart, Name: n.Name}] += float64(p.Lag)
			}
		}
		if n.Monitoring != nil {
			for l, q := range qualityLines(now, n) {
				if q.Time.After(then.Time) {
					values[l] = q.Value
				}
			}
		}
	}
	for chart, d := range map[string]distribution{latencyChart: latency, ageChart: age} {
		if d.total > 0 {
			values[line{Chart: chart, Name: "p50"}], values[line{Chart: chart, Name: "p99"}] = d.quantile(0.5), d.quantile(0.99)
		}
	}
	return values
}

// itemAt gives the zero value past the end, as a job that is starting has no nodes or edges yet.
func itemAt[T any](list []T, i int) (item T) {
	if i < len(list) {
		item = list[i]
	}
	return item
}

func perSecond(growth float64, then, now observe.Snapshot) float64 {
	if seconds := now.Time.Sub(then.Time).Seconds(); seconds > 0 {
		return growth / seconds
	}
	return 0
}

// qualityLines gives a monitor's measurements a line for each role. After a promotion labels arrive for two live versions,
// and the line follows the one with more rows behind it.
func qualityLines(job observe.Snapshot, monitor observe.Node) map[line]observe.Quality {
	lines := map[line]observe.Quality{}
	for _, q := range monitor.Monitoring.Quality {
		l := line{Chart: qualityChart, Name: q.Role, Node: monitor.Name, Metric: q.Metric}
		if isCanary(job, q.Version) {
			l.Name = observe.Canary
		}
		if q.Rows >= lines[l].Rows {
			lines[l] = q
		}
	}
	return lines
}

func isCanary(job observe.Snapshot, version string) bool {
	return version != "" && slices.ContainsFunc(job.Nodes, func(n observe.Node) bool {
		return n.Scoring != nil && slices.ContainsFunc(n.Scoring.Models, func(m observe.Model) bool {
			return m.Role == observe.Canary && m.Version == version
		})
	})
}

// distribution is the sum of what some histograms, all with the same bounds, have gained.
type distribution struct {
	bounds []float64
	counts []int64
	total  int64
}

func (d *distribution) addGrowth(then, now observe.Histogram) {
	if len(d.counts) == 0 {
		d.bounds, d.counts = now.Bounds, make([]int64, len(now.Counts))
	}
	for i := range d.counts {
		growth := itemAt(now.Counts, i) - itemAt(then.Counts, i)
		d.counts[i] += growth
		d.total += growth
	}
}

// quantile interpolates within a bucket and stops at the last bound, as Prometheus does, so that the two agree.
func (d distribution) quantile(share float64) float64 {
	left, low := share*float64(d.total), 0.0
	for i, high := range d.bounds {
		count := float64(d.counts[i])
		if left <= count {
			return low + (high-low)*left/count
		}
		left, low = left-count, high
	}
	return low
}
