package operate

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/windrowml/windrow/internal/observe"
)

// StepCollector gives the metrics of an operator that runs with no job around it. They are those that it has in a job,
// so the same alerts serve both.
func StepCollector(recorder *observe.Recorder) prometheus.Collector {
	return stepCollector{recorder.Snapshot}
}

type stepCollector struct{ jobCollector }

func (c stepCollector) Collect(to chan<- prometheus.Metric) {
	for _, n := range c.jobCollector().Nodes {
		if n.Role == "operator" {
			scrape{to, map[string]bool{}}.node(n)
		}
	}
}
