package serve

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	batchRows prometheus.Histogram
	queued    prometheus.GaugeFunc
}

func newMetrics(queued func() int) *metrics {
	return &metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "windrow_serve_requests_total", Help: "Requests to score, by their HTTP status.",
		}, []string{"protocol", "code"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "windrow_serve_request_duration_seconds", Help: "Time from a request's headers until its reply is ready.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}, []string{"protocol"}),
		batchRows: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "windrow_serve_batch_rows", Help: "Rows that were scored together.", Buckets: prometheus.ExponentialBuckets(1, 4, 7),
		}),
		queued: prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "windrow_serve_queued_requests", Help: "Requests that wait for a worker.",
		}, func() float64 { return float64(queued()) }),
	}
}

func (m *metrics) collectors() []prometheus.Collector {
	return []prometheus.Collector{m.requests, m.durations, m.batchRows, m.queued}
}

// counter returns what counts one protocol's requests, with no look-up for those that went well.
func (m *metrics) counter(protocol string) func(status int, took time.Duration) {
	with := func(status int) prometheus.Counter { return m.requests.WithLabelValues(protocol, strconv.Itoa(status)) }
	succeeded, durations := with(http.StatusOK), m.durations.WithLabelValues(protocol)
	return func(status int, took time.Duration) {
		if durations.Observe(took.Seconds()); status == http.StatusOK {
			succeeded.Inc()
		} else {
			with(status).Inc()
		}
	}
}
