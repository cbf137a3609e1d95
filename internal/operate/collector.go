package operate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model/store"
)

// mostBadValues bounds one node's series, as a model may have thousands of columns.
const mostBadValues = 200

// deadLetterOutput is the output label of an edge that on_error names.
const deadLetterOutput = "dead_letter"

// jobCollector turns a snapshot into metrics.
type jobCollector func() observe.Snapshot

func (jobCollector) Describe(to chan<- *prometheus.Desc) {
	for _, f := range families {
		if f != ready { // which every [Process] has
			to <- f.Desc
		}
	}
}

func (snapshot jobCollector) Collect(to chan<- prometheus.Metric) {
	job, s := snapshot(), scrape{to, map[string]bool{}}
	s.value(jobInfo, 1, job.Job)
	s.value(workers, float64(job.Workers))
	s.value(restarts, float64(job.Restarts))
	s.histogram(checkpointDuration, job.Checkpoints.Durations)
	s.value(checkpointFailures, float64(job.Checkpoints.Failures))
	s.time(checkpointLast, cmp.Or(job.Checkpoints.Last, job.Started))
	for _, e := range job.Edges {
		if e.DeadLetters {
			e.Output = deadLetterOutput
		}
		s.value(edgeRows, float64(e.Rows), e.From, e.Output, e.To, e.Input)
	}
	for _, n := range job.Nodes {
		s.node(n)
	}
}

type scrape struct {
	to   chan<- prometheus.Metric
	seen map[string]bool
}

func (s scrape) node(n observe.Node) {
	s.value(nodeInfo, 1, n.Name, n.Kind, n.Role)
	s.value(rowsIn, float64(n.RowsIn), n.Name)
	s.value(rowsOut, float64(n.RowsOut), n.Name)
	s.value(rowsDiscarded, float64(n.Discarded), n.Name)
	s.value(nodeErrors, float64(n.Failures), n.Name, "failed")
	s.value(busy, n.BusySeconds, n.Name)
	s.badValues(n)
	if n.Source != nil {
		s.value(nodeErrors, float64(n.Rejected), n.Name, "rejected")
		s.source(n.Name, n.Source)
	}
	if n.Scoring != nil {
		for _, m := range n.Scoring.Models {
			s.model(n.Name, m)
		}
	}
	if n.Training != nil {
		s.training(n.Name, n.Training)
	}
	if n.Monitoring != nil {
		s.monitoring(n.Name, n.Monitoring)
	}
}

func (s scrape) badValues(n observe.Node) {
	for _, bad := range n.BadValues[:min(len(n.BadValues), mostBadValues)] {
		s.value(badValues, float64(bad.Count), n.Name, bad.Column, bad.Cause)
	}
}

func (s scrape) source(node string, source *observe.Source) {
	s.histogram(latency, source.Latency, node)
	if source.Shared || source.Age.Count > 0 {
		s.histogram(age, source.Age, node)
	}
	if source.Shared {
		s.value(partitions, float64(len(source.Partitions)), node)
	}
	for _, p := range source.Partitions {
		s.value(lag, float64(p.Lag), node, p.Topic, strconv.Itoa(int(p.Index)))
	}
}

func (s scrape) model(node string, m observe.Model) {
	if m.Version != "" {
		s.value(modelInfo, 1, node, m.Role, m.Version)
	}
	s.time(modelCreated, m.Created, node, m.Role)
	s.time(modelLoaded, m.Loaded, node, m.Role)
	s.value(modelSwaps, float64(m.Swaps), node, m.Role)
	s.value(modelRefusals, float64(m.Refusals), node, m.Role)
	if m.Scores == nil {
		return
	}
	quantiles := map[float64]float64{}
	for _, q := range m.Scores.Quantiles {
		quantiles[q.Share] = q.Score
	}
	if labels := []string{node, m.Role}; s.admit(scores, labels) {
		s.to <- prometheus.MustNewConstSummary(scores.Desc, uint64(m.Scores.Count), m.Scores.Sum, quantiles, labels...)
	}
	for _, class := range m.Scores.Classes {
		s.value(classRows, float64(class.Rows), node, m.Role, class.Name)
	}
}

func (s scrape) training(node string, t *observe.Training) {
	s.value(trainLeader, truth(t.Leads), node)
	s.value(trainRows, float64(t.Rows), node)
	s.value(trainSkipped, float64(t.Skipped), node)
	s.value(trainFailures, float64(t.Failures), node)
	// Each result starts at 0, or its first would be no increase.
	for _, result := range []store.Status{store.Promoted, store.Refused, store.Awaiting, store.Blocked} {
		s.value(trainCheckpoints, float64(t.Results[string(result)]), node, string(result))
	}
	if len(t.Checkpoints) == 0 {
		return
	}
	last := t.Checkpoints[len(t.Checkpoints)-1]
	s.time(trainLast, last.Time, node)
	for metric, value := range last.Metrics {
		s.value(trainMetric, value, node, metric)
	}
}

func (s scrape) monitoring(node string, m *observe.Monitoring) {
	s.value(errorRises, float64(m.ErrorRises), node)
	for _, q := range slices.Backward(m.Quality) {
		s.value(quality, q.Value, node, q.Role, q.Version, q.Metric)
	}
	for _, d := range m.Drift {
		s.value(driftPSI, d.PSI, node, d.Feature)
		s.value(drifted, truth(d.Drifted), node, d.Feature)
	}
}

// admit mends the labels, and reports whether the series is new. One invalid or repeated series would fail the whole
// scrape, and two names may become one when they are mended.
func (s scrape) admit(f *family, labels []string) bool {
	for i, label := range labels {
		labels[i] = strings.ToValidUTF8(label, "\uFFFD")
	}
	key := f.name + "\xff" + strings.Join(labels, "\xff")
	if s.seen[key] {
		return false
	}
	s.seen[key] = true
	return true
}

func (s scrape) value(f *family, value float64, labels ...string) {
	kind := prometheus.GaugeValue
	if f.kind == counter {
		kind = prometheus.CounterValue
	}
	if s.admit(f, labels) {
		s.to <- prometheus.MustNewConstMetric(f.Desc, kind, value, labels...)
	}
}

func (s scrape) time(f *family, t time.Time, labels ...string) {
	if !t.IsZero() {
		s.value(f, float64(t.UnixMilli())/1e3, labels...)
	}
}

// histogram keeps every other bound, as each is a series.
func (s scrape) histogram(f *family, h observe.Histogram, labels ...string) {
	buckets, below := map[float64]uint64{}, uint64(0)
	for i, bound := range h.Bounds {
		if below += uint64(h.Counts[i]); i%2 == 0 {
			buckets[bound] = below
		}
	}
	if s.admit(f, labels) {
		s.to <- prometheus.MustNewConstHistogram(f.Desc, uint64(h.Count), h.Sum, buckets, labels...)
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
