package operate

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/windrowml/windrow/internal/observe"
)

// StepCollector gives the metrics of a score node that runs with no job around it. They are named as in a job,
// so the same alerts serve both.
func StepCollector(recorder *observe.Recorder) prometheus.Collector {
	return stepCollector{recorder.Snapshot}
}

type stepCollector struct{ jobCollector }

func (c stepCollector) Collect(to chan<- prometheus.Metric) {
	s := scrape{to, map[string]bool{}}
	for _, n := range c.jobCollector().Nodes {
		if n.Scoring != nil {
			s.value(rowsIn, float64(n.RowsIn), n.Name)
			s.badValues(n)
			s.model(n.Name, n.Scoring.Models[0])
		}
	}
}
